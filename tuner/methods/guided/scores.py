"""From raw costs to the scores that the model learns from."""

import numpy as np

from tuner.methods.guided.runs import Runs
from tuner.methods.protocol import Setup
from tuner.stats.arrays import Floats
from tuner.stats.failures import score_failures

KNEE = 1.0
KNEE_POWER = 0.5
EVENNESS = 0.6
EVEN_STEPS = 60.0
WINDOW = 0.3


def score_runs(runs: Runs, setup: Setup) -> Floats:
    """Scores have unit spread, and only their differences within a step mean anything."""
    costs = score_failures(runs.costs, runs.rows)
    if setup.quantile is not None:
        costs = _beyond_best_quantile(runs, costs, setup.quantile)
    excess = costs - np.minimum.reduceat(costs, runs.row_starts)[runs.rows]
    if not excess.any():
        return excess
    excess /= excess.max()
    scores = _compress(runs, _even_out_steps(runs, excess))
    return scores / np.sqrt(np.mean(runs.contrasts(scores, np.ones(len(scores))) ** 2))


def _beyond_best_quantile(runs: Runs, costs: Floats, quantile: float) -> Floats:
    """The candidate with the lowest quantile is the one that least often exceeds that cost."""
    counts = runs.column_counts
    by_candidate = costs[np.lexsort((costs, runs.columns))]
    quantiles = by_candidate[
        np.cumsum(counts) - counts + np.ceil(quantile * counts).astype(int) - 1
    ]
    threshold = quantiles[2 * counts >= counts.max()].min()
    ranks = np.searchsorted(np.sort(costs), costs) / len(costs)
    return (costs > threshold) + ranks / np.sqrt(counts.max())


def _even_out_steps(runs: Runs, excess: Floats) -> Floats:
    """Keep a few steps with large costs from drowning out the others, while steps are few."""
    freedom = (runs.row_counts - 1).astype(np.float64)
    squares = runs.row_sums(runs.contrasts(excess, np.ones(len(excess))) ** 2)
    # Steps close in the stream were run by similar candidates, so their spreads can be compared.
    usual = nearby_sums(squares, WINDOW, 5) / np.maximum(nearby_sums(freedom, WINDOW, 5), 1)
    relative = squares / np.maximum(freedom * usual, 1e-300)
    evenness = EVENNESS / (1 + len(runs.steps) / EVEN_STEPS)
    return excess / np.sqrt(evenness * relative + 1 - evenness)[runs.rows]


def _compress(runs: Runs, excess: Floats) -> Floats:
    """Take the logarithm of what lies far beyond the differences between good candidates."""
    counts = runs.column_counts[runs.columns]
    typical = np.sqrt(np.average(excess**2, weights=counts))
    return np.log1p(excess / (KNEE * typical * counts.max() ** KNEE_POWER))


def nearby_sums(values: Floats, share: float, least: int) -> Floats:
    """Sums over windows that widen along the array: `share` of the position, plus `least`."""
    positions = np.arange(len(values))
    reach = (share * positions).astype(int) + least
    totals = np.concatenate([[0.0], np.cumsum(values)])
    ends = np.minimum(positions + reach + 1, len(values))
    return totals[ends] - totals[np.maximum(positions - reach, 0)]
