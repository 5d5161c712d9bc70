"""The two parts of the guided race that can be replaced: its model and its proposals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Estimates:
    """A joint normal belief about the mean scores f of some candidates. Lower is better.

    f = means + loadings @ (standard normals) + an independent part with `remainders`.
    """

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
        apart = self.loadings - reference.astype(np.float32, copy=False)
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


class Posterior(Protocol):
    """What a model believes after seeing `runs`. All its estimates share their normals."""

    runs: RunTable
    tried: Estimates  # for each column of the runs

    def untried(self, candidates: Ints) -> Estimates: ...

    def untried_means(self, candidates: Ints) -> Floats:
        """Only the means, which may be much faster."""

    def at(self, points: Floats) -> Estimates:
        """For points of an open space that are no candidates yet."""

    def plausible_functions(
        self, widths: Floats, rng: np.random.Generator
    ) -> Callable[[Floats], Floats]:
        """Draws of f, each stretched by a width: from points to a column of values for each."""


class Surrogate(Protocol):
    """A model of how costs depend on parameters."""

    def fit(self, runs: RunTable) -> Posterior:
        """Depends on the runs alone, so that a resumed race comes to the same end."""

    def refit(self, runs: RunTable, last: Any) -> Posterior:
        """A quicker fit, which may start from the `last` posterior, or None."""


class Proposer(Protocol):
    """Suggests points of an open space. The race runs those that the model gives a chance."""

    def propose(self, posterior: Posterior | None, rng: np.random.Generator) -> Floats:
        """Legal points that were not run yet. There is no posterior before the first results."""
