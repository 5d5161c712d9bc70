"""What a failed run costs."""

import numpy as np

from tuner.stats.arrays import Floats, Ints


def score_failures(costs: Floats, steps: Ints) -> Floats:
    """Replace each +inf by a cost just beyond the worst success on the same step.

    The margin is the typical gap between two costs on a step: enough to make failing worse than
    losing, and too little for one unlucky crash to decide a race. Where all runs of a step failed,
    they cost the worst success of any step.
    """
    failed = np.isinf(costs)
    if not failed.any():
        return costs
    if failed.all():
        return np.zeros_like(costs)
    good, good_steps = costs[~failed], steps[~failed]
    size = int(steps.max()) + 1
    worst, best = np.full(size, -np.inf), np.full(size, np.inf)
    np.maximum.at(worst, good_steps, good)
    np.minimum.at(best, good_steps, good)
    varied = worst > best
    gaps = (worst - best)[varied] / (np.bincount(good_steps, minlength=size)[varied] - 1)
    margin = float(np.median(gaps)) if gaps.size else 0.0
    worst[np.isinf(worst)] = good.max()
    if margin:
        beyond = worst + np.maximum(margin, 1e-9 * np.abs(worst))
    else:
        beyond = worst + np.where(worst == 0, 1.0, 0.01 * np.abs(worst))
    return np.where(failed, beyond[steps], costs)


def score_failure_rows(costs: Floats) -> Floats:
    """`score_failures` for a matrix with one row for each step."""
    if not np.isinf(costs).any():
        return costs
    steps = np.repeat(np.arange(costs.shape[0]), costs.shape[1])
    return score_failures(costs.ravel(), steps).reshape(costs.shape)
