"""A block on its way: which of its runs are stored, and which must still be made."""

import random
from collections.abc import Sequence

import numpy as np

from tuner.engine.phase import PhaseRuns
from tuner.journal.records import RunRecord, Step
from tuner.methods.protocol import Block
from tuner.runs import RunTable
from tuner.stats.arrays import Ints


class PendingBlock:
    """The `required` candidates are run too, but the method is not told of them."""

    def __init__(self, block: Block, required: Sequence[int], runs: PhaseRuns) -> None:
        self.block, self._required, self._runs = block, required, runs
        self.is_request = block.id < 0  # of a check, not of the method
        self.caps_s: dict[int, float] = {}
        if block.caps_s is not None:
            self.caps_s = dict(zip(block.candidates.tolist(), block.caps_s.tolist(), strict=True))
        self.size = len({*required, *block.candidates.tolist()})
        self.runs_started = 0
        self.waiting: set[int] = set()  # no usable run yet
        self.to_start: dict[int, None] = {}  # of those, the ones not yet started; the next is last
        self.to_retry: set[int] = set()
        self.has_begun = False  # then its budget is promised
        self.to_replace: set[int] = set()  # told already, but run again since the step has moved

    def assign(self, step: Step, wanted: Ints) -> None:
        """Start over, on this step and for these candidates."""
        self.step, self.wanted = step, wanted
        required = self._required if len(wanted) else ()
        runs, ids = step.runs, self._runs.candidates.ids
        unsure = [
            candidate
            for candidate in (*required, *self.to_replace, *wanted.tolist())
            if (run := runs.get(ids[candidate])) is None or run.cost is None
        ]
        if unsure and self._runs.scenario.solver.cost_is_time:
            # The machine's load drifts, so no candidate should always run first.
            random.Random(step.seed).shuffle(unsure)
        self.waiting, self.to_start, self.to_retry = set(unsure), {}, set()
        for candidate in reversed(unsure):
            self.update(candidate)

    def update(self, candidate: int) -> None:
        """See what a waiting candidate needs now."""
        id = self._runs.candidates.ids[candidate]
        run = self.step.runs.get(id)
        if run is None or not self._is_usable(run, candidate):
            self.to_start[candidate] = None
            return
        self.to_start.pop(candidate, None)
        is_worth_retrying = not (self._runs.scenario.solver.table or self.is_request)
        if run.status == "failed" and is_worth_retrying and id not in self.step.retried:
            self.to_retry.add(candidate)
        else:
            self.stop_waiting(candidate)

    def mark_started(self, candidate: int) -> None:
        self.to_start.pop(candidate, None)
        self.to_retry.discard(candidate)

    def stop_waiting(self, candidate: int) -> None:
        self.mark_started(candidate)
        self.waiting.discard(candidate)

    def table(self) -> RunTable:
        """The runs to tell the method."""
        runs, ids = self.step.runs, self._runs.candidates.ids
        found = {
            candidate: run
            for candidate in (*self.wanted.tolist(), *self.to_replace)
            if (run := runs.get(ids[candidate]))
            and (run.cost is not None or self._is_usable(run, candidate))
        }
        if not self.to_replace <= found.keys():  # new times must not stand beside old ones
            found = {}
        position, instance = self.block.step, self.step.instance
        return self._runs.scoring.table((position, c, run, instance) for c, run in found.items())

    def _is_usable(self, run: RunRecord, candidate: int) -> bool:
        """A capped run only answers a request with the same cap or a lower one."""
        if run.status != "capped":
            return True
        return not run.was_cut and run.detail("cap_s") >= self.caps_s.get(candidate, np.inf)
