"""The Gaussian-process posterior of every candidate's mean score.

score = level of the step + f(candidate) + noise. f is exact at a few hundred *anchors*; any other
candidate is its projection on them plus an independent remainder. So time is linear in the runs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tuner.methods.guided.kernel import Kernel, inverse_root
from tuner.methods.guided.runs import Runs
from tuner.methods.guided.scores import Scores
from tuner.stats.arrays import Floats, Ints

ROWS_AT_ONCE = 4096
WIDEST_DRAW = 2.0


@dataclass(frozen=True)
class Estimates:
    """f = means + loadings @ (standard normals) + an independent part with `remainders`."""

    means: Floats
    loadings: Floats
    remainders: Floats  # variances

    def __getitem__(self, which: Ints) -> "Estimates":
        return Estimates(self.means[which], self.loadings[which], self.remainders[which])

    def joined(self, other: "Estimates") -> "Estimates":
        return Estimates(
            np.concatenate([self.means, other.means]),
            np.concatenate([self.loadings, other.loadings]),
            np.concatenate([self.remainders, other.remainders]),
        )

    def variances_from(self, reference: Floats) -> Floats:
        """The variance of each f less a quantity with the `reference` loadings."""
        apart = self.loadings - _rough(reference)
        return np.einsum("ij,ij->i", apart, apart) + self.remainders

    def gaps_in_sd(self, leader: int) -> Floats:
        """How many standard deviations each lies behind the leader."""
        variances = self.variances_from(self.loadings[leader]) + self.remainders[leader]
        return (self.means - self.means[leader]) / np.sqrt(variances + 1e-18)

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Joint deviations from the means, a row for each draw, in opposite pairs."""
        normals = rng.standard_normal((count // 2, self.loadings.shape[1]), np.float32)
        half = normals @ self.loadings.T
        half += np.sqrt(self.remainders) * rng.standard_normal(half.shape, np.float32)
        return np.concatenate([half, -half])


class Posterior:
    """`places` (embedded points), `noise` (a run's variance) and `tried` follow the columns."""

    def __init__(
        self,
        kernel: Kernel,
        runs: Runs,
        scores: Scores,
        places: Floats,
        noise: Floats,
        anchors: Ints,
    ) -> None:
        self._kernel = kernel
        self._anchor_places = places[anchors]
        covariance = kernel.between(places, self._anchor_places)
        covariance[anchors, np.arange(len(anchors))] += kernel.own
        self._whiten = inverse_root(covariance[anchors]).T
        features, remainders = self._project(covariance)
        remainders[anchors] = 0.0

        # A remainder is common to a candidate's runs, so it limits what they say about the rest.
        run_variances = noise + runs.column_sums(scores.says) * remainders
        weights = scores.says / run_variances[runs.columns]
        self._spread = inverse_root(_precision(runs, features, weights)).T
        self._rough_spread = _rough(self._spread)
        pull = features.T @ runs.column_sums(weights * runs.contrasts(scores.values, weights))
        self._centre = self._spread @ (pull @ self._spread)

        means = features @ self._centre
        residuals = runs.contrasts(scores.values - means[runs.columns], weights)
        misses = runs.column_sums(scores.says * residuals)
        kept = noise / run_variances
        self.tried = Estimates(
            means + misses * remainders / run_variances,
            _rough(kept[:, None] * features) @ self._rough_spread,
            kept * remainders,
        )

    def untried(self, places: Floats) -> Estimates:
        features, remainders = self._project(self._covariance(places))
        return Estimates(features @ self._centre, _rough(features) @ self._rough_spread, remainders)

    def untried_means(self, places: Floats) -> Floats:
        """Only the means, which is several times faster."""
        return self._covariance(places) @ (self._whiten @ self._centre)

    def plausible_functions(
        self, count: int, rng: np.random.Generator
    ) -> Callable[[Floats], Floats]:
        """Draws of f, as one function from places to a column of values for each draw."""
        widths = np.linspace(0, WIDEST_DRAW, count)
        normals = widths * rng.standard_normal((len(self._centre), count))
        coefficients = self._whiten @ (self._centre[:, None] + self._spread @ normals)
        return lambda places: self._covariance(places) @ coefficients

    def _covariance(self, places: Floats) -> Floats:
        return self._kernel.between(_rough(places), self._anchor_places)

    def _project(self, covariance: Floats) -> tuple[Floats, Floats]:
        features = covariance @ self._whiten.astype(covariance.dtype, copy=False)
        explained = np.einsum("ij,ij->i", features, features)
        return features, np.maximum(self._kernel.shared + self._kernel.own - explained, 0.0)


def _rough(values: Floats) -> Floats:
    """Single precision doubles the speed, and is enough wherever nothing is inverted."""
    return values.astype(np.float32, copy=False)


def _precision(runs: Runs, features: Floats, weights: Floats) -> Floats:
    """The posterior precision of the features' coefficients, with the steps' levels unknown."""
    weighted = np.sqrt(runs.column_sums(weights))[:, None] * features
    precision = weighted.T @ weighted
    shares = weights / np.sqrt(runs.row_sums(weights))[runs.rows]
    by_step = csr_array((shares, runs.columns, np.append(runs.row_starts, len(shares))))
    for start in range(0, len(runs.steps), ROWS_AT_ONCE):
        levels = by_step[start : start + ROWS_AT_ONCE] @ features
        precision -= levels.T @ levels
    precision[np.diag_indices_from(precision)] += 1.0 + 1e-12 * weights.sum()
    return precision
