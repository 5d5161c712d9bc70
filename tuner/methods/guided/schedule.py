"""Where the drawn candidates run: on which step, and with which caps."""

from collections import defaultdict, deque

import numpy as np

from tuner.methods.guided.allocation import Allocation
from tuner.methods.guided.capping import Capping
from tuner.methods.guided.sampling import BLOCK_SIZES, Pool
from tuner.methods.protocol import Block, Setup, no_candidates
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints


class Schedule:
    """A block gets a fresh step while there is one. After that, candidates join the old ones.

    A step may begin with a *trial run* of one candidate, whose cost tells whether the instance
    deserves a block, and which caps that gets.
    """

    def __init__(self, setup: Setup) -> None:
        self.pending_runs = 0
        self.progress = 0.0  # the share of the budget that is spent
        self.allocation = Allocation(setup.instances)
        self._setup = setup
        self._asked: dict[int, Ints] = {}
        self._steps_of: dict[int, list[int]] = defaultdict(list)  # by candidate
        self._blocks = 0
        self._fresh = 0
        self._steps = setup.steps and setup.steps + setup.steps_again
        self._first_open = 0  # earlier steps take no more runs
        self._capping = Capping(setup.cap_limit_s) if setup.cap_limit_s else None
        self._planned: deque[tuple[int, Ints]] = deque()
        self._on_trial: set[int] = set()  # steps whose trial run is pending
        self._after_trial: deque[int] = deque()  # those that wait for the rest of their block

    @property
    def is_new(self) -> bool:
        return not self._asked

    def restore(self, runs: RunTable) -> None:
        by_step = np.split(runs.candidates, runs.row_starts[1:])
        for step, candidates in zip(runs.row_steps.tolist(), by_step, strict=True):
            self._note_asked(step, candidates)
        self._first_open = 0 if self._setup.joins_stored_steps else self._fresh
        if self._capping:
            self._capping.restore(runs)

    def next_block(self, pool: Pool, excluded: Ints, runs_left: int) -> Block | None:
        """None if everyone in the pool was asked on every step."""
        size = min(pool.block_size, runs_left)
        while self._after_trial:
            step = self._after_trial.popleft()
            rest = min(pool.block_size - 1, runs_left)
            if len(drawn := pool.draw(rest, np.append(self._asked[step], excluded))):
                return self._block(step, drawn)
        if self._steps is not None and self._fresh >= self._steps:
            return self._on_old_step(pool, size, excluded)
        while self._steps is None and not self.allocation.is_due(self._fresh):
            self._fresh += 1
        step = self._fresh
        needs_trial = self._capping is not None or self.allocation.needs_trial(step)
        # Only while the budget can pay for the rest of every block that has one.
        if needs_trial and 2 * size * (len(self._on_trial) + 1) <= runs_left:
            drawn = pool.likeliest(excluded)
            self._on_trial.update([step] * len(drawn))
        else:
            drawn = pool.draw(size, excluded)
        return self._block(step, drawn) if len(drawn) else None

    def plan_joining(self, candidates: Ints, steps: Ints) -> None:
        """Each candidate is to run on one of these steps, if there is one that it lacks.

        They are spread over the steps, since on one instance similar candidates err alike.
        """
        free = steps[steps >= self._first_open].tolist()
        size = max(BLOCK_SIZES[1], len(candidates) // max(len(free), 1) + 1)
        for step in free:
            if not len(candidates):
                break
            joining = np.setdiff1d(candidates, self._asked.get(step, []))[:size]
            candidates = np.setdiff1d(candidates, joining)
            self._planned.append((step, joining))

    def plan_entering(self, candidates: Ints, rivals: Ints) -> None:
        """Those that were never asked, on the latest step, or with the rivals on a fresh one."""
        new = np.setdiff1d(candidates, np.concatenate(list(self._asked.values())))
        step = max(self._fresh - 1, self._first_open)
        if len(new) and step != self._steps:
            self._planned.append((step, new if step in self._asked else np.union1d(new, rivals)))

    def planned_block(self, excluded: Ints, runs_left: int) -> Block | None:
        while self._planned:
            step, candidates = self._planned.popleft()
            barred = np.append(self._asked.get(step, no_candidates()), excluded)
            if len(candidates := np.setdiff1d(candidates, barred)[:runs_left]):
                return self._block(step, candidates, is_patient=True)
        return None

    def raising_block(self, runs: RunTable, candidates: Ints) -> Block | None:
        """Run one of these candidates' capped runs again, with a higher cap."""
        if self._first_open:
            runs = runs[runs.steps >= self._first_open]
        raised = self._capping.raise_cap(runs, candidates) if self._capping and len(runs) else None
        return self._numbered(*raised) if raised else None

    def close(self, block: Block, runs: RunTable) -> None:
        """Note that the block was told."""
        self.pending_runs -= len(block.candidates)
        if self._capping:
            self._capping.note(block.step, runs)
        if block.step in self._on_trial:
            self._on_trial.remove(block.step)
            if not len(runs) or self.allocation.is_due(block.step, float(runs.cost[0])):
                self._after_trial.append(block.step)

    def _on_old_step(self, pool: Pool, size: int, excluded: Ints) -> Block | None:
        """Where the drawn candidates are missing most, and the instance matters most."""
        while len(drawn := pool.draw(size, excluded)):
            missing = np.ones((len(drawn), self._fresh), dtype=bool)
            for row, candidate in zip(missing, drawn.tolist(), strict=True):
                row[self._steps_of[candidate]] = False
            missing[:, : self._first_open] = False
            if (is_done := ~missing.any(axis=1)).any():
                pool.remove(drawn[is_done])
            if not is_done.all():
                odds = missing.sum(axis=0) * self.allocation.of_steps(self._fresh)
                step = pool.pick(odds)
                return self._block(step, drawn[missing[:, step]])
        return None

    def _block(self, step: int, candidates: Ints, is_patient: bool = False) -> Block:
        """Where no run has finished, a patient block has the whole time limit."""
        caps_s = None
        if self._capping:
            runs_so_far = np.array([len(self._steps_of[c]) for c in candidates.tolist()])
            caps_s = self._capping.caps_s(step, runs_so_far, 1.0 if is_patient else self.progress)
        self._note_asked(step, candidates)
        return self._numbered(step, candidates, caps_s)

    def _note_asked(self, step: int, candidates: Ints) -> None:
        earlier = self._asked.get(step, no_candidates())
        self._asked[step] = np.append(earlier, candidates)
        if len(earlier) <= 1 < len(self._asked[step]):
            self.allocation.count_block(step)
        self._fresh = max(self._fresh, step + 1)
        for candidate in candidates.tolist():
            self._steps_of[candidate].append(step)

    def _numbered(self, step: int, candidates: Ints, caps_s: Floats | None) -> Block:
        self.pending_runs += len(candidates)
        self._blocks += 1
        return Block(self._blocks - 1, step, candidates, caps_s)
