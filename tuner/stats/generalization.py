"""Wah et al., "Statistical Generalization" (1995). Equation numbers are the paper's."""

from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr
lazy from scipy.stats import ks_2samp  # slow to import

from tuner.stats.arrays import Floats

FEWEST_FOR_PRIOR = 3
FEWEST_FOR_NORMALITY = 5
SIGNIFICANCE = 0.01  # of the distribution checks, as in the paper's Table 2
_SIMULATED_SAMPLES = 5000


class Prior(NamedTuple):
    mean: float
    deviation: float


def difference_scale(costs: Floats) -> float | None:
    """None if all costs have one sign, so that ratios make sense; else their typical size."""
    finite = costs[np.isfinite(costs)]
    if (finite > 0).all() or (finite < 0).all():
        return None
    return float(np.abs(finite).mean()) or 1.0


def symmetric_improvement(costs: Floats, baseline: Floats, scale: float | None = None) -> Floats:
    """Equation 1: twice as good is +1, and twice as bad is -1.

    With a `scale` it is the difference in that unit. A failure (+inf) against a success counts as
    the largest gain or loss seen, and at least 1.
    """
    failed, baseline_failed = np.isinf(costs), np.isinf(baseline)
    both_ran = ~failed & ~baseline_failed
    ours, theirs = costs[both_ran], baseline[both_ran]
    gains = (theirs - ours) / (scale or np.minimum(np.abs(ours), np.abs(theirs)))
    improvements = (baseline_failed * 1.0 - failed) * np.abs(gains).max(initial=1.0)
    improvements[both_ran] = gains
    return improvements


def win_by_interval(improvements: Floats) -> float | None:
    """Equation 7: the probability that the true mean improvement is above zero."""
    if len(improvements) < 2:
        return None
    mean, variance = _mean_and_its_variance(improvements)
    if not variance:
        return _sure_win(mean)
    return float(stdtr(len(improvements) - 1, mean / sqrt(variance)))


def likeliest_mean(improvements: Floats, prior: Prior) -> float:
    """Equation 9."""
    mean, variance = _mean_and_its_variance(improvements)
    return (mean * prior.deviation**2 + prior.mean * variance) / (prior.deviation**2 + variance)


def win_by_bayes(improvements: Floats, prior: Prior) -> float:
    """Equation 10: the posterior is normal around the mean of equation 9."""
    mean, variance = _mean_and_its_variance(improvements)
    if not variance:
        return _sure_win(mean)
    precision = 1 / variance + 1 / prior.deviation**2
    return float(ndtr(likeliest_mean(improvements, prior) * sqrt(precision)))


def estimate_prior(candidate_means: Floats) -> Prior | None:
    """Equation 5, from the mean improvements of the candidates."""
    if len(candidate_means) < FEWEST_FOR_PRIOR or np.ptp(candidate_means) == 0:
        return None
    return Prior(float(candidate_means.mean()), float(candidate_means.std(ddof=1)))


def lilliefors(values: Floats) -> tuple[float, float] | None:
    """The Kolmogorov-Smirnov distance to the fitted normal distribution, and its p-value."""
    n = len(values)
    if n < FEWEST_FOR_NORMALITY or values.std() <= 1e-12 * abs(values.mean()):
        return None
    distance = float(_distances(values[None])[0])
    simulated_n = min(n, 200)  # beyond this, Stephens' scaling makes the distribution the same
    as_far = _null_distances(simulated_n) * _stephens(simulated_n) >= distance * _stephens(n)
    return distance, (int(as_far.sum()) + 1) / (_SIMULATED_SAMPLES + 1)


def can_merge(a: Floats, b: Floats) -> bool:
    """Section 2.1: pooled, they still look normal. Nor may a two-sample test tell them apart."""
    pooled = lilliefors(np.concatenate([a, b]))
    if min(len(a), len(b)) < FEWEST_FOR_NORMALITY or (pooled and pooled[1] < SIGNIFICANCE):
        return False
    return bool(ks_2samp(a, b, method="asymp").pvalue >= SIGNIFICANCE)


def _mean_and_its_variance(values: Floats) -> tuple[float, float]:
    return float(values.mean()), float(values.var(ddof=1)) / len(values)


def _sure_win(mean: float) -> float:
    return 0.5 if mean == 0 else float(mean > 0)


def _distances(samples: Floats) -> Floats:
    n = samples.shape[1]
    centred = np.sort(samples, axis=1) - samples.mean(axis=1, keepdims=True)
    fitted = ndtr(centred / samples.std(axis=1, ddof=1, keepdims=True))
    return np.abs(fitted - (np.arange(n) + 0.5) / n).max(axis=1) + 0.5 / n


@cache
def _null_distances(n: int) -> Floats:
    return _distances(np.random.default_rng(0).standard_normal((_SIMULATED_SAMPLES, n)))


def _stephens(n: int) -> float:
    return sqrt(n) - 0.01 + 0.85 / sqrt(n)
