"""A block on its way: which of its runs are stored, and which must still be made."""

import random
from collections.abc import Callable

import numpy as np

from tuner.engine.phase import PhaseRuns
from tuner.engine.scoring import was_cut
from tuner.journal.records import RunRecord, Step
from tuner.methods.protocol import Block, Outcome
from tuner.stats.arrays import Ints


class Pending:
    """A block with `then` is the engine's own errand: it is called, and the method is not told."""

    def __init__(
        self, block: Block, ledger: PhaseRuns, then: Callable[[], None] | None = None
    ) -> None:
        self.block, self.then, self._ledger = block, then, ledger
        self.caps_s: dict[int, float] = {}
        if block.caps_s is not None:
            self.caps_s = dict(zip(block.candidates.tolist(), block.caps_s.tolist(), strict=True))
        self.size = len(block.candidates)
        self.runs_started = 0
        self.waiting: set[int] = set()  # no usable run yet
        self.to_start: dict[int, None] = {}  # of those, the ones not yet started; the next is last
        self.to_retry: set[int] = set()
        self.is_admitted = False
        self.told_again: set[int] = set()  # besides the wanted, because the step has moved

    def aim(self, step: Step, wanted: Ints, companions: list[int]) -> None:
        """Start over for these candidates. Companions are run too, but not told."""
        self.step, self.wanted = step, wanted
        runs, ids = step.runs, self._ledger.pool.ids
        unsure = [
            candidate
            for candidate in (*companions, *self.told_again, *wanted.tolist())
            if (run := runs.get(ids[candidate])) is None or run.cost is None
        ]
        if unsure and self._ledger.scenario.solver.cost_is_time:
            # The machine's load drifts, so no candidate should always run first.
            random.Random(step.seed).shuffle(unsure)
        self.waiting, self.to_start, self.to_retry = set(unsure), {}, set()
        for candidate in reversed(unsure):
            self.settle(candidate)

    def settle(self, candidate: int) -> None:
        """See what a waiting candidate needs now."""
        id = self._ledger.pool.ids[candidate]
        run = self.step.runs.get(id)
        if run is None or not self._is_usable(run, candidate):
            self.to_start[candidate] = None
            return
        self.to_start.pop(candidate, None)
        is_worth_retrying = not (self._ledger.scenario.solver.table or self.then)
        if run.status == "failed" and is_worth_retrying and id not in self.step.retried:
            self.to_retry.add(candidate)
        else:
            self.give_up(candidate)

    def mark_started(self, candidate: int) -> None:
        self.to_start.pop(candidate, None)
        self.to_retry.discard(candidate)

    def give_up(self, candidate: int) -> None:
        self.mark_started(candidate)
        self.waiting.discard(candidate)

    def outcome(self) -> Outcome:
        runs, ids, cost = self.step.runs, self._ledger.pool.ids, self._ledger.scoring.cost
        found = {
            candidate: run
            for candidate in (*self.wanted.tolist(), *self.told_again)
            if (run := runs.get(ids[candidate]))
            and (run.cost is not None or self._is_usable(run, candidate))
        }
        if not self.told_again <= found.keys():  # new times must not stand beside old ones
            found = {}
        return Outcome(
            np.array(list(found), dtype=np.int64),
            np.array([cost(run, self.step.instance) for run in found.values()], dtype=float),
            np.array([run.status == "capped" for run in found.values()], dtype=bool),
        )

    def _is_usable(self, run: RunRecord, candidate: int) -> bool:
        """A capped run only answers a request with the same cap or a lower one."""
        if run.status != "capped":
            return True
        return not was_cut(run) and run.detail("cap_s") >= self.caps_s.get(candidate, np.inf)
