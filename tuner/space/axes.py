"""The axes of all parameters, so that one operation on arrays serves them all.

Rules work on marks (see scale.py), with a row for each parameter. NaN is a parameter's origin.
"""

from collections.abc import Sequence
from functools import cached_property
from math import isnan

import numpy as np

from tuner.space.bounds import Numbers
from tuner.space.parameter import Parameter
from tuner.space.program import EXACT_UP_TO, FIRST_CODE, read_number, view
from tuner.space.scale import FINEST, Scale
from tuner.stats.arrays import Floats, Ints


class Axes:
    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = parameters
        self.numbers = {parameter.name: number for number, parameter in enumerate(parameters)}
        self.all = np.arange(len(parameters))[:, None]
        self._scale = Scale._make(
            np.array([p.scale[field] for p in parameters]) for field in range(len(Scale._fields))
        )
        self.origins = np.array([p.origin_position for p in parameters], dtype=float)
        self.origin_marks = np.array([p.origin_mark for p in parameters], dtype=float)
        # Left out, it may have any of its values. But a flag with only one is then simply off.
        self.may_hide = np.array(
            [p.may_be_left_out and len(p.values) != 1 for p in parameters], bool
        )
        self.has_origin = np.array(
            [p.is_optional or p.origin is not None for p in parameters], bool
        )
        self.is_ordered = np.array([p.is_ordered for p in parameters], dtype=bool)
        self.levels = np.array([len(p.values) for p in parameters], dtype=np.int64)
        # There a mark's position may read back as the next mark.
        self.is_too_fine = any(p.range and p.is_whole and p.magnitude > FINEST for p in parameters)
        self.shifts = np.array([float(p.range.shift if p.range else 0) for p in parameters])
        self._firsts = np.cumsum(self.levels) - self.levels
        self._tables: dict[str, tuple[Floats, Floats]] = {}
        self._whole_bounds: dict[str, Numbers] = {}

    def scale(self, axes: Ints) -> Scale:
        return Scale._make(field[axes] for field in self._scale)

    def marks(self, points: Floats) -> Floats:
        """The nearest ones. A missing position is the origin, or else the middle."""
        marks = np.empty(points.shape[::-1])
        for axes, scale in self._kinds:
            positions = points.T[axes]
            is_missing = np.isnan(positions)
            is_origin = (is_missing & self.has_origin[axes, None]) | (
                positions == self.origins[axes, None]
            )
            own = scale.marks(np.where(is_missing, 0.5, positions))
            marks[axes] = np.where(is_origin | (own == self.origin_marks[axes, None]), np.nan, own)
        return marks

    def points(self, marks: Floats) -> Floats:
        positions = np.empty_like(marks)
        for axes, scale in self._kinds:
            positions[axes] = self.positions(axes[:, None], marks[axes], scale)
        return np.ascontiguousarray(positions.T)

    def positions(self, axes: Ints, marks: Floats, scale: Scale | None = None) -> Floats:
        is_origin = np.isnan(marks) | (marks == self.origin_marks[axes])
        return np.where(is_origin, self.origins[axes], (scale or self.scale(axes)).positions(marks))

    def view(self, kind: str, axes: Ints, marks: Floats) -> Floats:
        """What an expression sees of these marks, which lie on those axes."""
        is_origin = np.isnan(marks)
        if kind == "changed":
            return 1.0 - (is_origin | (marks == self.origin_marks[axes]))
        listed, at_origin = self._table(kind)
        is_listed = self.levels[axes] > 0
        if not is_origin.any():
            if is_listed.all():
                return listed.take(marks.astype(np.int64) + self._firsts[axes])
            if not is_listed.any():
                return marks + self.shifts[axes]
        seen = marks + self.shifts[axes]
        if is_listed.any():
            places = np.where(is_origin | ~is_listed, 0, marks + self._firsts[axes])
            seen = np.where(is_listed, listed[places.astype(np.int64)], seen)
        return np.where(is_origin, at_origin[axes], seen)

    def exact_view(self, kind: str, axes: Ints, marks: Floats) -> np.ndarray:
        """With Python's own numbers."""
        seen = self.view(kind, axes, marks)
        exact = seen.astype(object)
        is_large = (np.abs(seen) >= EXACT_UP_TO) & (seen < FIRST_CODE)
        cells = [np.broadcast_to(x, seen.shape)[is_large].tolist() for x in (axes, marks)]
        exact[is_large] = list(map(self._exact_number, *cells, strict=True))
        return exact

    def bounds(self, kind: str, axes: Ints, low: Floats, high: Floats) -> Numbers:
        """Of the view of the marks from `low` to `high`."""
        first, last = self.view(kind, axes, low), self.view(kind, axes, high)
        is_rising = self.is_ordered[axes] & (kind in ("number", "identity"))
        is_open = (low < high) & ~is_rising
        if not is_open.any():
            return Numbers(first, last, np.isnan(first))
        first, last = np.where(is_open, -np.inf, first), np.where(is_open, np.inf, last)
        return Numbers(first, last, np.isnan(first) | (is_open & (kind == "number")))

    def whole_bounds(self, kind: str, axes: Ints) -> Numbers:
        """Of the view of all their marks."""
        if kind not in self._whole_bounds:
            scale = self._scale
            self._whole_bounds[kind] = self.bounds(kind, self.all.ravel(), scale.low, scale.high)
        return Numbers._make(field[axes] for field in self._whole_bounds[kind])

    def _exact_number(self, axis: int, mark: float) -> float:
        parameter = self.parameters[axis]
        if parameter.range and not isnan(mark):  # quicker than by way of its text
            return read_number(str(parameter.range.number(mark)))
        return view("number", parameter.value_of(mark))

    def _table(self, kind: str) -> tuple[Floats, Floats]:
        """The view of all listed values, end to end, and of the origins."""
        if kind not in self._tables:
            listed = [view(kind, value) for p in self.parameters for value in p.axis]
            origins = [view(kind, p.origin) for p in self.parameters]
            self._tables[kind] = np.array(listed, dtype=float), np.array(origins, dtype=float)
        return self._tables[kind]

    @cached_property
    def _kinds(self) -> list[tuple[Ints, Scale]]:
        """Plain axes apart from the rest, so that they pay for no logarithm."""
        is_plain = np.array([not (p.scale.log or p.scale.whole_below) for p in self.parameters])
        groups = [np.flatnonzero(is_plain == wanted) for wanted in (True, False)]
        return [(axes, self.scale(axes[:, None])) for axes in groups if len(axes)]
