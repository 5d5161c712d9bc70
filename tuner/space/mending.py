"""Moves points that break rules to legal points nearby.

In each round, one parameter of a broken clause gives way as little as it can. A point that this
does not mend takes the values of its broken clauses from a legal example.
"""

from collections.abc import Callable

import numpy as np

from tuner.space.line_search import find_moves
from tuner.space.rules import Rules, none_of
from tuner.space.stacks import Sheet, Stack
from tuner.stats.arrays import Bools, Floats, Ints

_ROUNDS = 12
_MOST_CHOICES = 8  # parameters of one clause that are tried in a round
_HOLDING_ROUNDS = 3
_FEW_CHANGES = 8  # what holding a parameter may cost


class Mender:
    """`examples` gives legal points. It is called only when they are needed."""

    def __init__(
        self, rules: Rules, examples: Callable[[], Floats], rng: np.random.Generator
    ) -> None:
        self._rules, self._axes, self._examples, self._rng = rules, rules.axes, examples, rng

    def mended(self, wanted: Floats, rounds: int = _ROUNDS) -> Floats:
        """The points in their order, without those that could not be mended."""
        broken = self._rules.broken(wanted)
        own = np.flatnonzero(broken.any(axis=0))
        if not len(own):
            return wanted
        marks, is_legal = wanted.copy(), np.ones(wanted.shape[1], dtype=bool)
        marks[:, own], is_legal[own] = self._walk(wanted[:, own], broken[:, own], rounds)
        if len(left := np.flatnonzero(~is_legal)):
            marks[:, left], is_legal[left] = self._borrow(wanted[:, left], broken[:, left])
        return marks[:, is_legal]

    def _walk(self, wanted: Floats, at_first: Bools, rounds: int) -> tuple[Floats, Bools]:
        """The cheapest way to mend a small change is often to undo it, which finds nothing new.

        So half of the points that break few clauses first hold one parameter, and let others
        give way. If that takes too many changes, they start again without.
        """
        marks, broken = wanted.copy(), at_first.copy()
        held = self._choose_held(wanted, broken)
        is_going = np.ones(len(held), dtype=bool)
        # After more changes, an example is as near, and less often in a corner.
        most_changes = max(4, 2 * int(np.count_nonzero(self._rules.clauses_of.counts)) // 3)
        for done in range(1, rounds + 1):
            own = np.flatnonzero(is_going & broken.any(axis=0))
            if not len(own):
                break
            sheet = self._rules.sheet(marks[:, own])
            has_moved = _differs(sheet.all_marks, wanted[:, own])
            points, axes, new = self._moves(sheet, broken[:, own], held[own], has_moved)
            marks[axes, own[points]], has_moved[axes, points] = new, True
            broken[:, own] = self._rules.broken(marks[:, own])
            is_going[own] = has_moved.sum(axis=0) <= most_changes + rounds - _ROUNDS
            is_stuck = np.bincount(points, minlength=len(own)) == 0
            has_failed = broken[:, own].any(axis=0) & (is_stuck | (done == _HOLDING_ROUNDS))
            if len(failed := own[has_failed & (held[own] >= 0)]):
                other, is_legal = self._borrow(wanted[:, failed], at_first[:, failed], held[failed])
                is_near = is_legal & (_differs(other, wanted[:, failed]).sum(0) <= _FEW_CHANGES)
                marks[:, failed] = np.where(is_near, other, wanted[:, failed])
                broken[:, failed], held[failed] = at_first[:, failed] & ~is_near, -1
        return marks, none_of(broken)

    def _choose_held(self, marks: Floats, broken: Bools) -> Ints:
        """An axis for each point, or -1."""
        held = np.full(marks.shape[1], -1)
        is_holding = (broken.sum(axis=0) <= _HOLDING_ROUNDS) & (self._rng.random(len(held)) < 0.5)
        clauses, points = np.nonzero(broken & is_holding)
        has_others = self._rules.axes_of.counts[clauses] > 1
        clauses, points = clauses[has_others], points[has_others]
        tasks, axes = self._choices(marks, clauses, points, 1)
        held[points[tasks]] = axes
        return held

    def _moves(
        self, sheet: Sheet, broken: Bools, held: Ints, has_moved: Bools
    ) -> tuple[Ints, Ints, Floats]:
        """The point, axis and new mark of the best move for each of some broken clauses."""
        rules = self._rules
        clauses, points = self._unrelated(broken)
        tasks, axes = self._choices(sheet.all_marks, clauses, points, _MOST_CHOICES)
        is_free = axes != held[points[tasks]]
        tasks, axes = tasks[is_free], axes[is_free]
        if not len(tasks):
            return tasks, axes, np.empty(0)
        moves = find_moves(rules, sheet, clauses[tasks], points[tasks], axes, self._rng)
        tasks, axes = tasks[moves.searches], axes[moves.searches]
        points = points[tasks]

        which, touched = rules.clauses_of.of(axes)
        trials = points[which], axes[which], moves.marks[None, which]
        [after] = rules.clauses.tried(Stack.is_broken, sheet, touched, *trials)
        harm = np.bincount(which, after - broken[touched, points[which]], len(axes))
        harm = harm + 0.5 * (has_moved[axes, points] & (harm >= 0))  # or two moves undo each other
        lengths = self._lengths(axes, sheet.all_marks[axes, points], moves.marks)
        lengths *= self._rng.exponential(size=len(lengths))  # so that not always the same gives way
        order = np.lexsort((lengths, moves.shortfalls, harm, tasks))
        best = order[_ranks(tasks[order]) == 0]
        return points[best], axes[best], moves.marks[best]

    def _unrelated(self, broken: Bools) -> tuple[Ints, Ints]:
        """Broken clauses and their points. Those of one point share no parameter."""
        clauses, points = np.nonzero(broken)
        tasks, axes = self._rules.axes_of.of(clauses)
        turns, cells = self._rng.random(len(clauses))[tasks], (axes, points[tasks])
        first = np.ones((len(self._axes.parameters), broken.shape[1]))
        np.minimum.at(first, cells, turns)
        is_first = np.bincount(tasks, turns > first[cells], len(clauses)) == 0
        return clauses[is_first], points[is_first]

    def _choices(self, marks: Floats, clauses: Ints, points: Ints, most: int) -> tuple[Ints, Ints]:
        """Some axes of each clause, after its place. First those where a legal point differs."""
        tasks, axes = self._rules.axes_of.of(clauses)
        longest = self._rules.axes_of.counts[clauses].max(initial=0)
        if longest <= most:
            return tasks, axes
        legal = np.full(len(marks), np.nan)
        if longest > _MOST_CHOICES and not self._axes.has_origin.all() and self._examples().size:
            legal = np.where(self._axes.has_origin, np.nan, self._examples()[:, 0])
        is_usual = ~_differs(marks[axes, points[tasks]], legal[axes])
        order = np.argsort(2 * tasks + is_usual + self._rng.random(len(tasks)))
        chosen = order[_ranks(tasks) < most]
        return tasks[chosen], axes[chosen]

    def _lengths(self, axes: Ints, old: Floats, new: Floats) -> Floats:
        """A change of name, or of whether it is passed, is long; less so back to the origin."""
        lengths = np.abs(self._axes.positions(axes, new) - self._axes.positions(axes, old))
        is_along = self._axes.is_ordered[axes] & ~np.isnan(lengths)
        return np.where(is_along, lengths, np.where(np.isnan(new), 0.5, 1.0))

    def _borrow(
        self, wanted: Floats, broken: Bools, held: Ints | None = None
    ) -> tuple[Floats, Bools]:
        """Takes more and more from the nearest example, so it ends at that one at the latest."""
        marks, examples = wanted.copy(), self._examples()
        if not examples.size:
            return marks, np.zeros(marks.shape[1], dtype=bool)
        weights = self._named(broken).astype(float)
        if held is not None:
            weights[held, np.arange(len(held))] = 100.0
        own, others = (
            np.nan_to_num(self._axes.positions(self._axes.all, each), nan=-1.0)
            for each in (wanted, examples)
        )
        distances = weights.T @ others**2 - 2 * (weights * own).T @ others
        # Chance decides among examples that are about as near.
        nearest = examples[:, (distances + 1e-3 * self._rng.random(others.shape[1])).argmin(axis=1)]
        while (is_taken := self._named(broken) & _differs(marks, nearest)).any():
            marks[is_taken] = nearest[is_taken]
            broken = self._rules.broken(marks)
        return marks, none_of(broken)

    def _named(self, broken: Bools) -> Bools:
        """For each axis and point, whether a broken clause names it."""
        clauses, points = np.nonzero(broken)
        tasks, axes = self._rules.axes_of.of(clauses)
        named = np.zeros((len(self._axes.parameters), broken.shape[1]), dtype=bool)
        named[axes, points[tasks]] = True
        return named


def _differs(a: Floats, b: Floats) -> Bools:
    return (a != b) & ~(np.isnan(a) & np.isnan(b))


def _ranks(ordered: Ints) -> Ints:
    """How many equal numbers come before each."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
