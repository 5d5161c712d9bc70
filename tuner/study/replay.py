"""Run a method on a matrix of costs, a block at a time, with no Python object for each run."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from tuner.engine.loop import lookahead_runs, race
from tuner.methods.protocol import Block, Method, Outcome, Setup
from tuner.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Replayed:
    winner: int
    runs: int
    solver_time_s: float
    runs_by_step: Ints


def replay(
    method: Method,
    setup: Setup,
    costs: Floats,
    rows: Ints,
    time_limit_s: float | None = None,
    solver_time_s: float | None = None,
) -> Replayed:
    """Race on `costs[rows[step], candidate]`, for `setup.runs` with `setup.workers`.

    With `time_limit_s` the costs are times: caps censor them, and `solver_time_s` may be a budget.
    """
    bench = _MatrixBench(method, setup, costs, rows, time_limit_s, solver_time_s or np.inf)
    race(method, bench)
    winner = int(method.standing(final=True).survivors[0])
    return Replayed(winner, bench.runs, bench.spent_s, np.trim_zeros(bench.runs_by_step, "b"))


class _MatrixBench:
    def __init__(
        self,
        method: Method,
        setup: Setup,
        costs: Floats,
        rows: Ints,
        limit_s: float | None,
        budget_s: float,
    ) -> None:
        self._method, self._costs, self._rows = method, costs, rows
        self._limit_s, self._budget_s = limit_s, budget_s
        self._budget_runs = setup.runs or 10**9
        self._lookahead = lookahead_runs(setup.workers, setup.runs)
        self._pending: deque[Block] = deque()
        self._pending_runs = 0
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

    def collect(self) -> tuple[Block, Outcome]:
        block = self._pending.popleft()
        self._pending_runs -= len(block.candidates)
        candidates = block.candidates if block.caps_s is not None else self._method.wanted(block)
        if self.runs + len(candidates) > self._budget_runs:
            candidates = candidates[:0]
        costs = self._costs[self._rows[block.step], candidates]
        outcome = Outcome(candidates, costs, np.zeros(len(costs), dtype=bool))
        if self._limit_s is not None and len(candidates):
            outcome = self._censor(outcome, block.caps_s, self._limit_s)
        self.runs += len(outcome.candidates)
        self.runs_by_step[block.step] += len(outcome.candidates)
        return block, outcome

    def review(self, block: Block) -> None:
        pass

    def _censor(self, outcome: Outcome, caps_s: Floats | None, limit_s: float) -> Outcome:
        caps = np.full(len(outcome.costs), limit_s) if caps_s is None else caps_s
        capped = (outcome.costs > caps) & (caps < limit_s)
        totals_s = self.spent_s + np.minimum(outcome.costs, np.minimum(caps, limit_s)).cumsum()
        fits = totals_s <= self._budget_s
        self.spent_s = min(float(totals_s[-1]), self._budget_s)
        costs = np.where(capped, caps, outcome.costs)
        return Outcome(outcome.candidates[fits], costs[fits], capped[fits])
