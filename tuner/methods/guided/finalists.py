"""A check of the damped scores on the most-run candidates, whose plain costs say something."""

import numpy as np

from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats

FINALISTS = 8
FEWEST_RUNS = 8  # of the most-run candidate, for there to be any
FAIR_RUNS = 20  # with these, or a third of the most, a finalist may lead on plain costs


def finalists_runs(runs: RunTable) -> Bools:
    """The runs in which finalists met each other."""
    counts = runs.compared_counts
    is_finalist = (counts >= np.sort(counts)[-FINALISTS:][0]) & (counts.max() >= FEWEST_RUNS)
    is_theirs = is_finalist[runs.columns]
    return is_theirs & (np.bincount(runs.rows, is_theirs) > 1)[runs.rows]


def towards_plain(
    runs: RunTable, damped: Floats, plain: Floats, is_finalist: Bools
) -> tuple[Floats, Floats, float]:
    """The blended scores, each column's variance of what they still hide, and the plain share.

    If damped and plain scores have different leaders, the damping hides a difference between these
    two. The share is the part of it that is beyond chance, as James and Stein estimate it.
    """
    counts, weights = runs.column_sums(is_finalist), np.where(is_finalist, 1.0, 1e-12)

    def means(values: Floats) -> Floats:
        return runs.column_sums(is_finalist * values) / np.maximum(counts, 1)

    damped_apart, plain_apart = (is_finalist * runs.contrasts(x, weights) for x in (damped, plain))
    if (together := damped_apart @ plain_apart) <= 0:
        return damped, np.zeros(len(counts)), 0.0
    unit = damped_apart @ damped_apart / together  # of plain scores, in damped ones
    hidden = unit * plain_apart - damped_apart
    hidden_means = means(hidden)
    variances = means((hidden - hidden_means[runs.columns]) ** 2) / np.maximum(counts - 1, 1)

    may_lead = np.flatnonzero(counts >= min(counts.max() / 3, FAIR_RUNS))
    first, rival = (may_lead[means(x)[may_lead].argmin()] for x in (damped_apart, plain_apart))
    observed = (hidden_means[first] - hidden_means[rival]) ** 2
    chance = 2 * (variances[first] + variances[rival])  # twice, as they are measured by each other
    share = float(1 - chance / observed) if observed > chance else 0.0
    doubts = np.minimum(variances, hidden_means**2) * counts / (counts + FEWEST_RUNS)
    return damped + share * (unit * plain - damped), (1 - share) ** 2 * doubts, share
