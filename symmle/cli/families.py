"""`symmle families`."""

from __future__ import annotations

from pathlib import Path

import click

from symmle.cli import output
from symmle.render.settings import EXTENSIONS, Settings


@click.command("families")
@output.to_option(EXTENSIONS)
@output.output_option
def command(to: str | None, destination: Path | None) -> None:
    """List the named families, with their densities and keywords."""
    from symmle.api.families import families

    settings = Settings(output.chosen_format(to, destination, EXTENSIONS), output=destination)
    output.deliver(families(settings), destination)
