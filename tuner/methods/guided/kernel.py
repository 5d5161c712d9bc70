"""How alike two candidates are expected to be, and learning that from the data.

A candidate is embedded so that each *aspect* of a parameter (its position, or which value it has)
puts a squared distance of at most about 1 between two candidates. Their prior covariance is
shared * exp(-sum of relevance * squared distance), and each has a variance of its `own` on top.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from tuner.methods.guided.settings import GuidedSettings
from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Floats, Ints

UNKNOWN_LEVEL = 10.0  # the variance of the level that all scores share: large beside theirs of 1


class Embedding:
    """Turns points of the unit cube into *places*, the coordinates that the kernel measures in."""

    def __init__(self, candidates: EncodedCandidates, settings: GuidedSettings) -> None:
        self._candidates, self.settings = candidates, settings
        counts = candidates.levels
        self._ordered = np.flatnonzero(candidates.ordered & (counts != 1) & (counts != 2))
        self._codes: list[Floats] = []
        shares = [1.0] * len(self._ordered)
        aspects = np.tile(np.arange(len(shares)), 2 * len(settings.frequencies)).tolist()
        for axis, levels in enumerate(counts):
            ordered = axis in self._ordered
            names = 1 if ordered and levels > settings.most_named_numbers else max(levels, 1)
            self._codes.append(_value_codes(names, settings.most_code_columns))
            aspects += [len(shares)] * self._codes[-1].shape[1]
            shares.append(settings.named_number_share if ordered else 1.0)
        self.aspects = np.array(aspects, dtype=np.int64)  # the aspect of each coordinate
        typical = settings.prior_total_relevance / max(len(counts), 1)
        self.prior_relevance = min(settings.prior_most_relevance, typical) * np.array(shares)
        self._listed: Floats | None = None
        if not candidates.is_open:
            places = self(candidates.points)
            varied = np.ptp(places, axis=0) > 0
            self._listed = np.ascontiguousarray(places[:, varied])
            self.aspects = self.aspects[varied]

    def of(self, candidates: Ints) -> Floats:
        if self._listed is None:
            return self(self._candidates.points[candidates])
        return self._listed[candidates]

    def __call__(self, points: Floats) -> Floats:
        positions, settings = points[:, self._ordered], self.settings
        amplitudes = np.sqrt(np.array(settings.frequency_shares) / 3)
        parts = [
            np.nan_to_num(amplitude * wave(frequency * positions))
            for frequency, amplitude in zip(settings.frequencies, amplitudes, strict=True)
            for wave in (np.cos, np.sin)
        ]
        levels = np.array([len(codes) - 1 for codes in self._codes])
        values = np.where(np.isnan(points), levels, np.minimum(points * levels, levels - 1))
        parts += [
            codes[value] for codes, value in zip(self._codes, values.T.astype(int), strict=True)
        ]
        return np.hstack(parts)


def _value_codes(levels: int, most_columns: int) -> Floats:
    """A row for each value and one for "inactive", a squared distance of 1 apart."""
    if levels < most_columns:
        return np.eye(levels + 1) / np.sqrt(2)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (levels + 1, most_columns))
    return signs / np.sqrt(2 * most_columns)


@dataclass(frozen=True)
class Kernel:
    """The two variances and the relevance of each aspect, as the module's formula has them."""

    embedding: Embedding
    shared: float
    own: float
    relevance: Floats

    @classmethod
    def prior(cls, embedding: Embedding) -> "Kernel":
        return cls(embedding, 1.0, embedding.settings.prior_own, embedding.prior_relevance)

    def between(self, left: Floats, right: Floats) -> Floats:
        """The shared covariance between two sets of embedded candidates."""
        weights = self.relevance[self.embedding.aspects].astype(left.dtype)
        right = right.astype(left.dtype, copy=False)
        exponent = left @ (2 * weights * right).T
        exponent -= (left**2 @ weights)[:, None]
        exponent -= right**2 @ weights - float(np.log(self.shared))
        return np.exp(exponent, out=exponent)

    def fitted(self, places: Floats, means: Floats, variances: Floats, effort: int) -> "Kernel":
        """Move towards the most probable kernel, given noisy means of embedded candidates."""
        centre, settings = Kernel.prior(self.embedding)._logs(), self.embedding.settings

        def loss(logs: Floats) -> tuple[float, Floats]:
            misfit, gradient = self._with_logs(logs)._misfit(places, means, variances)
            surprise, slope = _surprise(logs - centre, settings.prior_log_sd)
            return misfit + surprise, gradient + slope

        bounds = centre[:, None] + settings.log_bounds
        options = {"maxfun": effort, "maxiter": effort, "ftol": 1e-4}
        found = minimize(
            loss, self._logs(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return self._with_logs(found.x)

    def _logs(self) -> Floats:
        return np.log(np.concatenate([[self.shared, self.own], self.relevance]))

    def _with_logs(self, logs: Floats) -> "Kernel":
        values = np.exp(logs)
        return Kernel(self.embedding, values[0], values[1], values[2:])

    def _misfit(self, places: Floats, means: Floats, variances: Floats) -> tuple[float, Floats]:
        """The negative log marginal likelihood, and its gradient in `_logs`."""
        shared = self.between(places, places)
        covariance = shared + UNKNOWN_LEVEL
        covariance[np.diag_indices_from(covariance)] += self.own + variances
        root = inverse_root(covariance)
        inverse = root.T @ root
        pull = inverse @ means
        slope = (inverse - np.outer(pull, pull)) / 2
        own_gradient = self.own * np.trace(slope)
        slope *= shared
        totals = slope.sum(axis=1)
        by_coordinate = 2 * (np.einsum("ij,ij->j", places, slope @ places) - totals @ places**2)
        by_aspect = np.bincount(self.embedding.aspects, by_coordinate, len(self.relevance))
        gradient = np.concatenate([[totals.sum(), own_gradient], self.relevance * by_aspect])
        return means @ pull / 2 - np.log(np.diag(root)).sum(), gradient


def _surprise(shifts: Floats, log_sd: float) -> tuple[float, Floats]:
    """The negative log prior of a kernel's logs, less their centre, and its gradient.

    Relevances scatter around a common level, with heavy tails: often only a few parameters matter.
    """
    sizes = shifts[:2] / log_sd
    level = shifts[2:].sum() / (len(shifts[2:]) + 1)
    apart = shifts[2:] - level
    surprise = sizes @ sizes / 2 + np.log(np.cosh(apart)).sum() + level**2 / 2
    pulls = np.tanh(apart)
    pulls += (level - pulls.sum()) / (len(apart) + 1)
    return surprise, np.concatenate([sizes / log_sd, pulls])


def inverse_root(matrix: Floats) -> Floats:
    """The inverse of the lower Cholesky factor, since products are faster than solves."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("a covariance of the guided race is not positive definite")
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
