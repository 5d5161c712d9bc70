"""Where disasters strike otherwise good candidates. Damped scores make too little of them.

A few dozen events tell little, so the model is small: either the rate is the same everywhere, or
one parameter's value or threshold splits the space in two. Each draw takes one such split, by how
well it explains the events, and a rate for each side.
"""

import numpy as np
from scipy.special import gammaln, softmax

from tuner.methods.guided.axes import Axes
from tuner.methods.guided.estimates import Estimates
from tuner.stats.arrays import Bools, Floats, Ints

DRAWS = 128
SPLIT_ODDS = 3  # of any split against none, before the events
THRESHOLDS = 12  # on a range, or a long list of numbers
SHAPE = 0.2  # of a rate's gamma prior: it may well be near zero, or several times the usual


class Risks:
    """Each of the `points` had so many `runs` and `disasters`.

    A disaster usually costs the `price`, in the damped losses of which a score has one `unit`.
    """

    def __init__(
        self, axes: Axes, points: Floats, runs: Floats, disasters: Floats, price: float, unit: float
    ) -> None:
        self._axes, self._splits = axes, _splits(axes)
        count, events = self._splits.shape[1], np.array([runs, disasters])
        totals = events.sum(axis=1, keepdims=True)
        within = events @ self._inside(points, np.arange(count))
        runs, disasters = np.maximum([within, totals - within], 0).transpose(1, 0, 2)
        prior_runs = SHAPE * totals[0, 0] / totals[1, 0]
        shapes, rates = SHAPE + disasters, prior_runs + runs
        evidence = gammaln(shapes) - gammaln(SHAPE) + SHAPE * np.log(prior_runs)
        evidence = (evidence - shapes * np.log(rates)).sum(axis=0)
        evidence[-1] += np.log(count / SPLIT_ODDS)
        rng = np.random.default_rng(0)
        self._drawn = rng.choice(count, DRAWS, p=softmax(evidence))
        drawn_rates = rng.gamma(shapes[:, self._drawn], 1 / rates[:, self._drawn])
        # The expected loss by disasters is damped like a steady one.
        self._charges = (np.log1p(price * drawn_rates) / unit).astype(np.float32)

    def charged(self, estimates: Estimates, points: Floats) -> Estimates:
        charges = np.where(self._inside(points, self._drawn), *self._charges)
        charges -= self._charges[1]  # what all pay alike is no doubt about any
        means = charges.mean(axis=1, keepdims=True)
        more = (charges - means)[:, np.arange(estimates.deviations.shape[1]) % DRAWS]
        return Estimates(
            estimates.means + means[:, 0], estimates.deviations + more, estimates.remainders
        )

    def _inside(self, points: Floats, splits: Ints) -> Bools:
        owners, low, high = self._splits[:, splits]
        places = np.hstack([self._axes.places(points), np.zeros((len(points), 1))])
        places = places[:, owners.astype(int)]
        return (places >= low) & (places < high)


def _splits(axes: Axes) -> Floats:
    """The axes, lower and upper ends of intervals. The last is empty, and splits nothing."""
    splits = []
    for axis, levels in enumerate(axes.levels.tolist()):
        if axes.is_smooth[axis]:
            count = min(levels or THRESHOLDS, THRESHOLDS)
            splits += [(axis, -1.0, i / count) for i in range(1, count)]
        else:
            splits += [(axis, i / levels, (i + 1) / levels) for i in range(levels)]
    return np.array([*splits, (-1, 1.0, 1.0)]).T
