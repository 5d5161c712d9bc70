"""Points as the inputs of a linear model: a few functions of each parameter alone."""

import numpy as np
from scipy.sparse import csr_array

from tuner.methods.guided.axes import Axes
from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Floats, Ints

MOST_FEATURES = 900  # a fit is cubic in these, so large spaces get coarser curves
MOST_BUMPS = 9
MOST_NAMES = 64  # a parameter with more values gets this many random codes
# Prior variances, where that of one named value is 1.
SMOOTH, ROUGH, CHANGE = 3.0, 0.1, 0.25

Curve = tuple[int, float, float, float]  # its parameter, centre, rate and prior variance


class Features:
    """A number has a trend, a bend and some bumps. A name has a feature for each value.

    These are cosines and bumps less their means, so that an inactive parameter counts as an average
    value. Further features say whether a parameter is unset, and how far it is from its default.
    `owners` has each feature's parameter, and `shares` its prior variance within that.
    """

    def __init__(self, everyone: EncodedCandidates) -> None:
        self.axes, self._everyone = Axes(everyone), everyone
        self._waves, self._bumps = (np.reshape(each, (-1, 4)).T for each in _curves(self.axes))
        is_listed_unset = np.isnan(everyone.points).any(axis=0) & (not everyone.is_open)
        self._unset = np.flatnonzero(everyone.optional | is_listed_unset)
        self._changeable = np.flatnonzero(self.axes.has_default)
        owners = [self._waves[0], self._bumps[0], self._unset, self._changeable]
        shares = [self._waves[3], self._bumps[3], [1.0] * len(self._unset)]
        self.owners: Ints = np.concatenate(owners).astype(np.int64)
        self.shares: Floats = np.concatenate([*shares, [CHANGE] * len(self._changeable)])
        self.is_change = np.arange(len(self.owners)) >= len(self.owners) - len(self._changeable)
        count, levels = len(everyone.levels), np.where(everyone.levels, everyone.levels, 1000)
        self._owned = csr_array(self.owners[:, None] == np.arange(count), dtype=np.float32)

        evenly = (np.floor(np.arange(420)[:, None] / 420 * levels) + 0.5) / levels
        curves = self._curves_at(evenly)
        self._means = curves.mean(axis=0)
        switches = [0.25] * (len(self._unset) + len(self._changeable))
        self.variances: Floats = np.append(curves.var(axis=0), switches)  # over all values
        self._listed = None if everyone.is_open else self.at(everyone.points)

    def of(self, candidates: Ints) -> Floats:
        if self._listed is None:
            return self.at(self._everyone.points[candidates])
        return self._listed[candidates]

    def at(self, points: Floats) -> Floats:
        return self.at_places(self.axes.places(points))

    def at_places(self, places: Floats) -> Floats:
        """In single precision, which doubles the speed of all that follows."""
        curves = self._curves_at(places) - self._means
        curves[np.isnan(curves)] = 0
        changes = self.axes.distances(places)[:, self._changeable]
        return np.hstack([curves, np.isnan(places[:, self._unset]), changes], dtype=np.float32)

    def by_parameter(self, values: Floats) -> Floats:
        """Each row's sums over the features of each parameter."""
        return values @ self._owned

    def _curves_at(self, places: Floats) -> Floats:
        waves, bumps = (
            ((places[:, owners.astype(int)] - centres) * rates).astype(np.float32)
            for owners, centres, rates, _ in (self._waves, self._bumps)
        )
        return np.hstack([np.cos(waves), np.maximum(1 - bumps**2, 0) ** 2])


def _curves(axes: Axes) -> tuple[list[Curve], list[Curve]]:
    """The cosines and the bumps. Listed numbers may be mere codes, so a few also count as names."""
    most = min(MOST_FEATURES // max(len(axes.levels), 1) - 3, MOST_BUMPS)
    waves: list[Curve] = []
    bumps: list[Curve] = []
    for axis, levels in enumerate(axes.levels.tolist()):
        names, share = levels, 1.0
        if axes.is_smooth[axis]:
            waves += [(axis, 0.5 + np.pi / 3, 1.5, SMOOTH), (axis, 0.5, 3.0, SMOOTH)]
            names, share = levels if levels <= most + 2 else 0, ROUGH
            if not names and most > 2:  # neighbours overlap, so that their sums are smooth
                bumps += [(axis, i / (most - 1), (most - 1) / 1.6, share) for i in range(most)]
        if names > MOST_NAMES:
            rates = np.random.default_rng(axis).uniform(1, 1e3, MOST_NAMES) * names
            waves += [(axis, 0.0, rate, 2 / MOST_NAMES) for rate in rates]
        elif names == 2:  # one value says it all
            bumps.append((axis, 0.75, 2, 2 * share))
        else:
            bumps += [(axis, (i + 0.5) / names, names, share) for i in range(names)]
    return waves, bumps
