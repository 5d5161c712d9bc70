"""The generations as a method: their stages go out as blocks, and the costs come back."""

from collections import deque
from itertools import count

import numpy as np

from tuner.methods.genetic.generations import Generations
from tuner.methods.protocol import Block, Exit, Method, Setup, Standing, no_candidates
from tuner.runs import RunTable
from tuner.stats.arrays import Ints


class GeneticRace(Method):
    """A stage's blocks may all be pending, but the next stage waits until they are told."""

    def __init__(self, setup: Setup) -> None:
        self.generations = Generations(setup)
        self._stages = self.generations.stages()
        self._ids = count()
        self._to_ask: deque[Block] = deque()
        self._untold = 0

    def ask(self, runs_left: int) -> Block | None:
        while not (self._untold or self.stop_reason):
            self._start_stage()
        return self._to_ask.popleft() if self._to_ask and not self.stop_reason else None

    def wanted(self, block: Block) -> Ints:
        if self.stop_reason:
            return no_candidates()
        # Even a barred baseline must run: every gain is measured against it.
        barred = self.generations.barred - {self.generations.baseline}
        return block.candidates[[each not in barred for each in block.candidates.tolist()]]

    def tell(self, block: Block, runs: RunTable) -> None:
        self._untold -= 1
        if len(runs) < len(self.wanted(block)):
            self.stop_reason = "budget"
        self.generations.runs.add(runs)

    def exclude(self, candidates: Ints) -> None:
        self.generations.barred.update(candidates.tolist())

    def standing(self) -> Standing:
        """Those that pass tau; the baseline if none does."""
        generations = self.generations
        baseline, kept = generations.baseline, generations.kept()
        fallback = [] if baseline in generations.barred else [baseline]
        below_tau = Exit("below_tau", (f"{generations.tau:.3g}",))
        exits = generations.exits | {c: below_tau for c in generations.elite if c not in kept}
        if kept:
            exits[baseline] = Exit("beaten")
        return Standing(np.array(kept or fallback, dtype=np.int64), exits=exits)

    def _start_stage(self) -> None:
        if (stage := next(self._stages, None)) is None:
            self.stop_reason = "settled"  # no new formula can be made
            return
        steps, candidates = stage[0], np.array(stage[1], dtype=np.int64)
        self._to_ask.extend(Block(next(self._ids), step, candidates) for step in steps)
        self._untold = len(steps)
