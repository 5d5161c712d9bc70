"""The commands that run a solver."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from tuner.cli.shared import finish, solver_options, started
lazy from tuner.commands.check import run_check
lazy from tuner.commands.evolve import run_evolution
lazy from tuner.commands.race import run_race
lazy from tuner.commands.validate import run_validation
lazy from tuner.report.check import print_check
lazy from tuner.report.result import print_result
lazy from tuner.report.validation import print_validations
lazy from tuner.results.types import RaceResult


@click.command()
@solver_options
def check(**given: Any) -> None:
    """Check a scenario, try the solver, print the plan."""
    with started("check", given) as (scenario, options):
        result = run_check(scenario, options)
    finish(result, given["as_json"], lambda screen: print_check(screen, result), result.works)


@click.command()
@solver_options
def race(**given: Any) -> None:
    """Race the candidates and name the winner. Run again, it resumes."""
    _race("race", given, run_race)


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
    _race("brute", given, run_race, factor)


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
    with started("validate", given) as (scenario, options):
        result = run_validation(scenario, options, candidates, race_folder)
    finish(result, given["as_json"], lambda screen: print_validations(screen, result), True)


@click.command()
@solver_options
def evolve(**given: Any) -> None:
    """Learn a formula that beats the baseline. Run again, it resumes."""
    _race("evolve", given, run_evolution)


def _race(name: str, given: dict[str, Any], run: Callable[..., RaceResult], *more: Any) -> None:
    with started(name, given) as (scenario, options):
        result = run(scenario, options, *more)
    show = partial(print_result, result=result, folder=options.folder)
    finish(result, given["as_json"], show, result.winner is not None)
