"""One tuner on one target, with one budget and seed. Needs a fresh process, for peak memory."""

import resource
import sys
from importlib import import_module
from pathlib import Path

from . import targets
from .drivers import CAPPING, DRIVERS, NO_CAPPING
from .results import Result, store
from .space import Candidate, Solve

DECIMALS = 4


def usages() -> list[resource.struct_rusage]:
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def cpu_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in usages())


class MeteredSolver:
    """Counts the runs and their CPU time, so that the rest is the tuner's own."""

    def __init__(self, solve: Solve) -> None:
        self.solve = solve
        self.runs = 0
        self.cpu_seconds = 0.0

    def __call__(self, candidate: Candidate, instance: str, seed: int) -> float:
        start = cpu_seconds()
        cost = self.solve(candidate, instance, seed)
        self.cpu_seconds += cpu_seconds() - start
        self.runs += 1
        return cost


def measure(name: str, tuner: str, budget: int, seed: int, label: str, folder: Path) -> None:
    """Stores each winner as it comes, so that half of an interrupted search is kept."""
    kind, target = targets.kind_of(name), targets.build(name, seed)
    module, settings = DRIVERS[tuner]
    solver = MeteredSolver(target.solve)
    start = cpu_seconds()
    driver = import_module(f".drivers.{module}", __package__)  # timed, as R's start-up is
    for winner in driver.search(target, solver, budget, seed, **settings):
        own_cpu_seconds = cpu_seconds() - start - solver.cpu_seconds
        peak_memory_kb = max(usage.ru_maxrss for usage in usages())
        if solver.runs > winner.budget and tuner not in (CAPPING, NO_CAPPING):
            raise RuntimeError(f"{tuner} made {solver.runs} runs on a budget of {winner.budget}")
        if winner.budget not in (budget, *targets.PLANS[kind].tune_budgets):
            continue
        quality = target.score(winner.candidate)
        result = Result(
            target=Path(name).name,
            kind=kind,
            tuner=tuner + label,
            version=driver.version(),
            budget=winner.budget,
            seed=seed,
            runs=solver.runs,
            quality=round(quality, DECIMALS),
            own_cpu_ms_per_run=round(1000 * own_cpu_seconds / solver.runs, 2),
            peak_memory_mb=round(peak_memory_kb / 1024),
            winner=winner.candidate,
            changes=target.changes(winner.candidate),
            cost_ratio=target.cost_ratio and round(target.cost_ratio(quality), DECIMALS),
            advice=winner.advice,
        )
        store(result, folder)
        print(result.line(), file=sys.stderr)


def scores_as_stored(name: str, result: Result) -> bool:
    return round(targets.build(name, result.seed).score(result.winner), DECIMALS) == result.quality
