"""Rank tests: Friedman with Conover's post-test, and Wilcoxon's signed ranks."""

from functools import cache
from math import sqrt

import numpy as np
from scipy.special import chdtrc, ndtr, stdtrit

from tuner.stats.arrays import Floats

EXACT_WILCOXON_BELOW = 50  # pairs; the same switch as in R


def rank_rows(costs: Floats) -> Floats:
    """Ranks within each row, 1 for the lowest cost. Equal costs share their average rank."""
    rows, width = costs.shape
    order = (costs.argsort(axis=1) + np.arange(0, rows * width, width)[:, None]).ravel()
    ordered = costs.ravel()[order]
    is_edge = np.ones(ordered.size + 1, dtype=bool)
    is_edge[1:-1] = ordered[1:] != ordered[:-1]
    is_edge[::width] = True
    edges = is_edge.nonzero()[0]
    sizes = edges[1:] - edges[:-1]
    ranks = np.empty(ordered.size)
    ranks[order] = (edges[:-1] % width + (sizes + 1) / 2).repeat(sizes)
    return ranks.reshape(costs.shape)


def friedman(rank_sums: Floats, squared_ranks: float, rows: int) -> tuple[float, float]:
    """Friedman's statistic, corrected for ties, and its p-value."""
    k = len(rank_sums)
    variation = squared_ranks - rows * k * (k + 1) ** 2 / 4
    if variation <= 0:  # every row is a complete tie
        return 0.0, 1.0
    centred = rank_sums - rows * (k + 1) / 2
    statistic = (k - 1) * float(centred @ centred) / variation
    return statistic, float(chdtrc(k - 1, statistic))


def conover_difference(rank_sums: Floats, squared_ranks: float, rows: int, alpha: float) -> float:
    """Two rank sums differ significantly if they are further apart than this."""
    freedom = (rows - 1) * (len(rank_sums) - 1)
    residual = max(rows * squared_ranks - float(rank_sums @ rank_sums), 0.0)
    return float(stdtrit(freedom, 1 - alpha / 2)) * sqrt(2 * residual / freedom)


def wilcoxon(differences: Floats) -> float:
    """Two-sided p-value of the signed-rank test. Zeros are left out."""
    nonzero = differences[differences != 0]
    n = len(nonzero)
    if n == 0:
        return 1.0
    ranks = rank_rows(np.abs(nonzero)[None])[0]
    total, squares = n * (n + 1) / 2, float(ranks @ ranks)
    positive = float(ranks[nonzero > 0].sum())
    no_ties = squares == n * (n + 1) * (2 * n + 1) / 6
    if n < EXACT_WILCOXON_BELOW and n == len(differences) and no_ties:
        return min(1.0, 2 * float(_signed_rank_cdf(n)[int(min(positive, total - positive))]))
    distance = max(abs(positive - total / 2) - 0.5, 0.0)  # with the continuity correction
    return float(2 * ndtr(-distance / sqrt(squares / 4)))


def signed_rank_sum(differences: Floats) -> float:
    """Negative when the differences lean below zero, in the sense of `wilcoxon`."""
    nonzero = differences[differences != 0]
    return float(rank_rows(np.abs(nonzero)[None])[0] @ np.sign(nonzero))


@cache
def _signed_rank_cdf(n: int) -> Floats:
    chances = np.zeros(n * (n + 1) // 2 + 1)
    chances[0] = 0.5**n
    for rank in range(1, n + 1):
        chances[rank:] = chances[rank:] + chances[:-rank]
    return chances.cumsum()
