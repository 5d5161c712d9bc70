"""Constraints steer the search: the model that learns costs also learns each bounded measure."""

from dataclasses import replace

import numpy as np

from tuner.methods.guided.estimates import Estimates
from tuner.methods.guided.features import Features
from tuner.methods.guided.model import Fit
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints

PRICE = 10.0  # of breaking a bound by one spread of its measure, in spreads of the scores


class Bound:
    """`excesses` has, as each run's cost, how far it is on the wrong side of the bound."""

    def __init__(self, features: Features, excesses: RunTable, last: Bound | None) -> None:
        unit = np.median(np.abs(excesses.cost)) or np.abs(excesses.cost).max() or 1.0
        scores = np.arcsinh(excesses.cost / unit)  # far from the bound, the size matters little
        scores /= np.std(excesses.contrasts(scores, np.ones(len(scores)))) or 1.0
        self.fit: Fit = Fit(features, excesses, scores, last.fit if last else None)
        self._level = np.mean(scores - self.fit.means[excesses.columns])
        self._is_kept = excesses.column_sums(excesses.cost > 0) == 0

    def charged(self, estimates: Estimates, points: Floats, candidates: Ints | None) -> Estimates:
        """Each draw pays for its own excess. One that has always kept the bound pays none."""
        draws = estimates.deviations.shape[1]
        excess = self.fit.at(points, max(draws, 1))
        spread = excess.deviations - self.fit.usual_deviations[: max(draws, 1)]
        prices = PRICE * np.maximum((excess.means + self._level)[:, None] + spread, 0)
        if candidates is not None:
            prices[self.fit.carry(self._is_kept, candidates, 0) > 0] = 0
        means = prices.mean(axis=1)
        deviations = estimates.deviations + (prices - means[:, None])[:, :draws].astype(np.float32)
        return replace(estimates, means=estimates.means + means, deviations=deviations)
