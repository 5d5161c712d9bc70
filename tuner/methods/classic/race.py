"""The race of the thesis: every survivor runs on every step, and a rule drops the losers."""

import numpy as np

from tuner.methods.classic.rules import Rule
from tuner.methods.protocol import Block, Exit, Method, Setup, Standing, no_candidates
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats, Ints
from tuner.stats.failures import score_failure_rows

FAILURE_CONTEXT_ROWS = 50  # enough to tell the typical gap between costs


class ClassicRace(Method):
    """Keeps the survivors' costs as a dense matrix, which the rules test at every step."""

    def __init__(self, setup: Setup, rule: type[Rule]) -> None:
        self._setup, self._make_rule = setup, rule
        self._is_barred = np.zeros(len(setup.candidates.points), dtype=bool)
        self._blocks_asked = 0
        self._start()

    def _start(self) -> None:
        self._alive = np.flatnonzero(~self._is_barred)
        self._rule = self._make_rule(self._setup, len(self._alive))
        self._raw = np.empty((16, len(self._alive)))  # failures are +inf here
        self._costs = np.empty_like(self._raw)
        self._rows = self._next_step = 0
        self._first_valid_block = self._blocks_asked
        self._exits: dict[int, Exit] = {}
        self.stop_reason = None if len(self._alive) else "one_survivor"

    def ask(self, runs_left: int) -> Block | None:
        # Stored runs are free, so only the engine can tell whether a block fits the budget.
        if self.stop_reason or self._next_step in (self._setup.steps, self._rule.stage_end):
            return None
        self._blocks_asked += 1
        self._next_step += 1
        return Block(self._blocks_asked - 1, self._next_step - 1, self._alive)

    def wanted(self, block: Block) -> Ints:
        return no_candidates() if self._is_stale(block) else self._alive

    def tell(self, block: Block, runs: RunTable) -> None:
        if self._is_stale(block):
            return
        if len(runs) < len(self._alive):  # a part of a row compares nothing
            self.stop_reason = "budget"
            return
        self._append(runs.cost)
        if len(self._alive) > 1 and self._rule.is_due(self._rows):
            losers = self._rule.losers(self._costs[: self._rows])
            if losers is not None and losers.any():
                self._drop(losers, Exit(self._rule.reason, step=self._rows))
        if len(self._alive) == 1 and self._rule.stops_at_one:
            self.stop_reason = "one_survivor"
        elif self._rows == self._setup.steps:
            self.stop_reason = "instances"

    def exclude(self, candidates: Ints) -> None:
        # They may have knocked others out, so race again without them, from the stored runs.
        if not self._is_barred[candidates].all():
            self._is_barred[candidates] = True
            self._start()

    def standing(self) -> Standing:
        if not self._rows or not len(self._alive):
            return Standing(self._alive, tied=len(self._alive), steps=0)
        costs = self._costs[: self._rows]
        scores, mean = self._rule.scores(costs), costs.mean(axis=0)
        order = np.lexsort((mean, scores))
        tied = (scores == scores[order[0]]) & (mean == mean[order[0]])
        return Standing(
            self._alive[order], tied=int(tied.sum()), exits=self._exits, steps=self._rows
        )

    def _is_stale(self, block: Block) -> bool:
        return self.stop_reason is not None or block.id < self._first_valid_block

    def _append(self, row: Floats) -> None:
        if self._rows == len(self._raw):
            self._raw = np.concatenate([self._raw, np.empty_like(self._raw)])
            self._costs = np.concatenate([self._costs, np.empty_like(self._costs)])
        self._raw[self._rows] = row
        if row.max() == np.inf:
            start = max(self._rows - FAILURE_CONTEXT_ROWS, 0)
            row = score_failure_rows(self._raw[start : self._rows + 1])[-1]
        self._costs[self._rows] = row
        self._rows += 1

    def _drop(self, losers: Bools, exit: Exit) -> None:
        self._exits.update(dict.fromkeys(self._alive[losers].tolist(), exit))
        self._alive = self._alive[~losers]
        self._raw = self._raw[: self._rows].compress(~losers, axis=1)
        # A failure is scored against the survivors, so an early crash shrinks as they do.
        self._costs = score_failure_rows(self._raw).copy()
        self._rule.forget()
