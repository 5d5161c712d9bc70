"""What the runs so far say about any candidate: its score, its bounds, and its changes' toll."""

from dataclasses import replace

import numpy as np

from tuner.methods.guided.bounds import Bound
from tuner.methods.guided.estimates import Estimates
from tuner.methods.guided.features import Features
from tuner.methods.guided.model import Fit
from tuner.methods.guided.risks import fit_risks
from tuner.methods.guided.scores import score_runs
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints

MOST_MODELLED = 5000  # candidates of an open space, which bounds time and memory
FINAL_TURNS, FINAL_DRAWS = 5, 512
TOLL = 0.01  # of the whole gain and the noise


class Belief:
    """It starts from the `last` one, if any. A change from the defaults must gain the `toll`."""

    def __init__(
        self, setup: Setup, features: Features, runs: RunTable, last: Belief | None
    ) -> None:
        self._features, self._everyone = features, setup.candidates
        is_open = setup.candidates.is_open
        self.runs = runs = _most_telling(runs, setup.baseline) if is_open else runs
        candidates = runs.column_candidates
        goodness = np.ones(len(candidates))
        if last:
            goodness = last.fit.carry(last.goodness, candidates, 0.5)
        scores = score_runs(runs, setup, goodness)
        self.spreads, self._doubts = scores.spreads, scores.doubts
        listed = setup.listed if is_open else ()
        self.fit: Fit = Fit(features, runs, scores.values, last.fit if last else None, listed)
        self._bounds: dict[int, Bound] = {
            number: Bound(features, excesses, last._bounds.get(number) if last else None)
            for number, excesses in enumerate(setup.excesses())
            if len(excesses)
        }
        means = self.fit.means
        gaps = means - means.min()
        noise_sd = np.sqrt(np.average(self.fit.noise, weights=runs.column_counts))
        # From 1 for the best to nearly 0 for the hopeless.
        self.goodness: Floats = np.exp(-gaps / max(noise_sd, np.quantile(gaps, 0.25))) + 1e-3
        points = setup.candidates.points[candidates]
        self._risks = fit_risks(features.axes, points, scores, self.fit, self.goodness)
        self.toll = 0.0
        if is_open and features.axes.has_default.any():
            gain = max(float(self.fit.at(features.axes.origin[None], 0).means[0]) - means.min(), 0)
            self.toll = TOLL * (gain + 2 * noise_sd)

    @classmethod
    def afresh(cls, setup: Setup, features: Features, runs: RunTable) -> Belief:
        """It depends on the runs alone, so that a resumed race comes to the same end."""
        belief = cls(setup, features, runs, None)
        for _ in range(FINAL_TURNS):
            belief = cls(setup, features, runs, belief)
        for fit in (belief.fit, *(bound.fit for bound in belief._bounds.values())):
            fit.draw(FINAL_DRAWS, np.random.default_rng(setup.seed))
        return belief

    def tried(self) -> Estimates:
        """For each column of the runs."""
        candidates = self.runs.column_candidates
        estimates = self.fit.tried(np.arange(len(candidates)))
        estimates = replace(estimates, remainders=estimates.remainders + self._doubts)
        return self._charged(estimates, self._everyone.points[candidates], candidates)

    def untried(self, candidates: Ints, draws: int | None = None) -> Estimates:
        return self._charged(self.fit.untried(candidates, draws), self._everyone.points[candidates])

    def at(self, points: Floats, draws: int | None = None) -> Estimates:
        return self._charged(self.fit.at(points, draws), points)

    def tolls(self, points: Floats) -> Floats:
        return self.toll * self._features.axes.changes(points).astype(float)

    def _charged(
        self, estimates: Estimates, points: Floats, tried: Ints | None = None
    ) -> Estimates:
        if self._risks:
            estimates = self._risks.charged(estimates, points)
        for bound in self._bounds.values():
            estimates = bound.charged(estimates, points, tried)
        return estimates


def _most_telling(runs: RunTable, baseline: int | None) -> RunTable:
    """The runs of the baseline, and of the candidates that most often did best on a step."""
    if len(runs.column_candidates) <= MOST_MODELLED:
        return runs
    sizes = np.bincount(runs.rows)[runs.rows]
    places = np.empty(len(runs))
    places[np.lexsort((runs.cost, runs.rows))] = np.arange(len(runs))
    merits = runs.column_sums(1 - (places - runs.row_starts[runs.rows]) / sizes)
    merits[runs.column_candidates == baseline] = np.inf
    return runs[(merits >= np.sort(merits)[-MOST_MODELLED])[runs.columns]]
