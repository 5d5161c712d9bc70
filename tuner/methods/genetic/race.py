"""The generations as a method: their stages go out as blocks, and the costs come back."""

from collections import deque
from itertools import count

import numpy as np

from tuner.methods.genetic.generations import Generations
from tuner.methods.protocol import Block, History, Outcome, Standing, no_candidates
from tuner.stats.arrays import Ints


class GeneticRace:
    adaptive = False  # it learns, but the same costs give the same blocks, so it can be run again

    def __init__(self, generations: Generations) -> None:
        self.generations = generations
        self.stop_reason: str | None = None
        self._stages = generations.stages()
        self._ids = count()
        self._to_ask: deque[Block] = deque()
        self._untold = 0

    def restore(self, history: History) -> None:
        """Stored runs come back as the answers to blocks."""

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

    def tell(self, block: Block, outcome: Outcome) -> None:
        self._untold -= 1
        if len(outcome.candidates) < len(self.wanted(block)):
            self.stop_reason = "budget"
        evidence = self.generations.evidence
        evidence.add(block.step, outcome.candidates.tolist(), outcome.costs.tolist())

    def exclude(self, candidates: Ints) -> None:
        self.generations.barred.update(candidates.tolist())

    def standing(self, final: bool = False) -> Standing:
        """Those that pass tau; the baseline if none does."""
        generations = self.generations
        baseline, kept = generations.baseline, generations.kept()
        fallback = [] if baseline in generations.barred else [baseline]
        reason = f"its probability of win was not above {generations.tau:.3g} in every subdomain"
        exits = generations.exits | {c: reason for c in generations.elite if c not in kept}
        if kept:
            exits[baseline] = "it was beaten in every subdomain"
        return Standing(np.array(kept or fallback, dtype=np.int64), exits=exits)

    def _start_stage(self) -> None:
        if (stage := next(self._stages, None)) is None:
            self.stop_reason = "settled"  # no new formula can be made
            return
        steps, candidates = stage[0], np.array(stage[1], dtype=np.int64)
        self._to_ask.extend(Block(next(self._ids), step, candidates) for step in steps)
        self._untold = len(steps)
