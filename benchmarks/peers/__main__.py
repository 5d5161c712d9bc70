"""The commands `run` and `summary`."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import TypeVar

import click

from . import results
from .measure import measure, scores_as_stored
from .targets import PLANS, TUNE_BUDGET_DIVISORS, plan_of

Answer = TypeVar("Answer")
SEED_COUNTS = {"irace": 20, "optuna": 20, "smac": 3, "tune": 20}
results_option = click.option(
    "--results",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).with_name("results"),
    help="Folder of the stored results.",
)


def budgets_of(target: str, tuner: str) -> list[int]:
    if tuner == "smac" and target not in PLANS:
        return []  # thousands of runs would take SMAC hours
    divisors = TUNE_BUDGET_DIVISORS if tuner == "tune" else (1,)
    return sorted({budget // d for budget in plan_of(target).budgets for d in divisors})


def in_fresh_process(function: Callable[..., Answer], *arguments: object) -> Answer:
    """Keeps this process small, because a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(function, *arguments).result()


def check_target(target: str, earlier: list[results.Result], folder: Path) -> None:
    """Refuses an unknown target, and one that has changed since its results were stored."""
    if target not in PLANS and not Path(target, "costs.csv").is_file():
        raise click.UsageError(f"{target} is not a table folder or one of {', '.join(PLANS)}")
    first = next((result for result in earlier if result.target == Path(target).name), None)
    if first and not in_fresh_process(scores_as_stored, target, first):
        raise click.UsageError(
            f"{target} has changed: a stored winner now scores differently. "
            f"Delete {folder / first.target} and run every tuner again."
        )


@click.group()
def main() -> None:
    """Compare tune with irace, SMAC3 and Optuna."""


@main.command()
@click.argument("targets", nargs=-1, required=True)
@click.option("--tuner", "tuners", multiple=True, type=click.Choice(list(SEED_COUNTS)))
@click.option("--seeds", type=click.IntRange(1), help=f"Default: {SEED_COUNTS}.")
@results_option
def run(targets: tuple[str, ...], tuners: tuple[str, ...], seeds: int | None, folder: Path) -> None:
    """Measure what is not stored yet. TARGETS are built-in names or table folders."""
    earlier = results.load(folder)
    for target in targets:
        check_target(target, earlier, folder)
    stored = {(r.target, r.tuner, r.budget, r.seed) for r in earlier}
    jobs = [
        (target, tuner, budget, seed)
        for target, tuner in product(targets, tuners or SEED_COUNTS)
        for budget in budgets_of(target, tuner)
        for seed in range(1, (seeds or SEED_COUNTS[tuner]) + 1)
        if (Path(target).name, tuner, budget, seed) not in stored
    ]
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")
    # Seed by seed, so that an interrupted benchmark has covered everything equally.
    for job in sorted(jobs, key=lambda job: job[-1]):
        result = in_fresh_process(measure, *job)
        results.store(result, folder)
        click.echo("{} {} budget {} seed {}: {}".format(*job, result.quality), err=True)


@main.command()
@results_option
def summary(folder: Path) -> None:
    """Print the stored results as Markdown tables."""
    from .summary import summarize  # scipy would count towards every tuner's memory

    click.echo(summarize(results.load(folder)))


if __name__ == "__main__":
    main()
