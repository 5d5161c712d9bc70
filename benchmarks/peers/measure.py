"""One tuner on one target, with one budget and seed. Needs a fresh process, for peak memory."""

import resource
from importlib import import_module
from pathlib import Path

from . import targets
from .results import Result
from .space import Candidate, Solve

QUALITY_DECIMALS = 4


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


def measure(target_name: str, tuner: str, budget: int, seed: int) -> Result:
    target = targets.build(target_name, seed)
    solver = MeteredSolver(target.solve)
    start = cpu_seconds()
    driver = import_module(f".drivers.{tuner}", __package__)  # timed, as R's start-up is
    winner = driver.search(target, solver, budget, seed)
    own_cpu_seconds = cpu_seconds() - start - solver.cpu_seconds
    peak_memory_kb = max(usage.ru_maxrss for usage in usages())
    if solver.runs > budget:
        raise RuntimeError(f"{tuner} made {solver.runs} runs on a budget of {budget}")
    return Result(
        target=Path(target_name).name,
        tuner=tuner,
        version=driver.version(),
        budget=budget,
        seed=seed,
        runs=solver.runs,
        quality=round(target.score(winner), QUALITY_DECIMALS),
        own_cpu_ms_per_run=round(1000 * own_cpu_seconds / solver.runs, 2),
        peak_memory_mb=round(peak_memory_kb / 1024),
        winner=winner,
    )


def scores_as_stored(target_name: str, result: Result) -> bool:
    quality = targets.build(target_name, result.seed).score(result.winner)
    return round(quality, QUALITY_DECIMALS) == result.quality
