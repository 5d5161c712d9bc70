"""How much each instance decides the mean: as much as good candidates' costs differ on it."""

import numpy as np
from numpy.typing import ArrayLike

from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats
from tuner.stats.windows import window_sums

LEAST_SPREAD = 0.05  # so that every instance gets a block in some passes
OWN_RUNS = 4  # good ones, after which an instance's own spread counts half
FIRST_FAITH = 50  # that instances differ, as a sum of squares: a few steps' worth
# One who opens the blocks with its bad luck looks worse than it is. That bias would not shrink with
# more runs, so once a candidate has so many, every new instance counts as a usual one.
TRIAL_RUNS = 40


class Spreads:
    """Each instance's standard deviation, shrunk to that of instances with a similar level of cost.

    Spreads are relative: 1 is that of the instances that make up most of all differences. Under a
    budget of time they are those of a second's worth of runs. `weights` say for each run how good
    its candidate is.
    """

    def __init__(self, runs: RunTable, costs: Floats, weights: Floats, setup: Setup) -> None:
        self.steps, instances = runs.row_steps, setup.instances
        named = instances.of_steps(self.steps) if instances else self.steps
        seen, self._of_row = np.unique(named, return_inverse=True)
        self._shares = instances.shares[seen] if instances else np.ones(len(seen))
        self._unit = np.abs(costs).max() or 1.0
        costs = costs / self._unit
        self._levels = np.full(len(seen), np.inf)  # the lowest cost: a crash says nothing of it
        np.minimum.at(self._levels, self._of_row[runs.rows], np.where(runs.capped, 1, costs))
        self._order = self._compared = np.lexsort((seen, self._levels))

        # A run is compared with the others on its step, so one alone says nothing.
        counts = runs.row_sums(weights * (1 - weights / runs.row_sums(weights)[runs.rows]))
        squares = runs.row_sums(weights * runs.contrasts(costs, weights) ** 2)
        spreads = np.ones((2, len(seen)))
        if (squares[counts > 1e-9] > 0).any():
            spreads = self._estimate(squares, counts)
        if setup.cap_limit_s and not setup.runs:
            spreads = _relative(spreads / np.sqrt(self._seconds(runs, setup.cap_limit_s)))
        own, self._by_level = spreads + LEAST_SPREAD
        if runs.compared_counts.max() >= TRIAL_RUNS:
            self._by_level = np.ones(len(seen))
        self._known = dict(zip(seen.tolist(), own.tolist(), strict=True))
        self.of_rows: Floats = own[self._of_row]
        self.least = float(self._by_level.min())

    def of_instance(self, instance: int) -> float | None:
        """None for one that has no run yet."""
        return self._known.get(instance)

    def at_level(self, cost: float) -> float:
        """What to expect of an instance on which a good candidate has this cost."""
        known = self._compared
        return float(np.interp(cost / self._unit, self._levels[known], self._by_level[known]))

    def shares_of_mean(self, is_used: Bools) -> Floats:
        """A weight for each row, with which the used ones stand for all instances."""
        visits = np.bincount(self._of_row, is_used)
        covered = (self._nearby(visits > 0) + 1) / (self._nearby(np.ones(len(visits))) + 1)
        return (self._shares / covered / np.maximum(visits, 1))[self._of_row]

    def _estimate(self, row_squares: Floats, row_counts: Floats) -> Floats:
        """Each instance's own spread, and that of its level alone."""
        squares, counts = (np.bincount(self._of_row, each) for each in (row_squares, row_counts))
        self._compared = known = self._order[counts[self._order] > 1e-9]
        trusted, trust = squares / (counts + OWN_RUNS), counts / (counts + OWN_RUNS)
        sums, trusts = _lower_sums(trusted[known]), _lower_sums(trust[known])
        by_level = np.interp(self._levels, self._levels[known], sums / trusts)
        by_level[known] = sums / trusts
        own = trusted + (1 - trust) * by_level

        # Disasters at random make some instances seem hard. So see how well the estimate would
        # have foretold each step's spread without that step, and believe it only so far.
        of_others = np.zeros(len(counts))
        of_others[known] = np.maximum(sums - trusted[known], 0) / (trusts - trust[known] + 1e-9)
        rows = np.flatnonzero(row_counts > 1e-9)
        at = self._of_row[rows]
        foretold = np.maximum(squares[at] - row_squares[rows], 0) + OWN_RUNS * of_others[at]
        foretold /= counts[at] - row_counts[rows] + OWN_RUNS
        power = _power(foretold, row_squares[rows] / row_counts[rows], row_counts[rows])
        return _relative(np.sqrt([own, by_level])) ** power

    def _seconds(self, runs: RunTable, limit_s: float) -> Floats:
        """What a run takes on each instance, with a little more since no run is free."""
        of_run = self._of_row[runs.rows]
        totals = np.bincount(of_run, np.clip(runs.cost, 0, limit_s))
        seconds = self._nearby(totals) / self._nearby(np.bincount(of_run))
        return seconds + seconds.mean() / 10 + 1e-9

    def _nearby(self, values: ArrayLike) -> Floats:
        sums = np.empty(len(self._order))
        sums[self._order] = _lower_sums(np.asarray(values, dtype=float)[self._order])
        return sums


def _relative(spreads: Floats) -> Floats:
    """As shares of the first row's usual one, where each counts by its size."""
    usual = spreads[0] @ spreads[0] / spreads[0].sum()
    return spreads / usual


def _power(foretold: Floats, found: Floats, weights: Floats) -> float:
    """From 0 if the foretold variances say nothing of those found, to 1 if they say much."""
    floor = LEAST_SPREAD**2 * np.average(found, weights=weights) + 1e-300
    x, y = (np.log(each + floor) for each in (foretold, found))
    x -= np.average(x, weights=weights)
    # Twice the slope, since noise in what was foretold flattens it.
    slope = (2 * (weights * x) @ y + FIRST_FAITH) / ((weights * x) @ x + FIRST_FAITH)
    return float(np.clip(slope, 0, 1))


def _lower_sums(values: Floats) -> Floats:
    """Sums over the next lower levels: the next higher one may be far harder."""
    places, reach = np.arange(len(values)), int(np.sqrt(len(values) / 2)) + 1
    return window_sums(values, places - reach, np.maximum(places, reach // 2) + 1)
