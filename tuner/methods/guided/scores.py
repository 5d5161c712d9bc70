"""From raw costs to the scores that the model learns from.

The mean cost decides, but the plain mean is a poor estimate of it: a few large instances drown out
the others. So each step's costs are brought to one scale, and the step gets a *say*. A say equal to
the scale gives back the plain mean; a flatter one is used until the data show that it misleads.
"""

from dataclasses import dataclass

import numpy as np

from tuner.methods.guided.capping import complete_capped
from tuner.methods.guided.care import care_for
from tuner.methods.guided.runs import Runs
from tuner.methods.protocol import Setup
from tuner.stats.arrays import Floats
from tuner.stats.failures import score_failures

SAY_POWER = 0.75  # lower is steadier, but overlooks rare disasters
LEAST_SCALE = 0.1  # of the usual one
WINDOW = 0.3
HOPELESS_GAP = 100.0
HOPELESS_EVIDENCE_RUNS = 25
FINALISTS = 8


@dataclass(frozen=True)
class Scores:
    """For each run. Values have unit spread, and only their differences within a step count."""

    values: Floats
    says: Floats


def score_runs(runs: Runs, setup: Setup) -> Scores:
    costs = runs.costs
    if runs.capped.any():
        costs = complete_capped(runs, setup.timeout_cost or setup.cap_limit_s or 0.0)
    costs = score_failures(costs, runs.rows)
    if setup.quantile is not None:
        costs = _beyond_best_quantile(runs, costs, setup.quantile)
    lowest = np.minimum.reduceat(costs, runs.row_starts)
    excess = _rein_in_hopeless(runs, costs - lowest[runs.rows])
    if not (largest := excess.max()):
        return Scores(excess, np.ones(len(excess)))
    excess /= largest
    squares = runs.row_sums(runs.contrasts(excess, np.ones(len(excess))) ** 2)
    spreads = np.sqrt(squares / np.maximum(runs.row_counts - 1, 1))
    sizes = _instance_sizes(lowest, spreads)
    surprises = _relative_to_neighbours(spreads / sizes)
    scales = (sizes * surprises)[runs.rows]
    values = _compress(runs, excess / scales, care_for(setup.field).knee)
    says = _blend_says(runs, values, (surprises**SAY_POWER)[runs.rows], scales)
    return Scores(values / np.sqrt(np.mean(says * runs.contrasts(values, says) ** 2)), says)


def _beyond_best_quantile(runs: Runs, costs: Floats, quantile: float) -> Floats:
    """The candidate with the lowest quantile is the one that least often exceeds that cost."""
    counts = runs.column_counts
    by_candidate = costs[np.lexsort((costs, runs.columns))]
    quantiles = by_candidate[
        np.cumsum(counts) - counts + np.ceil(quantile * counts).astype(int) - 1
    ]
    threshold = quantiles[2 * counts >= counts.max()].min()
    ranks = np.searchsorted(np.sort(costs), costs) / len(costs)
    return (costs > threshold) + ranks / (2 * counts.max())  # ranks only break ties


def _rein_in_hopeless(runs: Runs, excess: Floats) -> Floats:
    """Shrink costs such as 999999 for "infeasible", beside which all others would look alike.

    That is safe when some candidates lose far more on average than the others ever do, since they
    stay behind on average.
    """
    worst = np.zeros(len(runs.candidates))
    np.maximum.at(worst, runs.columns, excess)
    levels = np.unique(worst[worst > 0])
    gaps = np.flatnonzero(levels[1:] > HOPELESS_GAP * levels[:-1])
    if not len(gaps):
        return excess
    ceiling = levels[gaps[-1]]
    beyond = np.maximum(excess - ceiling, 0.0)
    least_mean = (runs.column_sums(beyond) / runs.column_counts)[worst > ceiling].min()
    other_runs = runs.column_counts[worst <= ceiling].sum()  # a few may only have been lucky
    if least_mean < HOPELESS_GAP * ceiling or other_runs < max(
        HOPELESS_EVIDENCE_RUNS, len(excess) / 4
    ):
        return excess
    return np.minimum(excess, ceiling) + beyond * (2 * ceiling / least_mean)


def _instance_sizes(lowest: Floats, spreads: Floats) -> Floats:
    """A power of each step's lowest cost, as far as that predicts the spread of its costs."""
    levels = np.abs(lowest) / max(np.abs(lowest).max(), 1e-300)
    log_levels = np.log(levels + 0.05 * np.median(levels) + 1e-9)
    log_levels -= log_levels.mean()
    log_spreads = np.log(spreads + 0.05 * spreads.mean())
    log_spreads -= _nearby_means(log_spreads)
    slope = log_levels @ log_spreads / (log_levels @ log_levels + 1e-9)
    explained = slope * (log_levels @ log_spreads) / (log_spreads @ log_spreads + 1e-9)
    return np.exp(np.clip(1.3 * slope, 0, 1) * min(2 * explained, 1) * log_levels)


def _relative_to_neighbours(spreads: Floats) -> Floats:
    """Steps close in the stream were run by similar candidates, so their spreads compare."""
    return spreads / np.maximum(_nearby_means(spreads), 1e-12) + LEAST_SCALE


def _compress(runs: Runs, excess: Floats, knee: float) -> Floats:
    """Take the logarithm of what lies far beyond the differences between good candidates.

    The knee moves out with the root of the runs, as in Catoni's estimator of a mean.
    """
    counts = runs.column_counts[runs.columns]
    typical = np.sqrt(np.average(excess**2, weights=counts))
    return np.log1p(excess / (knee * typical * np.sqrt(counts.max())))


def _blend_says(runs: Runs, values: Floats, flat: Floats, plain: Floats) -> Floats:
    """Move from flat to plain says as far as the finalists' means differ by more than chance."""
    flat, plain = flat / flat.mean(), plain / plain.mean()
    counts = runs.column_counts
    is_finalist = (counts >= np.sort(counts)[-FINALISTS:][0])[runs.columns]
    contrasts = is_finalist * runs.contrasts(values, is_finalist + 1e-12)
    shifts = contrasts * (plain - flat)
    totals = runs.column_sums(shifts)
    chance = shifts @ shifts - totals @ (totals / counts)
    share = np.clip(1 - chance / (totals @ totals + 1e-300), 0, 1)
    return flat + share * (plain - flat)


def _nearby_means(values: Floats) -> Floats:
    return nearby_sums(values, WINDOW, 5) / nearby_sums(np.ones(len(values)), WINDOW, 5)


def nearby_sums(values: Floats, share: float, least: int) -> Floats:
    """Sums over windows that widen along the array: `share` of the position, plus `least`."""
    positions = np.arange(len(values))
    reach = (share * positions).astype(int) + least
    totals = np.concatenate([[0.0], np.cumsum(values)])
    ends = np.minimum(positions + reach + 1, len(values))
    return totals[ends] - totals[np.maximum(positions - reach, 0)]
