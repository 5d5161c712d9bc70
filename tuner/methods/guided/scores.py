"""From raw costs to the scores that the model learns from.

The mean cost decides, but the plain mean is a poor estimate of it: a few disasters drown out the
rest, and effects multiply. So costs are damped. If the finalists' runs show that this puts the
wrong one first, or are many, the scores move back to plain costs.
"""

from dataclasses import dataclass

import numpy as np

from tuner.methods.guided.capping import complete_capped
from tuner.methods.guided.spreads import Spreads
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats
from tuner.stats.failures import score_failures

FINALISTS = 8  # the most-run candidates, whose order the scores must get right
# In usual losses: where a loss is wild, and what a crash costs among plain costs. That is little
# against one unlucky crash, but frequent ones do not pay.
WILD = 10
FAIR_RUNS = 20  # with which any finalist may lead on plain costs
PLAIN_RUNS = 80, 300  # of a finalist: between these, the plain mean comes to speak for itself


@dataclass(frozen=True)
class Scores:
    values: Floats  # for each run, with unit spread; only differences within a step count
    doubts: Floats  # for each column, the variance of what its scores may hide
    spreads: Spreads
    unit: float  # of the values, in damped losses
    disasters: Floats  # for each run, a wild loss or a crash without its damping; else 0


def score_runs(runs: RunTable, setup: Setup, goodness: Floats) -> Scores:
    """`goodness` weighs each column, from 1 for the best to nearly 0 for the hopeless."""
    costs = complete_capped(runs, setup) if runs.capped.any() else runs.cost
    costs, weights = score_failures(costs, runs.rows), goodness[runs.columns]
    spreads = Spreads(runs, costs, weights, setup)
    lowest = np.minimum.reduceat(costs, runs.row_starts)[runs.rows]
    losses, doubts = costs - lowest, np.zeros(len(goodness))
    if not (behind := losses > 0).any():
        return Scores(losses, doubts, spreads, 1.0, losses)
    if costs.min() < 0:  # then ratios of costs mean nothing
        lowest = np.zeros(len(lowest))
    scores, undamped = np.zeros((2, len(losses)))
    spread = spreads.of_rows[runs.rows]
    parts = (each[behind] for each in (losses, lowest, spread, weights))
    scores[behind], undamped[behind] = _damped(*parts)
    disasters = np.where(scores > np.log(2), undamped, 0)  # that is, `WILD` usual losses
    disasters[np.isinf(runs.cost)] = WILD

    counts = runs.column_sums(runs.is_compared)
    is_finalist = (counts >= np.sort(counts)[-FINALISTS:][0])[runs.columns]
    is_finalist &= (np.bincount(runs.rows, is_finalist) > 1)[runs.rows]
    if counts.max() >= FINALISTS and (is_finalist & behind).any():
        plain = _plain(runs, losses, is_finalist, spreads)
        scores, doubts, share = _towards_plain(runs, scores, plain, is_finalist)
        disasters *= 1 - share  # plain costs hide none
    unit = np.std(runs.contrasts(scores, np.ones(len(scores))))
    return Scores(scores / unit, doubts / unit**2, spreads, float(unit), disasters)


def _damped(
    losses: Floats, lowest: Floats, spreads: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """In effect the logarithm of a cost plus a usual loss, which keeps tiny costs from counting.

    Instances are brought halfway to one scale, since their spreads are only estimates. Also
    gives the losses without damping. Both are in units of a wild loss.
    """
    units, weights = np.sqrt(spreads), weights * spreads
    units *= _weighted_median(losses / units, weights)
    knees = lowest + units
    slopes = np.sqrt(np.minimum(knees, 1e50 * units) / units)
    ratios = np.minimum(losses, 1e50 * knees) / knees
    logs = slopes * np.log1p(ratios)
    wild = WILD * _weighted_median(logs, weights)
    return np.log1p(logs / wild), slopes * ratios / wild


def _plain(runs: RunTable, losses: Floats, is_finalist: Bools, spreads: Spreads) -> Floats:
    """Scores that are true to the mean. Beyond the finalists' worst, size hardly counts."""
    worst = losses[is_finalist].max()
    plain = np.minimum(losses, worst) / worst + np.log(np.maximum(losses, worst)) - np.log(worst)
    plain += np.isinf(runs.cost) * WILD * plain[is_finalist & (losses > 0)].mean()
    return plain * spreads.shares_of_mean(np.bincount(runs.rows, is_finalist) > 0)[runs.rows]


def _towards_plain(
    runs: RunTable, damped: Floats, plain: Floats, is_finalist: Bools
) -> tuple[Floats, Floats, float]:
    """As far as the two leaders' difference is beyond chance (after James and Stein).

    And in any case as the runs become many. Also gives the doubt that is left, and how far it went.
    """
    weights, counts = np.where(is_finalist, 1.0, 1e-12), runs.column_sums(is_finalist)
    damped_apart, plain_apart = (is_finalist * runs.contrasts(x, weights) for x in (damped, plain))
    if (together := damped_apart @ plain_apart) <= 0:
        return damped, np.zeros(len(counts)), 0.0
    unit = damped_apart @ damped_apart / together
    hidden = unit * plain_apart - damped_apart
    by_damped, by_plain, by_hidden = (
        runs.column_sums(x) / np.maximum(counts, 1) for x in (damped_apart, plain_apart, hidden)
    )
    squares = runs.column_sums(is_finalist * (hidden - by_hidden[runs.columns]) ** 2)
    variances = squares / np.maximum(counts * (counts - 1), 1)
    may_lead = np.flatnonzero(counts >= min(counts.max() / 3, FAIR_RUNS))
    first, rival = (may_lead[means[may_lead].argmin()] for means in (by_damped, by_plain))
    chance = 2 * (variances[first] + variances[rival])  # twice, as they are measured by each other
    observed = (by_hidden[first] - by_hidden[rival]) ** 2
    share = 1 - chance / observed if observed > chance else 0.0
    share = max(share, float(np.interp(counts.max(), PLAIN_RUNS, (0, 1))))
    doubts = (1 - share) ** 2 * np.minimum(variances, by_hidden**2) * counts / (counts + FINALISTS)
    return damped + share * (unit * plain - damped), doubts, share


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order][totals.searchsorted(totals[-1] / 2)])
