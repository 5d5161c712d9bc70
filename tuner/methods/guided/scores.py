"""From raw costs to the scores that the model learns from.

The mean cost decides, but the plain mean is a poor estimate of it: a few disasters drown out the
rest, and effects multiply. So costs are damped, less so as the runs become many. If the finalists'
runs show that this puts the wrong one first, the scores move back to plain costs.
"""

from dataclasses import dataclass

import numpy as np

from tuner.methods.guided.capping import complete_capped
from tuner.methods.guided.finalists import finalists_runs, towards_plain
from tuner.methods.guided.spreads import Spreads
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats
from tuner.stats.failures import score_failures

# In usual losses: where a loss is wild, and what a crash costs among plain costs. That is little
# against one unlucky crash, but frequent ones do not pay.
WILD, WILD_SCORE = 10, np.log(2)
# As in Catoni's estimator of a mean, the damping starts further out with the root of the runs. With
# 400 more than these, it starts at the losses' standard deviation.
FEW_RUNS, KNEE_RUNS = 40, 400
HUGE = 1e50  # larger ratios could overflow, and say no more
SCALING = 0.75  # a power: instances are brought only partly to one scale, as spreads are estimates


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
    if costs.min() < 0:  # then ratios of costs mean nothing, so only wild losses are damped
        lowest = np.full(len(lowest), WILD * losses.max())
    scores, undamped = np.zeros((2, len(losses)))
    spread, most_runs = spreads.of_rows[runs.rows], runs.compared_counts.max()
    scores[behind], undamped[behind] = _damped(
        losses[behind], lowest[behind], spread[behind], weights[behind], most_runs
    )
    disasters = np.where(scores > WILD_SCORE, undamped, 0)
    disasters[np.isinf(runs.cost)] = WILD

    is_finalist = finalists_runs(runs)
    if (is_finalist & behind).any():
        plain = _plain(runs, losses, is_finalist, spreads)
        scores, doubts, share = towards_plain(runs, scores, plain, is_finalist)
        disasters *= 1 - share  # plain costs hide none
    unit = np.std(runs.contrasts(scores, np.ones(len(scores))))
    return Scores(scores / unit, doubts / unit**2, spreads, float(unit), disasters)


def _damped(
    losses: Floats, lowest: Floats, spreads: Floats, weights: Floats, most_runs: float
) -> tuple[Floats, Floats]:
    """In effect the logarithm of a cost plus a usual loss, which keeps tiny costs from counting.

    Also gives the losses without damping. Both are in units of a wild loss.
    """
    units = spreads**SCALING
    units *= _weighted_median(losses / units, weights * spreads)
    sizes = np.minimum(losses, HUGE * units) / units
    squares = np.average(sizes**2, weights=weights**2 * spreads)
    growth = max(np.sqrt(squares * max(most_runs - FEW_RUNS, 0) / KNEE_RUNS), 1)
    units *= growth
    knees = lowest + units
    slopes = np.minimum(knees, HUGE * units) / units
    ratios = np.minimum(losses, HUGE * knees) / knees
    logs = slopes * np.log1p(ratios)
    wild = WILD * growth * _weighted_median(logs, weights * spreads)
    return np.log1p(logs / wild), slopes * ratios / wild


def _plain(runs: RunTable, losses: Floats, is_finalist: Bools, spreads: Spreads) -> Floats:
    """Scores that are true to the mean. Beyond the finalists' worst, size hardly counts."""
    worst = losses[is_finalist].max()
    plain = np.minimum(losses, worst) / worst + np.log(np.maximum(losses, worst)) - np.log(worst)
    plain += np.isinf(runs.cost) * WILD * plain[is_finalist & (losses > 0)].mean()
    return plain * spreads.shares_of_mean(np.bincount(runs.rows, is_finalist) > 0)[runs.rows]


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order][totals.searchsorted(totals[-1] / 2)])
