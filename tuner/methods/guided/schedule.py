"""Where the drawn candidates run: on which step, and with which caps."""

from collections import Counter, deque
from collections.abc import Iterable

import numpy as np

from tuner.methods.guided.capping import Capping
from tuner.methods.guided.menu import Menu
from tuner.methods.guided.runs import Runs
from tuner.methods.protocol import Block, Outcome, Setup, no_candidates
from tuner.stats.arrays import Floats, Ints


class Schedule:
    """Uses a fresh step while there is one; after that, candidates join the old ones in turn."""

    def __init__(self, setup: Setup) -> None:
        self.pending_runs = 0
        self._setup = setup
        self._asked: dict[int, Ints] = {}
        self._blocks = 0
        self._fresh = 0
        self._turn = 0
        self._capping = Capping(setup.cap_limit_s) if setup.cap_limit_s else None
        self._runs_of: Counter[int] = Counter()
        self._pending_pilots: set[int] = set()  # their steps
        self._piloted: deque[int] = deque()

    @property
    def is_new(self) -> bool:
        return not self._asked

    def restore(self, runs: Runs) -> None:
        by_step = np.split(runs.candidates[runs.columns], runs.row_starts[1:])
        self._asked = dict(zip(runs.steps.tolist(), by_step, strict=True))
        self._fresh = int(runs.steps[-1]) + 1
        self._runs_of.update(dict(zip(runs.candidates.tolist(), runs.column_counts, strict=True)))
        if self._capping:
            self._capping.restore(runs)

    def next_block(
        self, menu: Menu, excluded: Ints, runs_left: int, rng: np.random.Generator
    ) -> Block | None:
        """None if everything on the menu was asked on every step."""
        entries = menu.shuffled(rng)
        for step, size in self._openings(menu.block_size, runs_left):
            asked = self._asked.get(step, no_candidates())
            candidates = menu.take(entries, min(size, runs_left), np.append(asked, excluded))
            if not len(candidates):
                continue
            if not len(asked) and self._needs_pilot(size, runs_left):
                candidates = candidates[:1]
                self._pending_pilots.add(step)
            self._asked[step] = np.append(asked, candidates)
            self._fresh = max(self._fresh, step + 1)
            return self._block(step, candidates, self._caps_s(step, candidates))
        return None

    def joining_block(self, candidates: Ints, steps: Ints, runs_left: int) -> Block | None:
        """The candidates, on the first of the steps that any of them has not run on."""
        for step in steps.tolist() if 0 < len(candidates) <= runs_left else ():
            if len(joining := np.setdiff1d(candidates, self._asked[step])):
                self._asked[step] = np.append(self._asked[step], joining)
                return self._block(step, joining, self._caps_s(step, joining))
        return None

    def lifting_block(self, runs: Runs, candidates: Ints) -> Block | None:
        """Run one of these candidates' capped runs again, with a higher cap."""
        lift = self._capping.lift(runs, candidates) if self._capping else None
        return self._block(*lift) if lift else None

    def close(self, block: Block, outcome: Outcome) -> None:
        self.pending_runs -= len(block.candidates)
        if self._capping:
            self._capping.note(block.step, outcome)
        if block.step in self._pending_pilots:
            self._pending_pilots.remove(block.step)
            self._piloted.append(block.step)

    def _openings(self, size: int, runs_left: int) -> Iterable[tuple[int, int]]:
        """Steps to try, each with a block size."""
        while self._piloted:
            step = self._piloted.popleft()
            yield step, max(self._size_on(step, size) - 1, 2)
        steps = self._setup.steps
        if steps is None or self._fresh < steps:
            yield self._fresh, size
            return
        for _ in range(steps):
            step, self._turn = self._turn, (self._turn + 1) % steps
            yield step, self._size_on(step, size)

    def _size_on(self, step: int, size: int) -> int:
        if self._capping is None or self._setup.runs is not None:
            return size
        return max(round(size * self._capping.cheapness(step)), 1)

    def _needs_pilot(self, size: int, runs_left: int) -> bool:
        """Only while the budget can pay for the rest of every piloted block."""
        return self._capping is not None and 2 * size * (len(self._pending_pilots) + 1) <= runs_left

    def _caps_s(self, step: int, candidates: Ints) -> Floats | None:
        if self._capping is None:
            return None
        self._runs_of.update(candidates.tolist())
        return self._capping.caps_s(step, np.array([self._runs_of[c] - 1 for c in candidates]))

    def _block(self, step: int, candidates: Ints, caps_s: Floats | None) -> Block:
        self.pending_runs += len(candidates)
        self._blocks += 1
        return Block(self._blocks - 1, step, candidates, caps_s)
