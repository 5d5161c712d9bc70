"""Which points break which clauses of the rules, and which parameters those tie together."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tuner.space.clauses import Clause, cut
from tuner.space.conditions import Conditions
from tuner.space.distance import FAR
from tuner.space.expression import Expression
from tuner.space.links import Links
from tuner.space.program import FIRST_CODE, Program, names_in
from tuner.space.stacks import Sheet, Stack, Stacks, Trials
from tuner.stats.arrays import Bools, Floats, Ints

_HOLDS = 2  # the state of a test or a clause; 1 if it only may hold, and 0 if it fails


class Changes(NamedTuple):
    """Each is a point of a sheet with other marks on one axis, and has a column of such marks."""

    points: Ints
    axes: Ints
    marks: Floats

    def at(self, places: Ints) -> Changes:
        return Changes(self.points[places], self.axes[places], self.marks[:, places])


class Rules:
    """A point is legal if it breaks no clause.

    Nobody knows the value of a parameter that is left to the solver. So a clause is also broken if
    it may hold for such a value, unless all its parameters are still at their origin.
    """

    def __init__(self, conditions: Conditions, clauses: Sequence[Clause]) -> None:
        self.conditions, self.axes, self._clauses = conditions, conditions.axes, clauses
        self.all = np.arange(len(clauses))
        numbers: dict[Program, int] = {}
        self._tests_of = Links([[numbers.setdefault(t, len(numbers)) for t in c] for c in clauses])
        self._tests = Stacks(self.axes, list(numbers))
        self._named = [
            sorted({self.axes.numbers[name] for test in clause for name in names_in(test)})
            for clause in clauses
        ]
        naming: list[list[int]] = [[] for _ in self.axes.parameters]
        for clause, named in enumerate(self._named):
            for axis in named:
                naming[axis].append(clause)
        self.axes_of, self.clauses_of = Links(self._named), Links(naming)
        self.named = np.flatnonzero(self.clauses_of.counts)
        self._has_doubts = bool(self.axes.may_hide[self.named].any())
        # A child without an origin has a mark even while it is inactive. Its parents tell.
        self._tells = self.axes.has_origin | np.array(
            [not p.when for p in self.axes.parameters], bool
        )

    @classmethod
    def of(cls, conditions: Conditions, forbidden: Sequence[Expression]) -> Rules:
        return cls(conditions, [c for rule in forbidden for c in cut(rule.node, conditions.nodes)])

    def sheet(self, marks: Floats) -> Sheet:
        return Sheet(self._tests, marks)

    def broken(self, marks: Floats) -> Bools:
        """For each clause and point."""
        if not self._has_doubts:
            return self._states(marks) == _HOLDS
        marks = self.conditions.settled(marks)  # a mark that is not passed settles no doubt
        is_away = ~np.isnan(marks) & self._tells[:, None]
        has_moved = self.axes_of.fold(np.logical_or, is_away, False, self.all)
        return self._states(marks) + has_moved >= _HOLDS

    def is_legal(self, marks: Floats) -> Bools:
        return none_of(self.broken(marks))

    def is_surely_legal(self, marks: Floats) -> Bools:
        """Whatever the solver's own values are."""
        return none_of(self._states(self.conditions.settled(marks)) > 0)

    def broken_after(self, sheet: Sheet, clauses: Ints, changes: Changes) -> Bools:
        """Each clause after its own changes."""
        states = np.minimum.reduceat(*self._tried(_state, sheet, clauses, changes), axis=1)
        return states + self._has_moved(sheet, clauses, changes) >= _HOLDS

    def shortfalls(self, sheet: Sheet, clauses: Ints, changes: Changes) -> Floats:
        """How far each clause is from being mended after its own changes: zero if it is."""
        own, starts = self._tried(_shortfall, sheet, clauses, changes)
        with np.errstate(all="ignore"):  # one test must fail, and a product shows each the way
            product = np.fmin(np.multiply.reduceat(np.abs(own), starts, axis=1), FIRST_CODE)
        is_mended = np.logical_or.reduceat(own == 0, starts, axis=1)
        if self._has_doubts:
            is_doubt = np.logical_or.reduceat(own < 0, starts, axis=1)
            is_mended |= is_doubt & ~self._has_moved(sheet, clauses, changes)
        return np.where(is_mended, 0.0, product)

    def may_be_legal(self, clauses: Ints, rows: Ints, low: Floats, high: Floats) -> Bools:
        """For each box. `rows` says where each axis is in the boxes' marks."""
        tests = np.unique(self._tests_of.of(clauses)[1])
        may_fail = np.empty((self._tests.count, low.shape[1]), dtype=bool)
        for stack, members, own in self._tests.among(tests):
            truths = stack.bounds(members, rows, low, high)
            may_fail[tests[own]] = truths.may_be_false | truths.may_be_unknown
        return none_of(~self._tests_of.fold(np.logical_or, may_fail, False, clauses))

    @cached_property
    def is_on_marks(self) -> bool:
        """Whether the marks cover all that could make a point surely legal, unlike some origins."""
        is_beside = self.axes.has_origin & np.isnan(self.axes.origin_marks)
        if "presence" not in self._tests.reads:
            is_beside &= ~self.axes.may_hide
        return not is_beside[self.named].any()

    @cached_property
    def is_switch(self) -> Bools:
        """For each axis: its listed values are tested one by one, so each is a case of its own."""
        is_tested = np.zeros(len(self.axes.parameters), dtype=bool)
        for kind in self._tests.reads.keys() - {"number"}:
            is_tested[self._tests.reads[kind]] = True
        is_tested |= self.conditions.descendants > 0
        return is_tested & (self.axes.levels > 0)

    @cached_property
    def groups(self) -> list[Rules]:
        """No clause ties the parameters of one to those of another."""
        labels = np.arange(len(self.axes.parameters))
        for named in self._named:
            labels[np.isin(labels, labels[named])] = labels[named[0]] if named else 0
        groups: dict[int, list[Clause]] = {}
        for clause, named in zip(self._clauses, self._named, strict=True):
            groups.setdefault(labels[named[0]] if named else -1, []).append(clause)
        if len(groups) == 1:
            return [self]
        return [Rules(self.conditions, clauses) for clauses in groups.values()]

    def _states(self, marks: Floats) -> np.ndarray:
        tests = self._tests.table(_state, self.sheet(marks))
        return self._tests_of.fold(np.minimum, tests, _HOLDS, self.all)

    def _tried(
        self,
        measure: Callable[[Stack, Ints, Trials], Any],
        sheet: Sheet,
        clauses: Ints,
        changes: Changes,
    ) -> tuple[Floats, Ints]:
        """A column for each test of each clause, and where each clause starts."""
        places, tests = self._tests_of.of(clauses)
        found = np.empty((len(changes.marks), len(tests)))
        for stack, members, own in self._tests.among(tests):
            found[:, own] = measure(stack, members, Trials(sheet, *changes.at(places[own])))
        counts = self._tests_of.counts[clauses]
        return found, np.cumsum(counts) - counts

    def _has_moved(self, sheet: Sheet, clauses: Ints, changes: Changes) -> Any:
        if not self._has_doubts:
            return False
        places, axes = self.axes_of.of(clauses)
        is_away = ~np.isnan(sheet.all_marks[axes, changes.points[places]]) & self._tells[axes]
        others = np.bincount(places, is_away & (axes != changes.axes[places]), len(clauses))
        return (others > 0) | ~np.isnan(changes.marks)


def none_of(broken: Bools) -> Bools:
    """For each point, whether it breaks none of these clauses."""
    return np.logical_not(broken.any(axis=0))


def _state(stack: Stack, members: Ints, source: Sheet | Trials) -> np.ndarray:
    holds = stack.holds(members, source)
    return holds.view(np.int8) + (holds | (stack.doubts(members, source) > 0))


def _shortfall(stack: Stack, members: Ints, trials: Trials) -> Floats:
    """How far a test is from failing. Negative if it only may hold."""
    distances = stack.distances(members, trials)
    return np.where(distances > 0, distances, -FAR * stack.doubts(members, trials))
