"""The commands that run a solver."""

from pathlib import Path
from typing import Any

import click

from tuner.cli.shared import finish, solver_options, started


@click.command()
@solver_options
def check(**given: Any) -> None:
    """Check a scenario, try the solver, print the plan."""
    from tuner.commands.check import run_check
    from tuner.report.check import print_check

    with started("check", given) as (scenario, options):
        result = run_check(scenario, options)
    finish(result, given["as_json"], lambda screen: print_check(screen, result), result["works"])


@click.command()
@solver_options
def race(**given: Any) -> None:
    """Race the candidates and name the winner. Run again, it resumes."""
    _race("race", given, None)


@click.command()
@solver_options
@click.option(
    "--factor",
    type=click.FloatRange(1e-6, 1e6),
    default=1.0,
    metavar="K",
    help="Spend K times the budget, as the thesis' Cheat-K does.",
)
def brute(factor: float, **given: Any) -> None:
    """Run every candidate alike. Writes a cost table."""
    _race("brute", given, factor)


@click.command()
@solver_options
@click.argument("candidates", nargs=-1)
@click.option(
    "--race",
    "race_folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The race's output folder, if it is not the default one.",
)
def validate(candidates: tuple[str, ...], race_folder: Path | None, **given: Any) -> None:
    """Test the winner on held-out instances.

    To test others, name CANDIDATES by id (c17) or by settings (a=1,b=x).
    """
    from tuner.commands.validate import run_validation
    from tuner.report.result import print_validations

    with started("validate", given) as (scenario, options):
        result = run_validation(scenario, options, candidates, race_folder)
    finish(result, given["as_json"], lambda screen: print_validations(screen, result), True)


def _race(name: str, given: dict[str, Any], brute_factor: float | None) -> None:
    from tuner.commands.race import run_race
    from tuner.report.result import print_result

    with started(name, given) as (scenario, options):
        result = run_race(scenario, options, brute_factor)
    finish(
        result,
        given["as_json"],
        lambda screen: print_result(screen, result, options.folder),
        result["winner"] is not None,
    )
