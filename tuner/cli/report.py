"""The `report` command."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write the page. [default: FOLDER/report.html]",
)
def report(folder: Path, output: Path | None) -> None:
    """Make one HTML page of an output folder. It may be finished or still running."""
    from tuner.commands.report import run_report

    click.echo(run_report(folder, output))
