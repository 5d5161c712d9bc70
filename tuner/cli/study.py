"""`tune study`: the re-sampling studies on a cost table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tuner.cli.shared import load_numerics, say
lazy from tuner.commands.study import Output, run_methods, run_overtuning


@click.group()
def study() -> None:
    """Run the thesis' re-sampling studies on a cost table.

    A cost table is a folder with costs.csv and candidates.csv; `tune brute` writes one.
    No solver is run.
    """
    load_numerics()


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
        click.option(
            "--formats",
            metavar="LIST",
            multiple=True,
            help="Figure formats, or none.  [default: svg,pdf,png]",
        ),
        click.option(
            "--output",
            metavar="DIR",
            type=click.Path(path_type=Path),
            help=f"[default: results/TABLE-NAME/study-{command.__name__}]",
        ),
        click.option("--seed", metavar="N", type=click.IntRange(0), default=1, show_default=True),
        click.argument("table", type=click.Path(path_type=Path)),
    ):
        command = option(command)
    return command


def _count_option(name: str, help: str, default: int | None = None, least: int = 1) -> Any:
    counts = click.IntRange(least, 100_000)
    return click.option(
        name, metavar="N", type=counts, default=default, show_default=True, help=help
    )


@study.command()
@click.option(
    "--methods",
    metavar="LIST",
    multiple=True,
    help="Any of guided, f-race, t-race, t-race-bonferroni, t-race-holm, halving, hoeffding, "
    "brute, cheat-K (brute with K times the budget), and thesis for its eight, "
    "as in thesis,guided.  [default: thesis]",
)
@click.option(
    "--budget",
    metavar="M",
    default="15x",
    show_default=True,
    help="Runs (6000), or runs per candidate (15x).",
)
@click.option(
    "--curve",
    metavar="LIST",
    multiple=True,
    help="More budgets for the regret curve, or none.  [default: 1x,2x,4x,... up to the budget]",
)
@_count_option("--trials", "How often to tune and test.", default=1000, least=2)
@_count_option("--test-instances", "In each trial; by default 10, or half of a small table.")
@click.option("--with-replacement", is_flag=True, help="Draw instances so that they never run out.")
@_count_option("--workers", "By default all cores. The result does not depend on it.")
@_shared_options
def methods(
    table: Path, output: Path | None, formats: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Compare racing methods on the cost table in the folder TABLE.

    In each trial every method tunes on the same shuffled instances, and its winner is tested on
    others (thesis 5.1).
    """
    say(run_methods(table, Output(output, formats, as_json), **options))


@study.command()
@_count_option("--tuning-instances", "Instances that a winner is picked on.", default=1)
@_count_option("--trials", "Random sets of several tuning instances.", default=1000, least=2)
@_shared_options
def overtuning(
    table: Path, output: Path | None, formats: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Show whether trying more candidates makes the winner worse.

    The best of k random candidates of the cost table in the folder TABLE is picked on a few
    instances and tested on the others (thesis 6.1.4).
    """
    say(run_overtuning(table, Output(output, formats, as_json), **options))
