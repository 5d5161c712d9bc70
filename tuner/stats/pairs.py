"""The costs of two sides on the same instances, and their statistic under random weights."""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from tuner.stats.arrays import Floats, Ints

BATCHES = 128  # more instances than this share their random weights, which bounds the work
_QUANTILE_STEPS = np.linspace(-8, 8, 256)  # in standard errors: where a quantile is looked for


class Unseen(NamedTuple):
    """One more instance. Its costs may be others in each draw."""

    ours: Floats | float
    theirs: Floats | float
    weight: float


@dataclass(frozen=True)
class Pairs:
    """`quantile` says which statistic counts; None is the mean."""

    ours: Floats
    theirs: Floats
    weights: Floats
    quantile: float | None

    def __len__(self) -> int:
        return len(self.ours)

    def swapped(self) -> Pairs:
        return Pairs(self.theirs, self.ours, self.weights, self.quantile)

    def shuffled(self) -> Pairs:
        """In an order that depends neither on the given one nor on which side is which."""
        keys = self.ours, self.weights, *np.sort([self.ours, self.theirs], axis=0)
        order = np.random.default_rng(0).permutation(np.lexsort(keys))
        return Pairs(self.ours[order], self.theirs[order], self.weights[order], self.quantile)

    def statistics(self) -> tuple[float, float]:
        return self._statistic(self.ours), self._statistic(self.theirs)

    def in_subsets(self, draws: int) -> tuple[Floats, Floats]:
        """The difference in means and their mean, in random subsets. NaN in an empty one."""
        difference, theirs, total = self._sums(_subsets(min(len(self), BATCHES), draws))
        with np.errstate(invalid="ignore"):
            return difference / total, theirs / total

    def reweighted_with(self, unseen: Unseen, draws: int) -> tuple[Floats, Floats]:
        """The difference and their statistic in a Bayesian bootstrap, with one more instance."""
        factors, its_factor = _exponentials(min(len(self), BATCHES), draws)
        weight = unseen.weight * its_factor
        if self.quantile is None:
            difference, theirs, total = self._sums(factors)
            difference += weight * (unseen.ours - unseen.theirs)
            theirs += weight * unseen.theirs
            return difference / (total + weight), theirs / (total + weight)
        ours = np.clip(unseen.ours, *self._quantile_range(self.ours, factors, weight))
        theirs = np.clip(unseen.theirs, *self._quantile_range(self.theirs, factors, weight))
        return ours - theirs, theirs

    def _statistic(self, costs: Floats) -> float:
        if self.quantile is None or len(costs) == 1:
            return float(np.average(costs, weights=self.weights))
        order = np.argsort(costs, kind="stable")
        middles = np.cumsum(self.weights[order]) - self.weights[order] / 2
        # With equal weights this is `np.quantile`, by which the race ranks.
        return float(np.interp(middles[0] + self.quantile * np.ptp(middles), middles, costs[order]))

    def _batches(self) -> Ints:
        return np.arange(len(self)) % BATCHES

    def _sums(self, factors: Floats) -> Floats:
        """Of the differences, their costs and the weights, times `factors[draw, batch]`."""
        values, batches = (self.ours - self.theirs, self.theirs, 1.0), self._batches()
        return np.array([np.bincount(batches, self.weights * each) for each in values]) @ factors.T

    def _quantile_range(self, costs: Floats, factors: Floats, extra: Floats) -> list[Floats]:
        """Each draw's quantile if an `extra` weight lies below all costs, and if above them."""
        assert self.quantile is not None
        order, shares = np.argsort(costs), self.weights / self.weights.sum()
        error = sqrt(self.quantile * (1 - self.quantile) * (shares @ shares)) + shares.max()
        places = np.cumsum(shares[order]).searchsorted(self.quantile + error * _QUANTILE_STEPS)
        levels = np.union1d(costs[order[places.clip(max=len(costs) - 1)]], [-np.inf, costs.max()])
        by_level = np.zeros((factors.shape[1], len(levels)))
        np.add.at(by_level, (self._batches(), levels.searchsorted(costs)), self.weights)
        up_to = by_level.cumsum(axis=1)
        excess = factors @ (up_to - self.quantile * up_to[:, -1:])
        levels = np.append(levels, np.inf)
        return [
            levels[np.count_nonzero(excess < share * extra[:, None], axis=1)]
            for share in (self.quantile - 1, self.quantile)
        ]


@lru_cache(maxsize=1)
def _subsets(size: int, draws: int) -> Floats:
    """A row of zeros and ones for each subset: all of them, if they are few enough."""
    if 2**size <= draws:
        return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(np.float64)
    return np.random.default_rng(1).integers(2, size=(draws, size), dtype=np.int8).astype(float)


@lru_cache(maxsize=1)
def _exponentials(size: int, draws: int) -> tuple[Floats, Floats]:
    """For `size` batches, and for one more instance."""
    rng = np.random.default_rng(2)
    return rng.standard_exponential((draws, size)), rng.standard_exponential(draws)
