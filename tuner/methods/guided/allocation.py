"""Which steps get a block: more of those whose instance decides the mean (Neyman's allocation)."""

from collections import Counter

import numpy as np

from tuner.methods.guided.spreads import Spreads
from tuner.methods.protocol import Instances
from tuner.stats.arrays import Floats

FULL = 1.3  # an instance with 1 / FULL of the usual spread still gets a block in every pass
GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly between whole numbers


class Allocation:
    """An instance gets a block in a share of the passes, which follows its spread."""

    def __init__(self, instances: Instances | None) -> None:
        self.spreads: Spreads | None = None
        self._instances = instances
        self._blocks: Counter[int] = Counter()  # by instance
        self._most_blocks = 0.0  # of any instance, over its share of the mean

    def count_block(self, step: int) -> None:
        instance, share = self._instance(step)
        self._blocks[instance] += 1
        self._most_blocks = max(self._most_blocks, self._blocks[instance] / share)

    def needs_trial(self, step: int) -> bool:
        """Whether the instance is new, and one run might show that it matters little."""
        if self.spreads is None or self.spreads.of_instance(self._instance(step)[0]) is not None:
            return False
        return FULL * self.spreads.least < 0.5

    def is_due(self, step: int, trial_cost: float | None = None) -> bool:
        if self.spreads is None:
            return True
        instance, share = self._instance(step)
        spread = self.spreads.of_instance(instance)
        if spread is None and trial_cost is not None:
            spread = self.spreads.at_level(trial_cost)
        if spread is None or FULL * spread >= 1:
            return True
        deserved = FULL * spread * max(self._most_blocks * share, 1)
        return self._blocks[instance] + instance * GOLDEN_RATIO % 1 < deserved

    def of_steps(self, count: int) -> Floats:
        """The spread of each of the first steps; the usual one where it is not known yet."""
        spreads = np.ones(count)
        if self.spreads:
            spreads[self.spreads.steps] = self.spreads.of_rows
        return spreads

    def _instance(self, step: int) -> tuple[int, float]:
        if self._instances is None:
            return step, 1.0
        instance = self._instances.of_step(step)
        return instance, float(self._instances.shares[instance])
