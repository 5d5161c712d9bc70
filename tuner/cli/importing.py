"""The command that turns another tuner's scenario into ours."""

import shlex
from pathlib import Path

import click


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    default="scenario.yaml",
    show_default=True,
    metavar="SCENARIO",
    help="The file to write. It must not exist yet.",
)
def import_(file: Path, output: Path) -> None:
    """Convert an irace, ParamILS or SMAC scenario FILE."""
    from tuner.importers import import_scenario

    imported = import_scenario(file, output)
    click.echo(f"Wrote {output}: {imported.summary}.")
    if imported.notes:
        click.echo("\n  ".join(["\nChanged, or not carried over:", *imported.notes]))
    if imported.obstacle:
        click.echo(f"\nMend this before racing:\n  {imported.obstacle}")
    scenario = shlex.quote(str(output))
    click.echo(f"\nNext: tune check {scenario}, then tune race {scenario}")
