"""What the model believes about some candidates' mean scores, and who may be best."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from tuner.stats.arrays import Floats, Ints

NO_CHANCE_SD = 4.0  # this far behind the leader, a candidate would win no draw


@dataclass(frozen=True)
class Estimates:
    """Lower is better. A draw is the mean, a column of `deviations`, and an independent rest.

    Estimates from the same fit share their columns, so they can be joined.
    """

    means: Floats
    deviations: Floats
    remainders: Floats  # the variances of the rest

    def __getitem__(self, which: Ints) -> Estimates:
        return Estimates(self.means[which], self.deviations[which], self.remainders[which])

    def plus(self, amounts: Floats) -> Estimates:
        return Estimates(self.means + amounts, self.deviations, self.remainders)

    def joined(self, other: Estimates) -> Estimates:
        return Estimates(
            np.concatenate([self.means, other.means]),
            np.concatenate([self.deviations, other.deviations]),
            np.concatenate([self.remainders, other.remainders]),
        )

    def variances_from(self, reference: Floats) -> Floats:
        """The variance of each less a quantity with the `reference` deviations."""
        apart = self.deviations - reference.astype(np.float32, copy=False)
        return np.einsum("ij,ij->i", apart, apart) / apart.shape[1] + self.remainders

    def gaps_in_sd(self, leader: int) -> Floats:
        """How many standard deviations each lies behind the leader."""
        variances = self.variances_from(self.deviations[leader]) + self.remainders[leader]
        return (self.means - self.means[leader]) / np.sqrt(variances + 1e-18)

    def chances(self, leader: int, width: float, rng: np.random.Generator) -> Floats:
        """Each one's chance of being best, if all uncertainty is stretched by `width`.

        Counting wins would give most of a thousand outsiders none. So each one's distance from the
        best of the others, over the draws, is taken to be normal.
        """
        gaps_in_sd = self.gaps_in_sd(leader) / width
        plausible = np.flatnonzero(gaps_in_sd < NO_CHANCE_SD)
        if len(plausible) > 1:
            few = self[plausible]
            draws = rng.standard_normal(few.deviations.shape, np.float32)
            draws *= np.sqrt(few.remainders, dtype=np.float32)[:, None]
            draws += few.deviations
            draws += ((few.means - self.means[leader]) / width).astype(np.float32)[:, None]
            winners = draws.argmin(axis=0), np.arange(draws.shape[1])
            draws -= draws[winners]
            draws[winners] = np.inf
            draws[winners] = -draws.min(axis=0)
            gaps_in_sd[plausible] = draws.mean(axis=1) / (draws.std(axis=1) + 1e-18)
        chances = np.exp(np.maximum(log_ndtr(-gaps_in_sd), -600))
        return chances / chances.sum()
