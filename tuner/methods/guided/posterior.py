"""The Gaussian-process posterior of every candidate's mean score.

score = level of the step + f(candidate) + noise. f is exact at a few hundred *anchors*; any other
candidate is its projection on them plus an independent remainder. So time is linear in the runs.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from tuner.methods.guided.kernel import Kernel, inverse_root
from tuner.methods.guided.protocol import Estimates
from tuner.methods.guided.scores import Scores
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints

ROWS_AT_ONCE = 4096


class GaussianPosterior:
    """A `Posterior`. `noise`, the variance of one run, and `anchors` refer to the runs' columns."""

    def __init__(
        self, kernel: Kernel, runs: RunTable, scores: Scores, noise: Floats, anchors: Ints
    ) -> None:
        self.runs, self._kernel, self._embedding = runs, kernel, kernel.embedding
        places = self._embedding.of(runs.column_candidates)
        self._anchor_places = places[anchors]
        covariance = kernel.between(places, self._anchor_places)
        covariance[anchors, np.arange(len(anchors))] += kernel.own
        self._whiten = inverse_root(covariance[anchors]).T
        features, remainders = self._project(covariance)
        remainders[anchors] = 0.0

        # A remainder is common to a candidate's runs, so it limits what they say about the rest.
        run_variances = noise + runs.column_sums(scores.step_weights) * remainders
        weights = scores.step_weights / run_variances[runs.columns]
        self._spread = inverse_root(_precision(runs, features, weights)).T
        self._rough_spread = _rough(self._spread)
        pull = features.T @ runs.column_sums(weights * runs.contrasts(scores.values, weights))
        self._centre = self._spread @ (pull @ self._spread)

        means = features @ self._centre
        residuals = runs.contrasts(scores.values - means[runs.columns], weights)
        misses = runs.column_sums(scores.step_weights * residuals)
        kept = noise / run_variances
        self.tried = Estimates(
            means + misses * remainders / run_variances,
            _rough(kept[:, None] * features) @ self._rough_spread,
            kept * remainders,
        )

    def untried(self, candidates: Ints) -> Estimates:
        return self._estimates(self._embedding.of(candidates))

    def untried_means(self, candidates: Ints) -> Floats:
        return self._covariance(self._embedding.of(candidates)) @ (self._whiten @ self._centre)

    def at(self, points: Floats) -> Estimates:
        return self._estimates(self._embedding(points))

    def plausible_functions(
        self, widths: Floats, rng: np.random.Generator
    ) -> Callable[[Floats], Floats]:
        normals = widths * rng.standard_normal((len(self._centre), len(widths)))
        coefficients = self._whiten @ (self._centre[:, None] + self._spread @ normals)
        return lambda points: self._covariance(self._embedding(points)) @ coefficients

    def _estimates(self, places: Floats) -> Estimates:
        features, remainders = self._project(self._covariance(places))
        return Estimates(features @ self._centre, _rough(features) @ self._rough_spread, remainders)

    def _covariance(self, places: Floats) -> Floats:
        return self._kernel.between(_rough(places), self._anchor_places)

    def _project(self, covariance: Floats) -> tuple[Floats, Floats]:
        features = covariance @ self._whiten.astype(covariance.dtype, copy=False)
        explained = np.einsum("ij,ij->i", features, features)
        return features, np.maximum(self._kernel.shared + self._kernel.own - explained, 0.0)


def _rough(values: Floats) -> Floats:
    """Single precision doubles the speed, and is enough wherever nothing is inverted."""
    return values.astype(np.float32, copy=False)


def _precision(runs: RunTable, features: Floats, weights: Floats) -> Floats:
    """The posterior precision of the features' coefficients, with the steps' levels unknown."""
    weighted = np.sqrt(runs.column_sums(weights))[:, None] * features
    precision = weighted.T @ weighted
    shares = weights / np.sqrt(runs.row_sums(weights))[runs.rows]
    by_step = csr_array((shares, runs.columns, np.append(runs.row_starts, len(shares))))
    for start in range(0, len(runs.row_steps), ROWS_AT_ONCE):
        levels = by_step[start : start + ROWS_AT_ONCE] @ features
        precision -= levels.T @ levels
    precision[np.diag_indices_from(precision)] += 1.0 + 1e-12 * weights.sum()
    return precision
