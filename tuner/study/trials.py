"""The pseudo-trials of thesis 5.1: every entry tunes on the same stream of the table's rows."""

import multiprocessing
import pickle
import signal
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing.pool import Pool
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import scipy.linalg  # noqa: F401  (a thread limit only reaches libraries that are already loaded)
from threadpoolctl import ThreadpoolController

from tuner.methods.protocol import Setup
from tuner.methods.specs import SPECS
from tuner.scenario.table import Table
from tuner.stats.arrays import Ints
from tuner.stats.failures import score_failure_rows
from tuner.study.plan import Entry, Plan
from tuner.study.replay import Replayed, replay

_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Trial:
    test_rows: Ints
    results: dict[Entry, Replayed]


class Trials:
    """A trial depends only on the seed and its number, so any process may run it."""

    def __init__(self, table: Table, plan: Plan) -> None:
        self._table, self._plan = table, plan
        self._cost_range = float(np.ptp(score_failure_rows(table.costs)))

    def run(self, number: int) -> Trial:
        rng = np.random.default_rng([self._plan.seed, number])
        method_seed = int(rng.integers(2**31))
        tuning_rows, test_rows = draw_rows(self._plan, len(self._table.instances), rng)
        with _THREADS.limit(limits=1):  # so that sums round alike, however many cores there are
            results = {e: self._tune(e, tuning_rows, method_seed) for e in self._plan.entries}
        return Trial(test_rows, results)

    def _tune(self, entry: Entry, rows: Ints, seed: int) -> Replayed:
        steps = None if self._plan.with_replacement else len(rows)
        setup = Setup(
            self._table.candidate_set, steps, entry.runs, seed, cost_range=self._cost_range
        )
        return replay(SPECS[entry.method].create(setup), setup, self._table.costs, rows)


def draw_rows(plan: Plan, instances: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows to tune on, in order, and the rows to test on."""
    if plan.with_replacement:
        test_rows = rng.integers(instances, size=plan.test_instances)
        # A race learns that its budget is spent by asking for one step more.
        most_steps = max(entry.runs for entry in plan.entries) + 1
        return rng.integers(instances, size=most_steps), test_rows
    rows = rng.permutation(instances)
    return rows[: -plan.test_instances], rows[-plan.test_instances :].copy()


def run_trials(table: Table, plan: Plan, workers: int) -> Iterator[Trial]:
    """The trials in order."""
    trials = Trials(replace(table), plan)  # a copy without its cache, which cannot be sent
    if workers == 1:
        yield from map(trials.run, range(plan.trials))
        return
    # The table goes by file. Through a pipe it would start the workers one by one, and a pool that
    # is ended in the middle of a large message hangs.
    with NamedTemporaryFile(prefix="tune-study-") as file:
        Path(file.name).write_bytes(pickle.dumps(trials))
        with _pool_deaf_to_interrupts(min(workers, plan.trials)) as pool:
            yield from pool.imap(partial(_run_stored, file.name), range(plan.trials))


def _run_stored(path: str, number: int) -> Trial:
    return _stored_trials(path).run(number)


@cache
def _stored_trials(path: str) -> Trials:
    return pickle.loads(Path(path).read_bytes())


def _pool_deaf_to_interrupts(workers: int) -> Pool:
    """Workers inherit the ignored signal, so Ctrl-C reaches only the parent, which ends them."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        return multiprocessing.get_context("spawn").Pool(workers)
    finally:
        signal.signal(signal.SIGINT, handler)
