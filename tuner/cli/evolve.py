"""The command that learns a formula."""

from typing import Any

import click

from tuner.cli.shared import finish, solver_options, started


@click.command()
@solver_options
def evolve(**given: Any) -> None:
    """Learn a formula that beats the baseline. Run again, it resumes."""
    from tuner.commands.evolve import run_evolution
    from tuner.report.evolve import print_evolution

    with started("evolve", given) as (scenario, options):
        result = run_evolution(scenario, options)
    finish(
        result,
        given["as_json"],
        lambda screen: print_evolution(screen, result, options.folder),
        result["winner"] is not None,
    )
