"""`symmle serve`."""

from __future__ import annotations

import click

from symmle.cli import output


@click.command("serve", short_help="Serve a web page for deriving and checking.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes any free port.",
)
@output.worker_options
def command(port: int, time_limit: float, jobs: int | None) -> None:
    """Serve the page to this machine only, and print its address."""
    from symmle.web.app import serve

    serve(port, time_limit, jobs, lambda address: click.echo(f"Open {address} (Ctrl-C stops it)"))
