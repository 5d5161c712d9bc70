"""What the runs say about each candidate against the baseline."""

from collections.abc import Sequence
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


def merits_of(costs: Floats, subdomains: Sequence[str], loses_below: float) -> list[Merit]:
    """The merit of each row of costs after the first, which is the baseline's.

    `subdomains` has each column's, and `loses_below` is a probability of win.
    """
    names = np.array(subdomains)
    groups = [np.flatnonzero(names == name) for name in np.unique(names)]
    scales = [wah.difference_scale(costs[:, group]) for group in groups]
    merits = []
    for own in costs[1:]:
        gains = np.empty(len(own))
        for group, scale in zip(groups, scales, strict=True):
            gains[group] = wah.symmetric_improvement(own[group], costs[0, group], scale)
        means = [float(gains[group].mean()) for group in groups]
        chances = [wah.win_by_interval(gains[group]) for group in groups]
        loses = any(chance is not None and chance <= loses_below for chance in chances)
        least = min(chance or 0.0 for chance in chances)
        merits.append(Merit(gains, sum(means) / len(means), min(means), least, loses))
    return merits
