"""The parameters' axes as the search sees them: stretched around the defaults."""

import numpy as np

from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Bools, Floats, Ints

FULL_CHANGE = 1 / 3  # of an axis: a number moved so far is as changed as a name


class Axes:
    """A range from 0 to two billion with a default of 100 is best searched by factors.

    So *places* on an axis are linear near the default, and logarithmic far from it. For a default
    near the middle, and for listed values, they are just the positions of a point.
    """

    def __init__(self, everyone: EncodedCandidates) -> None:
        self.levels = everyone.levels
        self.is_smooth = everyone.ordered & ((self.levels == 0) | (self.levels > 2))
        unknown = np.full(len(self.levels), np.nan)
        self.origin: Floats = unknown if everyone.origin is None else everyone.origin
        self.has_default: Bools = ~np.isnan(self.origin) | everyone.optional
        units = 4 * np.minimum(self.origin, 1 - self.origin)
        self._stretched = np.flatnonzero((self.levels == 0) & (units > 0) & (units < 1))
        self._centre, self._unit = self.origin[self._stretched], units[self._stretched]
        self._low = np.arcsinh(-self._centre / self._unit)
        self._length = np.arcsinh((1 - self._centre) / self._unit) - self._low
        self.origin_place: Floats = self.places(self.origin[None])[0]

    def places(self, points: Floats) -> Floats:
        places = points.copy()
        offsets = (points[:, self._stretched] - self._centre) / self._unit
        places[:, self._stretched] = (np.arcsinh(offsets) - self._low) / self._length
        return places

    def points(self, places: Floats) -> Floats:
        points = places.copy()
        offsets = np.sinh(self._low + places[:, self._stretched] * self._length)
        points[:, self._stretched] = self._centre + self._unit * offsets
        return np.where(places == self.origin_place, self.origin, np.clip(points, 0, 1 - 1e-12))

    def distances(self, places: Floats) -> Floats:
        """How far each value is from its default: 0 if it is the same or has none, at most 1."""
        apart = np.abs(places - self.origin_place)
        apart = np.where(self.is_smooth, np.minimum(apart / FULL_CHANGE, 1), apart > 0)
        apart[:, np.isnan(self.origin)] = 1
        return np.where(np.isnan(places) | ~self.has_default, 0.0, apart)

    def changes(self, points: Floats) -> Ints:
        """How many parameters of each point are not at their default."""
        return (~np.isnan(points) & self.has_default & (points != self.origin)).sum(axis=1)
