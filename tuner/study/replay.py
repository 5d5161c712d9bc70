"""Run a method on a matrix of costs, a block at a time, with no Python object for each run."""

from collections import deque
from typing import NamedTuple

import numpy as np

from tuner.engine.race import Race, lookahead_runs
from tuner.methods.protocol import Block, Method, Setup
from tuner.runs import RunLog, RunTable
from tuner.stats.arrays import Floats, Ints


class Replayed(NamedTuple):
    winner: int  # the leader even if no winner can be named, since a trial must have a cost
    runs: int
    runs_by_step: Ints


def replay(method: Method, setup: Setup, costs: Floats, rows: Ints, workers: int = 1) -> Replayed:
    """Race on `costs[rows[step], candidate]`, for `setup.runs`."""
    return MatrixExecutor(method, setup, costs, rows, workers).replay()


class MatrixExecutor:
    """A `BlockExecutor` that asks ahead as far as so many `workers` would."""

    def __init__(
        self, method: Method, setup: Setup, costs: Floats, rows: Ints, workers: int
    ) -> None:
        self._method, self._baseline = method, setup.baseline
        self._costs, self._rows, self._budget_runs = costs, rows, setup.runs or 10**9
        self._lookahead = lookahead_runs(workers, setup.runs)
        self._pending: deque[Block] = deque()
        self._log, self._runs_by_step = RunLog(), np.zeros(len(rows), dtype=np.int64)
        self.runs = self.pending_runs = 0

    def replay(self) -> Replayed:
        race = Race(self._method, self, self._baseline)
        self._barred = race.barred  # not the race itself: a cycle would keep every trial's runs
        self.survivors = race.finish().standing.survivors
        winner = int(self.survivors[0]) if len(self.survivors) else min(race.barred)
        return Replayed(winner, self.runs, np.trim_zeros(self._runs_by_step, "b").copy())

    def has_room(self) -> bool:
        if not self._pending:
            return True
        return self.pending_runs - len(self._pending[0].candidates) < self._lookahead

    def has_pending(self) -> bool:
        return bool(self._pending)

    def runs_left(self) -> int:
        return max(self._budget_runs - self.runs - self.pending_runs, 0)

    def submit(self, block: Block) -> None:
        self._pending.append(block)
        self.pending_runs += len(block.candidates)

    def collect(self) -> tuple[Block, RunTable]:
        block = self._pending.popleft()
        self.pending_runs -= len(block.candidates)
        candidates, stored = self._method.wanted(block), 0
        if self._barred:  # then a classic race starts over, and its runs so far are free
            known = self.table()
            stored = int(np.isin(candidates, known.candidates[known.steps == block.step]).sum())
        if self.runs + len(candidates) - stored > self._budget_runs:
            candidates, stored = candidates[:0], 0
        self._log.add(runs := self.look_up(block, candidates))
        self.runs += (made := len(runs) - stored)
        self._runs_by_step[block.step] += made
        return block, runs

    def look_up(self, block: Block, candidates: Ints) -> RunTable:
        return RunTable.of(block.step, candidates, self._costs[self._rows[block.step]][candidates])

    def table(self) -> RunTable:
        return self._log.table()
