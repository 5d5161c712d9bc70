"""The model: score = the step's level + f(candidate) + noise, where f is the sum of

- an effect of each parameter alone (`features.py`), of which few are large (`sparsity.py`);
- the parameters' interactions (`interactions.py`);
- the candidate's *own* effect, which its parameters do not explain.

The size of each part, and each candidate's noise, are learned from the runs.
"""

import numpy as np

from tuner.methods.guided.estimates import Estimates
from tuner.methods.guided.features import Features
from tuner.methods.guided.interactions import Interactions
from tuner.methods.guided.regression import Evidence, Weights
from tuner.methods.guided.sparsity import Sites
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats, Ints
from tuner.stats.windows import window_sums

ANCHORS = 100  # a fit is cubic in these and the features
EXACT = 32  # of the anchors also have a weight for their own effect
DRAWS = 256
NEAR_TIE = 0.2  # of the usual variance of scores on a step
CROWD = 3  # times the usual runs of a step
FIRST_JOINT, FIRST_OWN, FIRST_NOISE = 0.1, 0.01, 0.6  # variances, until the runs have told
LISTED_OWN = 1.0  # a candidate that the user named may be unlike all its neighbours
# So may one that is far noisier than most: it wins and loses on other instances than they do.
ERRATIC, ERRATIC_OWN = 3, 0.1  # times the usual noise; and a share of what is beyond that
REACH = 0.15  # sets how far interactions reach: random points have a correlation of about 0.8
NOISE_RUNS = 15  # that it takes to half believe them: a steady candidate may just have been lucky


