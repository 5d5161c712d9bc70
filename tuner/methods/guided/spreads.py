"""How much each instance decides the mean: as much as good candidates' costs differ on it."""

import numpy as np
from numpy.typing import ArrayLike

from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats, Ints

LEAST_SPREAD = 0.05  # so that no instance is left out for good
# One who opens the blocks with its bad luck looks worse than it is. That bias would not shrink with
# more runs, so once a candidate has so many, every new instance counts as a usual one.
TRIAL_RUNS = 40
OWN_RUNS = 4  # good ones, after which an instance's own spread counts half


class Spreads:
    """Each instance's standard deviation, shrunk to that of instances with a similar level of cost.

    Spreads are relative: 1 is that of the instances that make up most of all differences. Under a
    budget of time they are those of a second's worth of runs. `weights` say for each run how good
    its candidate is.
    """

    def __init__(self, runs: RunTable, costs: Floats, weights: Floats, setup: Setup) -> None:
        self.steps, instances = runs.row_steps, setup.instances
        named = [*map(instances.of_step, self.steps.tolist())] if instances else self.steps
        seen, self._of_row = np.unique(named, return_inverse=True)
        self._shares = instances.shares[seen] if instances else np.ones(len(seen))
        of_run = self._of_row[runs.rows]
        self._unit = np.abs(costs).max() or 1.0
        costs = costs / self._unit
        levels = np.full(len(seen), np.inf)  # the lowest cost, since a crash says nothing of it
        np.minimum.at(levels, of_run, np.where(runs.capped, 1, costs))
        self._order = np.lexsort((seen, levels))

        # A run is compared with the others on its step, so one alone says nothing.
        counts = np.bincount(of_run, weights * (1 - weights / runs.row_sums(weights)[runs.rows]))
        squares = np.bincount(of_run, weights * runs.contrasts(costs, weights) ** 2)
        trust, trusted = counts / (counts + OWN_RUNS), squares / (counts + OWN_RUNS)
        compared = self._order[counts[self._order] > 1e-9]
        similar = np.ones(len(seen))
        if len(compared):
            pooled = _lower_sums(trusted, compared) / _lower_sums(trust, compared)
            similar = np.interp(levels, levels[compared], pooled)
            similar[compared] = pooled
        variances = np.array([trusted + (1 - trust) * similar, similar])
        if setup.cap_limit_s and not setup.runs:
            totals = np.bincount(of_run, np.clip(runs.cost, 0, setup.cap_limit_s))
            seconds = self._nearby(totals) / self._nearby(np.bincount(of_run))
            variances /= seconds + seconds.mean() / 10 + 1e-9  # no run is free
        spreads = np.sqrt(variances)
        usual = spreads[0] @ spreads[0] / (spreads[0].sum() or 1.0)
        own, similar = spreads / usual + LEAST_SPREAD if usual else np.ones(spreads.shape)
        known = compared if len(compared) else self._order
        if runs.column_sums(runs.is_compared).max() >= TRIAL_RUNS:
            similar = np.ones(len(similar))
        self._levels, self._similar = levels[known], similar[known]
        self._known = dict(zip(seen.tolist(), own.tolist(), strict=True))
        self.of_rows: Floats = own[self._of_row]
        self.least = float(similar.min())

    def of_instance(self, instance: int) -> float | None:
        """None for one that has no run yet."""
        return self._known.get(instance)

    def at_level(self, cost: float) -> float:
        """What to expect of an instance on which a good candidate has this cost."""
        return float(np.interp(cost / self._unit, self._levels, self._similar))

    def shares_of_mean(self, is_used: Bools) -> Floats:
        """A weight for each row, with which the used ones stand for all instances."""
        visits = np.bincount(self._of_row, is_used)
        covered = (self._nearby(visits > 0) + 1) / (self._nearby(np.ones(len(visits))) + 1)
        return (self._shares / covered / np.maximum(visits, 1))[self._of_row]

    def _nearby(self, values: ArrayLike) -> Floats:
        sums = np.empty(len(self._order))
        sums[self._order] = _lower_sums(np.asarray(values, dtype=float), self._order)
        return sums


def _lower_sums(values: Floats, order: Ints) -> Floats:
    """In this order, sums over the next lower levels: the next higher one may be far harder."""
    places, reach = np.arange(len(order)), int(np.sqrt(len(order) / 2)) + 1
    ends = np.maximum(places, reach // 2) + 1
    return window_sums(values[order], np.maximum(places - reach, 0), ends)


def window_sums(values: Floats, starts: Ints, ends: Ints) -> Floats:
    totals = np.append(0.0, np.cumsum(values))
    return totals[np.minimum(ends, len(values))] - totals[starts]
