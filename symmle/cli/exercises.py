"""`symmle exercises`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import click

from symmle.cli import output
from symmle.errors import Error
from symmle.render.settings import DERIVATION_FORMATS, Settings

Item = TypeVar("Item")
Answer = TypeVar("Answer")


@click.command("exercises", short_help="Make a different exercise for every student.")
@click.argument("problems", metavar="PROBLEM...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.",
)
@click.option(
    "--count", type=click.IntRange(1), metavar="N", help="So many variants; 1 by default."
)
@click.option(
    "--roster", type=click.Path(path_type=Path), help="A class list: one variant a student."
)
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same set.")
@click.option(
    "--to",
    type=click.Choice([*DERIVATION_FORMATS, "moodle", "qti"]),
    default="markdown",
    show_default=True,
    help="The format of the sheets and keys, or a quiz to import.",
)
@click.option("--force", is_flag=True, help="Replace the files of an earlier run.")
@output.wording_options
@output.templates_option
@output.worker_options
def command(
    problems: tuple[str, ...],
    folder: Path,
    count: int | None,
    roster: Path | None,
    seed: int,
    to: str,
    force: bool,
    style: Literal["solution", "notes"],
    detail: Literal["brief", "normal", "full"],
    templates: Path | None,
    time_limit: float,
    jobs: int | None,
) -> None:
    """Write sheets, keys and answers for variants of each PROBLEM, a file with a [vary] table."""
    if count and roster:
        raise click.UsageError("Give either --count or --roster, not both.")
    from symmle import workers
    from symmle.api.exercises import write_set
    from symmle.derive.options import Options
    from symmle.exercises.allotting import Request
    from symmle.exercises.roster import numbered, read_roster

    def run(
        job: Callable[[Item], Answer], items: Sequence[Item], weight: int = 1
    ) -> Sequence[Answer | Error]:
        return workers.run(job, items, time_limit * weight, jobs)

    students = read_roster(roster) if roster else numbered(count or 1)
    request = Request(seed, Options(style=style, detail=detail), choosy=roster is None)
    settings = Settings(to, style, detail, templates=templates)
    answers = write_set(problems, students, folder, request, settings, run, force)
    for name, different in answers.items():
        variants = f"{len(students)} variant{'s' * (len(students) > 1)}"
        click.echo(f"{name}: {variants}, {different} different answer{'s' * (different > 1)}")
