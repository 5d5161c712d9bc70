"""Tests and bounds on means, and corrections for making many tests."""

from math import log, sqrt

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from tuner.stats.arrays import Floats, Ints


def paired_t(sums: Floats, squares: Floats, n: int) -> Floats:
    """Two-sided p-values from the sums, and sums of squares, of n paired differences."""
    variation = np.maximum(n * squares - sums * sums, 0.0)
    # Differences that never vary are certain if they are not zero, and no evidence if they are.
    t = np.where(sums == 0, 0.0, np.inf)
    np.divide(np.abs(sums) * sqrt(n - 1), np.sqrt(variation), out=t, where=variation > 0)
    return 2 * stdtr(n - 1, -t)


def sign_test(wins: Ints, losses: Ints) -> Floats:
    """Two-sided p-values of so uneven a split between wins and losses."""
    return np.minimum(2 * bdtr(np.minimum(wins, losses), wins + losses, 0.5), 1.0)


def mean_margin(values: Floats, confidence: float) -> float:
    """Half the width of the t-interval around the mean; infinite for a single value."""
    n = len(values)
    if n < 2:
        return float("inf")
    return float(stdtrit(n - 1, (1 + confidence) / 2) * values.std(ddof=1) / sqrt(n))


def hoeffding_margin(cost_range: float, n: int, alpha: float) -> float:
    """Equation 2.25 of the thesis."""
    return cost_range * sqrt(log(2 / alpha) / (2 * n))


def bonferroni(p_values: Floats) -> Floats:
    return np.minimum(p_values * len(p_values), 1.0)


def holm(p_values: Floats) -> Floats:
    """The adjusted p-values, in the order given."""
    order = p_values.argsort()
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
