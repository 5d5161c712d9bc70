"""The prior of the parameters' effects: few parameters matter, and few of their values.

A parameter has one of several *sizes*, and each of its features a factor on that. Leaving its
default does, on average, *harm* in proportion to its size. The runs tell how common each size is,
and how large the harm: so the search stays near the defaults only where they have proved good.

Expectation propagation replaces this mixture by a normal *site* for each feature, which gives the
feature's weight the same posterior mean and variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from tuner.methods.guided.features import Features
from tuner.stats.arrays import Floats

SIZES = 4.0 ** np.arange(-6, 2)  # variances, where that of the scores is 1
FACTORS, FACTOR_ODDS = np.array([1 / 3, 1, 6]), np.array([0.5, 0.4, 0.1])
# First guesses, each with the weight of so many parameters. The sizes of all add up to the first.
FIRST_TOTAL, FIRST_HARM, GUESS_WEIGHT = 4.0, 0.25, 5
STEP = 0.6  # all sites move at once, so full steps would overshoot


@dataclass(frozen=True)
class Sites:
    precisions: Floats
    pulls: Floats  # the mean times the precision
    relevance: Floats  # of each feature, for the interactions
    frequencies: Floats  # of the sizes
    harm: float

    @classmethod
    def first(cls, features: Features) -> Sites:
        frequencies = _first_frequencies(features)
        variances = features.shares * (frequencies @ SIZES)
        means = features.is_change * FIRST_HARM * (frequencies @ np.sqrt(SIZES))
        return cls(1 / variances, means / variances, variances, frequencies, FIRST_HARM)

    def updated(self, features: Features, means: Floats, learned: Floats) -> Sites:
        """From the weights' posterior means, and the share of their sites' variance removed."""
        # What the runs and all other sites say about each weight, as a precision and a pull.
        posterior = self.precisions / np.maximum(1 - learned, 1e-12)
        known, pull = posterior * learned, posterior * means - self.pulls

        # The arrays below have an entry for each feature, size and factor.
        k, p = known[:, None, None], pull[:, None, None]
        priors = features.shares[:, None, None] * SIZES[:, None] * FACTORS
        harm_units = features.is_change[:, None, None] * np.sqrt(SIZES[:, None] * FACTORS)
        centres, kept = self.harm * harm_units, 1 / (1 + priors * k)
        fits = np.log(kept) + kept * (priors * p**2 + 2 * centres * p - centres**2 * k)
        fits = fits / 2 + np.log(FACTOR_ODDS)
        by_size = features.by_parameter(logsumexp(fits, axis=2).T).T
        sizes = softmax(by_size + np.log(self.frequencies), axis=1)
        chances = sizes[features.owners, :, None] * softmax(fits, axis=2)
        shifted = (centres + priors * p) * kept
        mean = (chances * shifted).sum(axis=(1, 2))
        spread = (chances * (priors * kept + (shifted - mean[:, None, None]) ** 2)).sum(axis=(1, 2))

        precisions = np.maximum(1 / spread - known, 1 / (SIZES[-1] * features.shares))
        pulls = mean * (known + precisions) - pull
        counts = sizes.sum(axis=0) + GUESS_WEIGHT * _first_frequencies(features)
        shown = chances * kept * harm_units
        harm = (shown * p).sum() + GUESS_WEIGHT * FIRST_HARM
        harm /= (shown * harm_units * k).sum() + GUESS_WEIGHT
        # A power below 1, or one dominant parameter would leave the others no interactions.
        relevance = features.shares * (sizes @ np.sqrt(SIZES))[features.owners] ** 1.5
        return Sites(
            self.precisions + STEP * (precisions - self.precisions),
            self.pulls + STEP * (pulls - self.pulls),
            relevance,
            counts / counts.sum(),
            self.harm + STEP * (harm - self.harm),
        )


def _first_frequencies(features: Features) -> Floats:
    """Log-normal, and wide."""
    typical = FIRST_TOTAL / max(len(features.axes.levels), 1)
    return softmax(-(np.log(SIZES / typical) ** 2) / 8)
