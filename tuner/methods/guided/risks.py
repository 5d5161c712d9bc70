"""Where disasters strike otherwise good candidates. Damped scores make too little of them.

A few dozen events tell little, so the model is small: either the rate is the same everywhere, or
one parameter's value or threshold splits the space in two. Each draw takes one such split, by how
well it explains the events, and a rate for each side.
"""

import numpy as np
from scipy.special import gammaln, softmax

from tuner.methods.guided.axes import Axes
from tuner.methods.guided.estimates import Estimates
from tuner.methods.guided.model import Fit
from tuner.methods.guided.scores import WILD_SCORE, Scores
from tuner.stats.arrays import Bools, Floats, Ints

GOOD = 0.3  # the goodness from which a candidate counts as good
OFTEN = 0.12  # of good candidates' runs: more wild losses are the usual way to lose
SPLITS_DRAWN = 128
SPLIT_ODDS = 3  # of any split against none, before the events
THRESHOLDS = 12  # on a range, or a long list of numbers
SHAPE = 0.2  # of a rate's gamma prior: it may well be near zero, or several times the usual


class Risks:
    """`events` has the runs and the disasters at each of the `points`, which come best first.

    A disaster usually costs the `price`, in the damped losses of which a score has one `unit`.
    """

    def __init__(
        self, axes: Axes, points: Floats, events: Floats, price: float, unit: float
    ) -> None:
        self._axes, self._splits = axes, _splits(axes)
        count, totals = self._splits.shape[1], events.sum(axis=1, keepdims=True)
        inside = self._inside(points, np.arange(count))
        within = events @ inside
        # These have a row for the inside of each split, and one for its outside.
        runs, disasters = np.maximum([within, totals - within], 0).transpose(1, 0, 2)
        prior_runs = SHAPE * totals[0, 0] / totals[1, 0]
        shapes, rates = SHAPE + disasters, prior_runs + runs
        evidence = gammaln(shapes) - gammaln(SHAPE) + SHAPE * np.log(prior_runs)
        evidence = (evidence - shapes * np.log(rates)).sum(axis=0)
        evidence[-1] += np.log(count / SPLIT_ODDS)
        rng = np.random.default_rng(0)
        self._drawn = rng.choice(count, SPLITS_DRAWN, p=softmax(evidence))
        drawn_rates = rng.gamma(shapes[:, self._drawn], 1 / rates[:, self._drawn])
        # The expected loss by disasters is damped like a steady one.
        charges = np.log1p(price * drawn_rates) / unit
        # Scores mislead only if the best lies on the riskier side. So the other gets a bonus.
        charges -= np.where(inside[0, self._drawn], *charges)
        self._charges = np.minimum(charges, 0).astype(np.float32)

    def charged(self, estimates: Estimates, points: Floats) -> Estimates:
        charges = np.where(self._inside(points, self._drawn), *self._charges)
        means = charges.mean(axis=1, keepdims=True)
        more = (charges - means)[:, np.arange(estimates.deviations.shape[1]) % SPLITS_DRAWN]
        return Estimates(
            estimates.means + means[:, 0], estimates.deviations + more, estimates.remainders
        )

    def _inside(self, points: Floats, splits: Ints) -> Bools:
        owners, low, high = self._splits[:, splits]
        places = np.hstack([self._axes.places(points), np.zeros((len(points), 1))])
        places = places[:, owners.astype(int)]
        return (places >= low) & (places < high)


def fit_risks(
    axes: Axes, points: Floats, scores: Scores, fit: Fit, goodness: Floats
) -> Risks | None:
    """A disaster is a crash, or a wild loss that is rare and far above its candidate's mean.

    `points` and `goodness` follow the columns of the runs. None without two disasters.
    """
    runs, is_good = fit.runs, goodness > GOOD
    weights = scores.spreads.of_rows[runs.rows] * runs.is_compared
    surprises = scores.values - fit.means[runs.columns]
    surprises -= np.minimum.reduceat(surprises, runs.row_starts)[runs.rows]
    is_hidden, is_crash = scores.disasters > 0, np.isinf(runs.cost)
    is_wild = is_hidden & ~is_crash & (surprises * scores.unit > WILD_SCORE)
    # One with many is just bad. In a search most have a run or two, so the model must vouch.
    is_steady = 3 * runs.column_sums(weights * is_wild) <= runs.column_sums(weights)
    is_steady |= is_good & (runs.column_sums(is_wild) <= 1)
    of_good = weights * is_good[runs.columns]
    is_wild &= of_good @ is_wild <= OFTEN * of_good.sum()
    is_counted = is_steady[runs.columns] & runs.is_compared
    is_disaster = is_counted & is_hidden & (is_wild | is_crash)
    if is_disaster.sum() < 2:
        return None
    columns = np.flatnonzero(is_steady)
    columns = columns[np.argsort(fit.means[columns])]
    events = np.array([runs.column_sums(each)[columns] for each in (is_counted, is_disaster)])
    price = float(np.median(scores.disasters[is_disaster]))
    return Risks(axes, points[columns], events, price, scores.unit)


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
