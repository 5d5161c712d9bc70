"""The commands `run` and `summary`."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

import click

from . import results
from .drivers import CAPPING, DRIVERS, NO_CAPPING, PARALLEL, PEERS
from .measure import measure, scores_as_stored
from .targets import NAMES, PLANS, kind_of, simulates_time

SMAC_SEEDS = 3  # each takes minutes
PARALLEL_BUDGET = 1000
TIME_BUDGETS = (100, 200)  # in time limits
results_option = click.option(
    "--results",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).with_name("results"),
    help="Folder of the stored results.",
)


def budgets_of(target: str, tuner: str) -> tuple[int, ...]:
    """Empty where the tuner is not measured on the target."""
    kind = kind_of(target)
    if tuner in (CAPPING, NO_CAPPING):
        return TIME_BUDGETS if simulates_time(target) else ()
    if tuner == PARALLEL:
        return (PARALLEL_BUDGET,) if kind in ("surrogate", "table") else ()
    if (tuner, kind) == ("smac", "table"):
        return ()  # it would take hours
    if (tuner, kind) == ("irace", "cadical"):
        return (1350,)  # it refuses fewer for so many parameters
    return PLANS[kind].peer_budgets if tuner in PEERS else PLANS[kind].tune_budgets


def seeds_of(target: str, tuner: str) -> int:
    return SMAC_SEEDS if tuner == "smac" else PLANS[kind_of(target)].seeds


def in_fresh_process[Answer](function: Callable[..., Answer], *arguments: object) -> Answer:
    """Keeps this process small, because a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(function, *arguments).result()


def check_target(target: str, folder: Path) -> None:
    """Refuses an unknown target, and one that has changed since its results were stored."""
    if (kind := kind_of(target)) is None:
        raise click.UsageError(
            f"{target} is no folder of a surrogate or a table, nor one of {', '.join(NAMES)}"
        )
    first = next((r for r in results.load(folder) if r.target == Path(target).name), None)
    if first and not PLANS[kind].is_timed and not in_fresh_process(scores_as_stored, target, first):
        raise click.UsageError(
            f"{target} has changed: a stored winner now scores differently. "
            f"Delete {folder / first.target} and run every tuner again."
        )


@click.group()
def main() -> None:
    """Compare tune with irace, SMAC3 and Optuna."""


@main.command()
@click.argument("targets", nargs=-1, required=True)
@click.option("--tuner", "patterns", multiple=True, help=f"{', '.join(DRIVERS)}, or a pattern.")
@click.option("--budget", "budgets", multiple=True, type=click.IntRange(2), help="Only this one.")
@click.option("--seeds", type=click.IntRange(1), help="How many.")
@click.option("--first-seed", type=click.IntRange(1), default=1)
@click.option("--label", help="Store as TUNER@LABEL, such as another version's commit.")
@click.option("--fresh", is_flag=True, help="First delete these tuners' results on these targets.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="Searches at once.")
@results_option
def run(
    targets: tuple[str, ...],
    patterns: tuple[str, ...],
    budgets: tuple[int, ...],
    seeds: int | None,
    first_seed: int,
    label: str | None,
    fresh: bool,
    jobs: int,
    folder: Path,
) -> None:
    """Measure what is not stored yet. TARGETS are names, or folders of surrogates or tables."""
    for pattern in patterns:
        if not any(fnmatch(tuner, pattern) for tuner in DRIVERS):
            raise click.UsageError(f"{pattern} matches none of {', '.join(DRIVERS)}")
    tuners = [t for t in DRIVERS if any(fnmatch(t, pattern) for pattern in patterns or ["*"])]
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")
    for target in targets:
        check_target(target, folder)
    pairs = [pair for pair in product(targets, tuners) if budgets_of(*pair)]
    suffix = f"@{label}" if label else ""
    if fresh:
        for target, tuner in pairs:
            results.path_of(folder, Path(target).name, tuner + suffix).unlink(missing_ok=True)
    stored = {result.key for result in results.load(folder)}
    searches = [
        (target, tuner, budget, seed)
        for target, tuner in pairs
        for budget in budgets or budgets_of(target, tuner)
        for seed in range(first_seed, first_seed + (seeds or seeds_of(target, tuner)))
        if (Path(target).name, tuner + suffix, budget, seed) not in stored
    ]
    # Seed by seed, so that an interrupted benchmark has covered everything equally.
    searches.sort(key=lambda search: search[-1])
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda search: in_fresh_process(measure, *search, suffix, folder), searches))


@main.command()
@results_option
def summary(folder: Path) -> None:
    """Print the stored results as Markdown tables."""
    from .summary import summarize  # scipy would count towards every tuner's memory

    click.echo(summarize(results.load(folder)))


if __name__ == "__main__":
    main()
