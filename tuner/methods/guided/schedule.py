"""Which steps each candidate was asked to run, and which step comes next."""

from collections.abc import Iterator

import numpy as np

from tuner.methods.guided.runs import Runs
from tuner.methods.protocol import no_candidates
from tuner.stats.arrays import Ints


class Schedule:
    def __init__(self, steps: int | None) -> None:
        self._steps = steps
        self._asked: dict[int, Ints] = {}
        self._fresh = 0
        self._last = -1

    def restore(self, runs: Runs) -> None:
        by_step = np.split(runs.candidates[runs.columns], runs.row_starts[1:])
        self._asked = dict(zip(runs.steps.tolist(), by_step, strict=True))
        self._last = int(runs.steps[-1])
        self._fresh = self._last + 1

    def asked(self, step: int) -> Ints:
        return self._asked.get(step, no_candidates())

    def book(self, step: int, candidates: Ints) -> None:
        self._asked[step] = np.concatenate([self.asked(step), candidates])
        self._fresh = max(self._fresh, step + 1)
        self._last = step

    def next_steps(self) -> Iterator[int]:
        """A fresh step while there is one; after that, each of the old ones in turn."""
        if self._steps is None or self._fresh < self._steps:
            yield self._fresh
        else:
            yield from ((self._last + ahead + 1) % self._steps for ahead in range(self._steps))
