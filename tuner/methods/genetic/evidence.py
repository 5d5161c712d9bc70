"""The costs so far, and what they say about each candidate against the baseline."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tuner.stats import generalization as wah
from tuner.stats.arrays import Floats


class Merit(NamedTuple):
    gains: Floats  # the symmetric improvement on each step
    mean_gain: float  # each subdomain counts the same
    worst_gain: float  # the mean in its worst subdomain
    p_win: float  # in its least certain subdomain; 0 where there are too few runs to tell
    loses: bool  # in some subdomain it is probably no better than the baseline


class Evidence:
    def __init__(self, baseline: int, subdomain_of: Callable[[int], str]) -> None:
        self._baseline, self.subdomain_of = baseline, subdomain_of
        self._costs: dict[int, dict[int, float]] = defaultdict(dict)

    def add(self, step: int, candidates: list[int], costs: list[float]) -> None:
        for candidate, cost in zip(candidates, costs, strict=True):
            self._costs[candidate][step] = cost

    def costs(self, candidate: int, steps: Sequence[int]) -> list[float]:
        return [self._costs[candidate][step] for step in steps]

    def merits(
        self, candidates: Sequence[int], steps: Sequence[int], loses_below: float = 0.5
    ) -> dict[int, Merit]:
        """All must have run on these steps. `loses_below` is a probability of win."""
        costs = np.array([self.costs(each, steps) for each in (self._baseline, *candidates)])
        names = np.array([self.subdomain_of(step) for step in steps])
        groups = [np.flatnonzero(names == name) for name in np.unique(names)]
        scales = [wah.difference_scale(costs[:, group]) for group in groups]
        merits = {}
        for candidate, own in zip(candidates, costs[1:], strict=True):
            gains = np.empty(len(steps))
            for group, scale in zip(groups, scales, strict=True):
                gains[group] = wah.symmetric_improvement(own[group], costs[0, group], scale)
            means = [float(gains[group].mean()) for group in groups]
            chances = [wah.win_by_interval(gains[group]) for group in groups]
            loses = any(chance is not None and chance <= loses_below for chance in chances)
            least = min(chance or 0.0 for chance in chances)
            merits[candidate] = Merit(gains, sum(means) / len(means), min(means), least, loses)
        return merits
