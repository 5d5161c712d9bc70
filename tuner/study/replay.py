"""Run a method on a matrix of costs, a block at a time, with no Python object for each run."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from tuner.engine.race import Race, lookahead_runs
from tuner.methods.protocol import Block, Method, Setup
from tuner.runs import CAPPED, RunLog, RunTable
from tuner.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Replayed:
    winner: int  # even if none can be named, since a trial must have a cost
    runs: int
    solver_time_s: float
    runs_by_step: Ints


def replay(
    method: Method,
    setup: Setup,
    costs: Floats,
    rows: Ints,
    workers: int = 1,
    time_limit_s: float | None = None,
    solver_time_s: float | None = None,
) -> Replayed:
    """Race on `costs[rows[step], candidate]`, for `setup.runs`.

    With `time_limit_s` the costs are times: caps censor them, and `solver_time_s` may be a budget.
    """
    matrix = _MatrixExecutor(method, setup, costs, rows, workers, time_limit_s, solver_time_s)
    race = matrix.race
    winner = [*race.finish().standing.survivors[:1].tolist(), *race.barred][0]
    by_step = np.trim_zeros(matrix.runs_by_step, "b").copy()  # a copy frees the unused steps
    return Replayed(winner, matrix.runs, matrix.spent_s, by_step)


class _MatrixExecutor:
    def __init__(
        self,
        method: Method,
        setup: Setup,
        costs: Floats,
        rows: Ints,
        workers: int,
        limit_s: float | None,
        budget_s: float | None,
    ) -> None:
        self.race = Race(method, self, setup.baseline)
        self._method, self._costs, self._rows = method, costs, rows
        self._limit_s, self._budget_s = limit_s, budget_s or np.inf
        self._budget_runs = setup.runs or 10**9
        self._lookahead = lookahead_runs(workers, setup.runs)
        self._pending: deque[Block] = deque()
        self._pending_runs = 0
        self._log = RunLog()
        self.runs, self.spent_s = 0, 0.0
        self.runs_by_step = np.zeros(len(rows), dtype=np.int64)

    def has_room(self) -> bool:
        if not self._pending:
            return True
        return self._pending_runs - len(self._pending[0].candidates) < self._lookahead

    def has_pending(self) -> bool:
        return bool(self._pending)

    def runs_left(self) -> int:
        left = self._budget_runs - self.runs
        if self._limit_s is not None and self._budget_s < np.inf:
            mean_s = (self.spent_s + self._limit_s) / (self.runs + 1)
            left = min(left, int(np.ceil((self._budget_s - self.spent_s) / mean_s)))
        return max(left - self._pending_runs, 0)

    def submit(self, block: Block) -> None:
        self._pending.append(block)
        self._pending_runs += len(block.candidates)

    def collect(self) -> tuple[Block, RunTable]:
        block = self._pending.popleft()
        self._pending_runs -= len(block.candidates)
        candidates = block.candidates if block.caps_s is not None else self._method.wanted(block)
        stored = self._count_stored(block, candidates)
        if self.runs + len(candidates) - stored > self._budget_runs:
            candidates, stored = candidates[:0], 0
        runs = RunTable.of(block.step, candidates, self._costs[self._rows[block.step], candidates])
        if self._limit_s is not None and len(candidates):
            runs = self._censor(runs, block.caps_s, self._limit_s)
        self._log.add(runs)
        self.runs += len(runs) - stored
        self.runs_by_step[block.step] += len(runs) - stored
        return block, runs

    def table(self) -> RunTable:
        return self._log.table()

    def _count_stored(self, block: Block, candidates: Ints) -> int:
        """After a candidate is barred, a classic race starts over, and its runs so far are free."""
        if not self.race.barred or not self.runs_by_step[block.step] or self._limit_s:
            return 0
        runs = self.table()
        return int(np.isin(candidates, runs.candidates[runs.steps == block.step]).sum())

    def _censor(self, runs: RunTable, caps_s: Floats | None, limit_s: float) -> RunTable:
        caps = np.full(len(runs), limit_s) if caps_s is None else caps_s
        capped = (runs.cost > caps) & (caps < limit_s)
        totals_s = self.spent_s + np.minimum(runs.cost, np.minimum(caps, limit_s)).cumsum()
        self.spent_s = min(float(totals_s[-1]), self._budget_s)
        runs.cost[capped], runs.status[capped] = caps[capped], CAPPED
        return runs[totals_s <= self._budget_s]