class Fit:
    """One turn of fitting, from the variances that the `last` turn has learned."""

    def __init__(
        self,
        features: Features,
        runs: RunTable,
        scores: Floats,
        last: Fit | None,
        listed: tuple[int, ...] = (),
    ) -> None:
        self.runs, self._features = runs, features
        candidates, ones = runs.column_candidates, np.ones(len(runs))
        self._telling = telling = _telling(runs, scores)
        counts = runs.column_sums(telling * runs.is_compared)
        self._sites: Sites = last._sites if last else Sites.first(features)
        self._joint: float = last._joint if last else FIRST_JOINT
        self._own: float = last._own if last else FIRST_OWN
        # A candidate's oddness is a factor on the variance of its own effect.
        noise, oddness = np.full(len(candidates), FIRST_NOISE), np.ones(len(candidates))
        expected = np.zeros(len(candidates))
        if last:
            noise = last.carry(last.noise, candidates, float(np.median(last.noise)))
            oddness = last.carry(last._oddness, candidates, 1.0)
            expected = last.carry(last.means, candidates, float(np.median(last.means)))

        main = features.of(candidates)
        seen = expected + runs.column_sums(runs.contrasts(scores, ones)) / runs.column_counts
        anchors = _anchors(main, counts, seen)
        exact, relevance = anchors[:EXACT], self._sites.relevance
        stretch = np.sqrt(REACH * relevance / (relevance @ features.variances + 1e-12))
        self._interactions = Interactions(main[anchors], stretch)
        joint, left_out = self._interactions.inputs(main)
        inputs = np.hstack([main, joint, np.arange(len(main))[:, None] == exact], dtype=float)
        own = self._own * oddness + self._joint * left_out
        own += LISTED_OWN * np.isin(candidates, listed)
        own += ERRATIC_OWN * np.maximum(noise - ERRATIC * np.median(noise), 0)
        remainders = own.copy()
        remainders[exact] = 0

        # A remainder is common to a candidate's runs, so it limits what they say about the rest.
        run_variances = noise + counts * remainders
        precisions = telling / run_variances[runs.columns]
        self._weights = self._fit_weights(Evidence(runs, inputs, scores, precisions), own[exact])
        means = inputs @ self._weights.means
        misses = runs.column_sums(
            telling * runs.contrasts(scores - means[runs.columns], precisions)
        )
        own_means = misses * remainders / run_variances
        self.means: Floats = means + own_means

        # As far as a candidate's mean rests on its own runs, it errs with those it was run beside.
        on_own = counts * remainders / run_variances
        self._usual = (runs.column_sums(precisions) @ inputs / precisions.sum()).astype(np.float32)
        self._inputs = inputs.astype(np.float32)
        self._inputs += on_own[:, None].astype(np.float32) * (self._usual - self._inputs)
        self._remainders = (1 - on_own) * remainders
        self.draw(DRAWS, np.random.default_rng(len(runs)))
        freedom, leverage = self._fit_noise(scores, noise)

        # MacKay's rule again, for the own effects: their squares, over how much of each is known.
        learned = on_own * np.clip(1 + on_own - leverage, 0, 1) * freedom / (counts + 1e-9)
        own_means[exact] = self._weights.means[-len(exact) :]
        learned[exact] = self._weights.learned[-len(exact) :]
        share = self._own * oddness / own  # the rest stands for interactions that are left out
        self._fit_own((share * own_means) ** 2, share * learned, oddness)

    def carry(self, values: Floats | Bools, candidates: Ints, fill: float) -> Floats:
        """Values of this fit's columns, for other candidates."""
        known = self.runs.column_candidates
        places = np.minimum(known.searchsorted(candidates), len(known) - 1)
        return np.where(known[places] == candidates, values[places], fill)

    def draw(self, count: int, rng: np.random.Generator) -> None:
        """Set the draws that all estimates share."""
        self._deviations = self._weights.deviations(count, rng)
        self.usual_deviations: Floats = self._usual @ self._deviations

    def tried(self, columns: Ints) -> Estimates:
        deviations = self._inputs[columns] @ self._deviations
        return Estimates(self.means[columns], deviations, self._remainders[columns])

    def untried(self, candidates: Ints, draws: int | None = None) -> Estimates:
        return self._estimates(self._features.of(candidates), draws)

    def at(self, points: Floats, draws: int | None = None) -> Estimates:
        return self._estimates(self._features.at(points), draws)

    def effects(self, widths: Floats) -> Floats:
        """Draws of the features' weights: a row for each width that stretches them."""
        count = len(self._features.owners)
        deviations = self._deviations[:count, : len(widths)]
        return (self._weights.means[:count, None] + widths * deviations).T.astype(np.float32)

    def _estimates(self, main: Floats, draws: int | None) -> Estimates:
        joint, left_out = self._interactions.inputs(main)
        inputs = np.hstack([main, joint])
        width = inputs.shape[1]
        return Estimates(
            inputs @ self._weights.means[:width].astype(np.float32),
            inputs @ self._deviations[:width, :draws],
            self._own + self._joint * left_out,
        )

    def _fit_weights(self, evidence: Evidence, own: Floats) -> Weights:
        """Also learns the sites, and by MacKay's rule the variance of the interactions."""
        count, size = len(self._features.owners), len(evidence.pull)
        joint = slice(count, size - len(own))
        for _ in range(2):
            sites = self._sites
            variances = [1 / sites.precisions, np.full(joint.stop - count, self._joint), own]
            pulls = np.append(sites.pulls, np.zeros(size - count))
            weights = Weights(evidence, np.concatenate(variances), pulls)
            means, learned = weights.means, weights.learned
            self._sites = sites.updated(self._features, means[:count], learned[:count])
            squares = float(means[joint] @ means[joint])
            self._joint = (squares + FIRST_JOINT) / (learned[joint].sum() + 1)
        return weights

    def _fit_noise(self, scores: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """Also gives each column's degrees of freedom, and how many of them its mean takes."""
        runs, weights = self.runs, 1 / noise[self.runs.columns]
        residuals = runs.contrasts(scores - self.means[runs.columns], weights)
        squares = runs.column_sums(self._telling * residuals**2)
        freedom = runs.column_sums(
            self._telling * (1 - weights / runs.row_sums(weights)[runs.rows])
        )
        variances = self.tried(np.arange(len(noise))).variances_from(self.usual_deviations)
        leverage = np.minimum(freedom / noise * variances, 1.0)
        self.noise: Floats = _noise(squares, np.maximum(freedom - leverage, 0), self.means)
        return freedom, leverage

    def _fit_own(self, squares: Floats, learned: Floats, oddness: Floats) -> None:
        """Own effects have heavy tails: an odd candidate does not make all others doubtful."""
        first = FIRST_OWN * min(1, 3 * np.median(self.noise))
        self._own = ((squares / oddness).sum() + 2 * first) / (learned.sum() + 2) + 1e-9
        self._oddness: Floats = (squares / self._own + 3) / (learned + 3)


def _telling(runs: RunTable, scores: Floats) -> Floats:
    """A weight for each run. A step on which all scores are alike is no proof that they are.

    And a step with far more runs than others is still only one instance.
    """
    sizes = np.bincount(runs.rows)
    squares = runs.row_sums(runs.contrasts(scores, np.ones(len(runs))) ** 2)
    variances = squares / np.maximum(sizes - 1, 1)
    if not (is_varied := variances > 0).any():
        return np.ones(len(runs))
    weights = np.clip(variances / (NEAR_TIE * np.median(variances[is_varied])), 0.02, 1)
    return (weights * np.minimum(CROWD * np.median(sizes[is_varied]) / sizes, 1))[runs.rows]


def _anchors(features: Floats, counts: Floats, scores: Floats) -> Ints:
    """The most-run and best columns, and as many others scattered by a hash of their features."""
    half = ANCHORS // 2
    scatter = (1e3 * features @ np.sqrt(np.arange(features.shape[1]) + np.pi)) % 1.0
    leading, others = np.split(np.lexsort((scatter, scores, -counts)), [half])
    return np.append(leading, others[np.argsort(scatter[others])[:half]])


def _noise(squares: Floats, freedom: Floats, means: Floats) -> Floats:
    """Each candidate's residual variance, shrunk to that of candidates about as good."""
    pooled = (squares.sum() + 1) / (freedom.sum() + 2)
    order = np.argsort(means)
    places = np.argsort(order)
    reach = places // 2 + 2  # the leaders are told apart most finely
    window = places - reach, places + reach + 1
    sums = window_sums(squares[order], *window), window_sums(freedom[order], *window)
    peers = _shrunk(*sums, pooled)
    return np.maximum(_shrunk(squares, freedom, peers), 1e-6)


def _shrunk(squares: Floats, freedom: Floats, prior: Floats | float) -> Floats:
    """By logarithms, since the hopeless may be a thousand times as erratic as the leaders."""
    own = (squares + prior) / (freedom + 1)
    return prior * (own / prior) ** (freedom / (freedom + NOISE_RUNS))
