"""The guided race's own time and memory at its limits, and how well its survivors are calibrated.

python benchmarks/guided_limits.py [--trials 100] [--only NAME]
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import scipy.linalg  # noqa: F401  (a thread limit only reaches libraries that are already loaded)
from threadpoolctl import threadpool_limits

from tuner.methods.protocol import Method, Setup, Standing
from tuner.methods.specs import GUIDED
from tuner.runs import RunLog, RunTable
from tuner.space.candidates import CandidateSet
from tuner.space.parameter import Parameter, Range
from tuner.space.space import Space
from tuner.space.values import from_python
from tuner.stats.arrays import Floats


def grid_of(*levels: int) -> CandidateSet:
    values = [tuple(map(from_python, range(count))) for count in levels]
    pool = CandidateSet(
        Space([Parameter(f"p{axis}", listed) for axis, listed in enumerate(values)])
    )
    pool.add(pool.space.sample(int(np.prod(levels)), seed=0))
    return pool


def bowl(points: Floats, centre: Floats) -> Floats:
    return 4 * ((points[:, : len(centre)] - centre) ** 2).sum(axis=1)


def race(
    setup: Setup, means: Floats | None, noise: float, rng: np.random.Generator
) -> tuple[Method, Standing]:
    """Costs are normal around the candidates' `means`, or else around a bowl."""
    method, left, centre = GUIDED.create(setup), setup.runs or 0, rng.random(4)
    log = RunLog()
    while block := method.ask(left):
        chosen = block.candidates
        costs = bowl(setup.candidates.points[chosen], centre) if means is None else means[chosen]
        costs = 100 + rng.normal(costs, noise)
        log.add(runs := RunTable.of(block.step, chosen, costs))
        method.tell(block, runs)
        left -= len(costs)
    return method, method.final_standing(log.table())


def report(name: str, started_s: float, runs: int) -> str:
    spent_s = time.process_time() - started_s
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{name}: {spent_s:.1f} s, {1000 * spent_s / runs:.3f} ms a run, {peak_mb:.0f} MB"


def timed_race(name: str, pool: CandidateSet, runs: int) -> str:
    started_s = time.process_time()
    method, _ = race(Setup(pool, None, runs), None, 1.0, np.random.default_rng(0))
    return f"{report(name, started_s, runs)}, stopped by {method.stop_reason}"


def listed(_: int) -> str:
    return timed_race("20,000 candidates, 20,000 runs", grid_of(10, 10, 10, 10, 2), 20_000)


def searched(runs: int) -> str:
    space = Space([Parameter(f"p{axis}", range=Range(0, 1)) for axis in range(150)])
    name = f"150 real parameters, {runs:,} runs"
    return timed_race(name, CandidateSet(space, is_open=True), runs)


def unlisted(_: int) -> str:
    return f"{searched(2000)}\n{searched(100_000)}"


def resume(_: int) -> str:
    pool, runs, rng = grid_of(10, 10, 10), 10**6, np.random.default_rng(0)
    steps = np.arange(runs) // 8
    candidates = (rng.integers(1000, size=runs // 8)[steps] + 37 * (np.arange(runs) % 8)) % 1000
    costs = rng.normal(bowl(pool.points[candidates], np.full(3, 0.5)))
    started_s = time.process_time()
    method = GUIDED.create(Setup(pool, None, 2 * runs))
    method.restore(RunTable.of(steps, candidates, costs))
    method.ask(runs)
    return report("resuming from 1,000,000 runs", started_s, runs)


def calibration(trials: int) -> str:
    """Each trial has new means: a bowl with bumps, or unrelated ones."""
    lines = []
    for name, levels, slope, bumps in [("grid", (5, 5, 4), 1, 0.05), ("unrelated", (30,), 0, 0.4)]:
        pool = grid_of(*levels)
        for confidence in (0.8, 0.95):
            kept = []
            for seed in range(trials):
                rng = np.random.default_rng(seed)
                means = rng.normal(slope * bowl(pool.points, rng.random(len(levels))), bumps)
                setup = Setup(pool, None, 400, seed, confidence=confidence)
                survivors = race(setup, means, 1.0, rng)[1].survivors
                kept.append((means.argmin() in survivors, len(survivors)))
            share, count = np.mean(kept, axis=0)
            lines.append(
                f"{name} of {len(pool)}, confidence {confidence}: "
                f"the best survives in {share:.0%} of races, among {count:.1f} survivors"
            )
    return "\n".join(lines)


CHECKS = {check.__name__: check for check in (listed, unlisted, resume, calibration)}


def on_one_thread(name: str, trials: int) -> str:
    with threadpool_limits(1):
        return CHECKS[name](trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", choices=CHECKS, action="append")
    given = parser.parse_args()
    for name in given.only or CHECKS:
        with ProcessPoolExecutor(1) as fresh:  # so that each has its own peak memory
            print(fresh.submit(on_one_thread, name, given.trials).result(), flush=True)


if __name__ == "__main__":
    main()
