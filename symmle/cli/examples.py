"""`symmle examples`."""

from __future__ import annotations

from pathlib import Path

import click

from symmle.errors import ProblemError
from symmle.exercises import bank
from symmle.render.saving import check_free, save


@click.command("examples", short_help="List the bank of exercises, or copy some out.")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    "destination",
    type=click.Path(path_type=Path),
    default=".",
    help="A folder, by default this one; or for one exercise a .toml file.",
)
@click.option("--force", is_flag=True, help="Replace a file that exists.")
def command(names: tuple[str, ...], destination: Path, force: bool) -> None:
    """List the exercises that come with symmle, or copy each NAME to NAME.toml."""
    files = bank.files()
    if not names:
        width = max(map(len, files))
        for name, path in files.items():
            click.echo(f"{name:{width}}  {bank.topic(path)}")
        return
    from symmle.problem.entries import nearest, quoted

    single = len(names) == 1 and destination.suffix == ".toml"
    copies: dict[Path, str | bytes] = {}
    for name in (name.removesuffix(".toml") for name in names):
        if name not in files:
            hint = nearest(name, files) or "; `symmle examples` lists them"
            raise ProblemError(f"there is no example {quoted(name)}{hint}")
        target = destination if single else destination / files[name].name
        copies[target] = files[name].read_bytes()
    if not force:
        check_free(copies)
    save(copies)
    click.echo("\n".join(map(str, copies)))
