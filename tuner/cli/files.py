"""The commands that write files and run no solver."""

import shlex
from pathlib import Path

import click

from tuner.cli.shared import load_numerics, say
from tuner.errors import InputError
lazy from tuner.commands.report import run_report
lazy from tuner.importers import import_scenario
lazy from tuner.problems.generators import GENERATORS, generate
lazy from tuner.scenario.node import python_node
lazy from tuner.scenario.starter import describe_presets, write_starter


@click.command()
@click.argument("preset", required=False)
@click.option("--dir", "folder", type=click.Path(path_type=Path), default=".", metavar="DIR")
@click.option("--list", "only_list", is_flag=True, help="List the presets.")
def init(preset: str | None, folder: Path, only_list: bool) -> None:
    """Write a commented scenario.yaml, or a PRESET."""
    if only_list:
        for name, description in describe_presets().items():
            say(f"{name:<12}{description}")
        return
    paths = write_starter(preset, folder)
    scenario = shlex.quote(str(paths[0]))
    say(f"Wrote {', '.join(map(str, paths))}.")
    say(f"Next: tune check {scenario}, then tune race {scenario}")


@click.command("generate-instances")
@click.argument("kind", metavar="qap|tsp")
@click.option("--n", "count", type=click.IntRange(1, 100_000), required=True, help="How many.")
@click.option("--output", type=click.Path(path_type=Path), default="instances", metavar="DIR")
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
def generate_instances(kind: str, count: int, output: Path, seed: int) -> None:
    """Write QAPLIB or TSPLIB instances, as in the thesis."""
    try:
        paths = generate(python_node(kind).choice(GENERATORS), count, output, seed)
    except OSError as error:
        problem = f"cannot write the instances ({error})"
        raise InputError(problem, "Choose another --output.") from None
    say(f"Wrote {len(paths)} instances to {output}.")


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
    """Convert an irace, ParamILS, SMAC or GPS scenario FILE, or a ConfigSpace space."""
    imported = import_scenario(file, output)
    say(f"Wrote {output}: {imported.summary}.")
    if imported.notes:
        say("\n  ".join(["\nChanged, or not carried over:", *imported.notes]))
    if imported.obstacle:
        say(f"\nMend this before racing:\n  {imported.obstacle}")
    scenario = shlex.quote(str(output))
    say(f"\nNext: tune check {scenario}, then tune race {scenario}")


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
    load_numerics()
    say(run_report(folder, output))
