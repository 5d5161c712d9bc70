"""Finds legal points by halving boxes of points, and dropping those that a clause forbids whole.

While all boxes are kept, this lists every legal point, or proves that there is none. When they
grow too many, a random share goes on, which gives an even sample.
"""

from typing import NamedTuple

import numpy as np

from tuner.space.bounds import Numbers
from tuner.space.rules import Group, Rules
from tuner.stats.arrays import Bools, Floats, Ints

_MOST_CELLS = 2**21  # boxes times axes
_MOSTLY_LEGAL = 0.2  # from this share on, random points of the boxes will do


class Found(NamedTuple):
    marks: Floats  # on the group's axes, in random order
    is_complete: bool


def search(rules: Rules, group: Group, most: int, rng: np.random.Generator) -> Found:
    """With at most that many boxes."""
    boxes = _Boxes(rules, group, most, rng)
    boxes.halve_all(may_thin=True)
    return boxes.found()


def list_all(rules: Rules, group: Group, most: int, rng: np.random.Generator) -> Found | None:
    """None if it takes more boxes."""
    boxes = _Boxes(rules, group, most, rng)
    boxes.halve_all(may_thin=False)
    return boxes.found() if boxes.is_complete else None


class _Boxes:
    """Each has a `low` and a `high` mark on each axis, and a weight, which is its volume."""

    def __init__(self, rules: Rules, group: Group, most: int, rng: np.random.Generator) -> None:
        self._rules, self._group, self._rng = rules, group, rng
        self._most = min(most, _MOST_CELLS // max(len(group.axes), 1))
        self._rows = np.zeros(len(rules.axes.parameters), dtype=np.int64)
        self._rows[group.axes] = np.arange(len(group.axes))
        self._scale = rules.axes.scale(group.axes[:, None])
        self._low, self._high = (self._scale.marks(np.full((1, 1), end)) for end in (0.0, 1.0))
        self._weights, self._cases = np.ones(1), np.zeros(1, dtype=np.int64)
        self.is_complete = True
        self._keep(np.flatnonzero(self._may_be_legal(group.clauses)))

    def halve_all(self, may_thin: bool) -> None:
        """The switches to the end, and then each other axis in turn."""
        order = self._rules.conditions.order
        order = order[np.isin(order, self._group.axes)]
        for axis in order[self._rules.is_switch[order]].tolist():
            while self._halve(axis):
                if not self._make_room(may_thin):
                    return
        # Each setting of the switches gets an equal share, however little of it is legal.
        self._cases = np.arange(len(self._weights))
        waiting = order.tolist()
        while waiting and (self.is_complete or self._legal_share() < _MOSTLY_LEGAL):
            for axis in list(waiting):
                if not self._halve(axis):
                    waiting.remove(axis)
                elif not self._make_room(may_thin):
                    return

    def found(self) -> Found:
        marks, is_legal = self._random_points()
        turns = self._rng.exponential(size=len(is_legal)) / self._even_weights()
        order = np.argsort(turns)
        return Found(marks[:, order[is_legal[order]]], self.is_complete)

    def _halve(self, axis: int) -> bool:
        """Whether there was anything to halve."""
        row, scale = self._rows[axis], self._rules.axes.parameters[axis].scale
        is_cut = self._low[row] < self._high[row]
        if is_cut.any():
            is_cut &= self._may_be_active(axis)
        if not is_cut.any():
            return False
        low, high = self._low[row, is_cut], self._high[row, is_cut]
        below = scale.marks((scale.positions(low) + scale.positions(high)) / 2)
        below = np.where((low <= below) & (below < high), below, low)
        above = np.minimum(scale.following(below), high)
        lower, upper = scale.volumes(low, below), scale.volumes(above, high)
        seconds = (np.cumsum(1 + is_cut) - 1)[is_cut]
        self._keep(np.arange(len(is_cut)).repeat(1 + is_cut))
        self._high[row, seconds - 1], self._low[row, seconds] = below, above
        self._weights[seconds - 1] *= lower / (lower + upper)
        self._weights[seconds] *= upper / (lower + upper)
        may_be_legal = self._may_be_legal(self._rules.clauses_of.of(np.array([axis]))[1])
        if not may_be_legal.all():
            self._keep(np.flatnonzero(may_be_legal))
        return True

    def _make_room(self, may_thin: bool) -> bool:
        """Keeps boxes by their weight, one from each stretch of the row of boxes."""
        if len(self._weights) <= self._most:
            return True
        self.is_complete = False
        if may_thin:
            ends = np.cumsum(self._even_weights())
            draws = (np.arange(self._most) + self._rng.random(self._most)) * ends[-1] / self._most
            self._weights = np.bincount(np.searchsorted(ends[:-1], draws)).astype(float)
            self._keep(np.flatnonzero(self._weights))
        return may_thin

    def _even_weights(self) -> Floats:
        weights = np.maximum(self._weights, 1e-300)
        return weights / np.bincount(self._cases, weights)[self._cases]

    def _keep(self, boxes: Ints) -> None:
        self._low, self._high = self._low.take(boxes, axis=1), self._high.take(boxes, axis=1)
        self._weights, self._cases = self._weights[boxes], self._cases[boxes]

    def _read(self, kind: str, axes: Ints) -> Numbers:
        distinct, which = np.unique(axes, return_inverse=True)
        rows = self._rows[distinct]
        own = self._rules.axes.bounds(kind, distinct[:, None], self._low[rows], self._high[rows])
        return own if len(axes) == 1 else Numbers._make(field[which] for field in own)

    def _may_be_legal(self, clauses: Ints) -> Bools:
        found = np.ones(len(self._weights), dtype=bool)
        for stack, members, _ in self._rules.clauses.among(clauses):
            truths = stack.bounds(members, self._read)
            found &= (truths.may_be_false | truths.may_be_unknown).all(axis=0)
        return found

    def _may_be_active(self, axis: int) -> Bools:
        """Halving an inactive parameter would only make duplicates."""
        stacks = self._rules.conditions.of(axis)
        for stack, members, _ in stacks.among(np.arange(stacks.count)):
            return stack.bounds(members, self._read).may_be_true[0]
        return np.ones(1, dtype=bool)

    def _legal_share(self) -> float:
        """In the setting of the switches where it is least, if there are only a few."""
        is_legal = self._random_points()[1]
        counts = np.bincount(self._cases)
        shares = np.bincount(self._cases, is_legal)[counts > 30] / counts[counts > 30]
        return float(shares.min(initial=is_legal.sum() / max(len(is_legal), 1)))

    def _random_points(self) -> tuple[Floats, Bools]:
        scale, low, high = self._scale, self._low, self._high
        starts = scale.positions(low) - scale.widths(low) / 2
        drawn = scale.marks(starts + self._rng.random(low.shape) * scale.volumes(low, high))
        marks = np.clip(drawn, low, high)
        return marks, self._rules.is_legal_in(self._group, marks)
