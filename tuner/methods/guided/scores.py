"""From raw costs to the scores that the model learns from.

The mean cost decides, but the plain mean is a poor estimate of it: a few large instances drown out
the others. So each step's costs are brought to one scale, and the step gets a weight. One equal
to the scale gives back the plain mean; a flatter one is used until the data show that it misleads.
"""

from dataclasses import dataclass

import numpy as np

from tuner.methods.guided.capping import complete_capped
from tuner.methods.guided.settings import GuidedSettings
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Floats
from tuner.stats.failures import score_failures


@dataclass(frozen=True)
class Scores:
    """For each run. Values have unit spread, and only their differences within a step count."""

    values: Floats
    step_weights: Floats


def score_runs(runs: RunTable, setup: Setup, settings: GuidedSettings) -> Scores:
    """Capped runs and failures get a price first."""
    costs = complete_capped(runs, setup, settings) if runs.capped.any() else runs.cost
    costs = score_failures(costs, runs.rows)
    lowest = np.minimum.reduceat(costs, runs.row_starts)
    excess = _shrink_hopeless(runs, costs - lowest[runs.rows], settings)
    if not (largest := excess.max()):
        return Scores(excess, np.ones(len(excess)))
    excess /= largest
    squares = runs.row_sums(runs.contrasts(excess, np.ones(len(excess))) ** 2)
    spreads = np.sqrt(squares / np.maximum(np.bincount(runs.rows) - 1, 1))
    sizes = _instance_sizes(lowest, spreads, settings)
    # Steps close in the stream were run by similar candidates, so their spreads compare.
    usual = np.maximum(_nearby_means(spreads / sizes, settings), 1e-12)
    surprises = spreads / sizes / usual + settings.least_scale
    scales = (sizes * surprises)[runs.rows]
    values = _compress(runs, excess / scales, settings.knee)
    flat = (surprises**settings.step_weight_power)[runs.rows]
    weights = _blend_weights(runs, values, flat, scales, settings.finalists)
    spread = np.sqrt(np.mean(weights * runs.contrasts(values, weights) ** 2))
    return Scores(values / spread, weights)


def _shrink_hopeless(runs: RunTable, excess: Floats, settings: GuidedSettings) -> Floats:
    """Shrink costs such as 999999 for "infeasible", beside which all others would look alike.

    That is safe when some candidates lose far more on average than the others ever do, since they
    stay behind on average.
    """
    worst = np.zeros(len(runs.column_candidates))
    np.maximum.at(worst, runs.columns, excess)
    levels = np.unique(worst[worst > 0])
    gaps = np.flatnonzero(levels[1:] > settings.hopeless_gap * levels[:-1])
    if not len(gaps):
        return excess
    ceiling = levels[gaps[-1]]
    beyond = np.maximum(excess - ceiling, 0.0)
    least_mean = (runs.column_sums(beyond) / runs.column_counts)[worst > ceiling].min()
    other_runs = runs.column_counts[worst <= ceiling].sum()
    share, fewest = settings.hopeless_evidence
    is_shown = other_runs >= max(fewest, share * len(excess))
    if least_mean < settings.hopeless_gap * ceiling or not is_shown:
        return excess
    return np.minimum(excess, ceiling) + beyond * (2 * ceiling / least_mean)


def _instance_sizes(lowest: Floats, spreads: Floats, settings: GuidedSettings) -> Floats:
    """A power of each step's lowest cost, as far as that predicts the spread of its costs."""
    levels = np.abs(lowest) / max(np.abs(lowest).max(), 1e-300)
    log_levels = np.log(levels + settings.size_floor * np.median(levels) + 1e-9)
    log_levels -= log_levels.mean()
    log_spreads = np.log(spreads + settings.size_floor * spreads.mean())
    log_spreads -= _nearby_means(log_spreads, settings)
    slope = log_levels @ log_spreads / (log_levels @ log_levels + 1e-9)
    explained = slope * (log_levels @ log_spreads) / (log_spreads @ log_spreads + 1e-9)
    power = np.clip(settings.size_slope_gain * slope, 0, 1)
    return np.exp(power * min(settings.size_trust * explained, 1) * log_levels)


def _compress(runs: RunTable, excess: Floats, knee: float) -> Floats:
    """Take the logarithm of what lies far beyond the differences between good candidates.

    The knee moves out with the root of the runs, as in Catoni's estimator of a mean.
    """
    counts = runs.column_counts[runs.columns]
    typical = np.sqrt(np.average(excess**2, weights=counts))
    return np.log1p(excess / (knee * typical * np.sqrt(counts.max())))


def _blend_weights(
    runs: RunTable, values: Floats, flat: Floats, plain: Floats, finalists: int
) -> Floats:
    """Move from flat to plain weights as far as the finalists' means differ beyond chance."""
    flat, plain = flat / flat.mean(), plain / plain.mean()
    counts = runs.column_counts
    is_finalist = (counts >= np.sort(counts)[-finalists:][0])[runs.columns]
    contrasts = is_finalist * runs.contrasts(values, is_finalist + 1e-12)
    shifts = contrasts * (plain - flat)
    totals = runs.column_sums(shifts)
    chance = shifts @ shifts - totals @ (totals / counts)
    share = np.clip(1 - chance / (totals @ totals + 1e-300), 0, 1)
    return flat + share * (plain - flat)


def _nearby_means(values: Floats, settings: GuidedSettings) -> Floats:
    window = settings.scale_window
    return nearby_sums(values, *window) / nearby_sums(np.ones(len(values)), *window)


def nearby_sums(values: Floats, share: float, least: int) -> Floats:
    """Sums over windows that widen along the array: `share` of the position, plus `least`."""
    positions = np.arange(len(values))
    reach = (share * positions).astype(int) + least
    totals = np.concatenate([[0.0], np.cumsum(values)])
    ends = np.minimum(positions + reach + 1, len(values))
    return totals[ends] - totals[np.maximum(positions - reach, 0)]
