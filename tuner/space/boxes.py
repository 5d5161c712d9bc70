"""Finds legal points by halving boxes of points, and dropping those that a clause forbids whole.

While all boxes are kept, this lists every legal point, or proves that there is none. When they
grow too many, a random share goes on, which gives an even sample.
"""

from typing import NamedTuple

import numpy as np

from tuner.space.narrowing import narrowed
from tuner.space.rules import Rules
from tuner.stats.arrays import Bools, Floats, Ints

MOST_BOXES = 100_000  # for a list of all points
ENOUGH = 1 / 8  # the share of points that must be legal for a way of drawing them to do
_MOST_CELLS = 2**21  # boxes times axes


class Found(NamedTuple):
    marks: Floats  # on the axes that were searched, in random order
    is_complete: bool


def search(rules: Rules, most: int, rng: np.random.Generator) -> Found:
    """On the axes that the rules name, with at most that many boxes.

    Halving the axes in turn is more even. One by one is better where each decides the next.
    """
    root, marks = narrowed(rules), np.empty((len(rules.named), 0))
    for in_turn in (True, False):
        boxes = _Boxes(rules, rules.named, root, most, rng, may_thin=True)
        boxes.halve_all(in_turn)
        if boxes.is_complete:
            return Found(boxes.legal_points(), True)
        marks = np.hstack([marks, boxes.legal_points()])[:, :most]
        if marks.shape[1] >= ENOUGH * boxes.most or rules.is_switch[rules.named].all():
            break
    return Found(marks, False)


def list_all(rules: Rules, axes: Ints, most: int, rng: np.random.Generator) -> Floats | None:
    """Every legal point on these axes, in random order; None if that takes more boxes."""
    root = narrowed(rules)
    for in_turn in (True, False):
        boxes = _Boxes(rules, axes, root, most, rng, may_thin=False)
        boxes.halve_all(in_turn)
        if boxes.is_complete:
            return boxes.legal_points()
    return None


class _Boxes:
    """Each has a low and a high mark on each axis, and a weight, which is its volume."""

    def __init__(
        self,
        rules: Rules,
        axes: Ints,
        root: tuple[Floats, Floats],
        most: int,
        rng: np.random.Generator,
        may_thin: bool,
    ) -> None:
        self._rules, self._axes, self._rng, self._may_thin = rules, axes, rng, may_thin
        self.most = min(most, _MOST_CELLS // max(len(axes), 1))
        self.is_complete = True
        self._rows = np.zeros(len(rules.axes.parameters), dtype=np.int64)
        self._rows[axes] = np.arange(len(axes))
        self._low, self._high = root[0][axes], root[1][axes]
        self._weights, self._cases = np.ones(1), np.zeros(1, dtype=np.int64)
        self._drop_forbidden(rules.all)

    def halve_all(self, in_turn: bool) -> None:
        """Parents before their children, and switches before all others."""
        order = self._rules.conditions.order
        order = order[np.isin(order, self._axes)]
        self._halve_each(order[self._rules.is_switch[order]].tolist())
        # Each setting of the switches gets an equal share, however little of it is legal.
        self._cases = np.arange(len(self._weights))
        waiting = order[~self._rules.is_switch[order]].tolist()
        while in_turn and waiting:
            if not self.is_complete and (not self._may_thin or self._legal_share() >= 2 * ENOUGH):
                return
            waiting = [axis for axis in waiting if self._halve(axis)]
        self._halve_each(waiting)

    def legal_points(self) -> Floats:
        marks, is_legal = self._random_points()
        order = np.argsort(self._rng.exponential(size=len(is_legal)) / self._even_weights())
        return marks[:, order[is_legal[order]]]

    def _halve_each(self, axes: list[int]) -> None:
        for axis in axes:
            while self._halve(axis):
                pass

    def _halve(self, axis: int) -> bool:
        """Whether there was anything to halve."""
        row, scale = self._rows[axis], self._rules.axes.parameters[axis].scale
        is_cut = (self._low[row] < self._high[row]) & (self.is_complete or self._may_thin)
        if is_cut.any():  # halving an inactive parameter would only make duplicates
            is_cut &= self._rules.conditions.may_be_active(axis, self._rows, self._low, self._high)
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
        self._drop_forbidden(self._rules.clauses_of.of(np.array([axis]))[1])
        if len(self._weights) > self.most:
            self._thin()
        return True

    def _drop_forbidden(self, clauses: Ints) -> None:
        may_be_legal = self._rules.may_be_legal(clauses, self._rows, self._low, self._high)
        if not may_be_legal.all():
            self._keep(np.flatnonzero(may_be_legal))

    def _thin(self) -> None:
        """Keeps boxes by their weight, one from each stretch of the row of boxes."""
        self.is_complete = False
        ends = np.cumsum(self._even_weights())
        draws = (np.arange(self.most) + self._rng.random(self.most)) * ends[-1] / self.most
        self._weights = np.bincount(np.searchsorted(ends[:-1], draws)).astype(float)
        self._keep(np.flatnonzero(self._weights))

    def _even_weights(self) -> Floats:
        weights = np.maximum(self._weights, 1e-300)
        return weights / np.bincount(self._cases, weights)[self._cases]

    def _keep(self, boxes: Ints) -> None:
        self._low, self._high = self._low.take(boxes, axis=1), self._high.take(boxes, axis=1)
        self._weights, self._cases = self._weights[boxes], self._cases[boxes]

    def _legal_share(self) -> float:
        """Of random points, in the setting of the switches where it is least, if they are few."""
        is_legal = self._random_points()[1]
        counts = np.bincount(self._cases)
        shares = np.bincount(self._cases, is_legal)[counts > 30] / counts[counts > 30]
        return float(shares.min(initial=is_legal.sum() / max(len(is_legal), 1)))

    def _random_points(self) -> tuple[Floats, Bools]:
        """One in each box, and whether it is legal."""
        scale, low, high = self._rules.axes.scale(self._axes[:, None]), self._low, self._high
        starts = scale.positions(low) - scale.widths(low) / 2
        drawn = scale.marks(starts + self._rng.random(low.shape) * scale.volumes(low, high))
        marks = np.zeros((len(self._rows), low.shape[1]))
        marks[self._axes] = np.clip(drawn, low, high)
        return marks[self._axes], self._rules.is_legal(marks)
