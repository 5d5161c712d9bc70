"""Which parameter of a broken clause gives way, and where it goes."""

from typing import NamedTuple

import numpy as np

from tuner.space.line_search import Options, find_options
from tuner.space.rules import Changes, Rules, none_of
from tuner.space.stacks import Sheet
from tuner.stats.arrays import Bools, Floats, Ints

_MOST_CHOICES = 4  # parameters of one clause that are tried in a round
_MOST_TRIED = 30_000  # pairs of a listed value and a clause, in a round


class Moves(NamedTuple):
    points: Ints
    axes: Ints
    marks: Floats
    to_come: Floats  # how many more such moves its clause needs
    tried_all: Bools  # for each point, with a move or not: whether no broken clause has other axes


class _Tasks(NamedTuple):
    """An axis of a broken clause of a point. Those with one number compete."""

    numbers: Ints
    clauses: Ints
    points: Ints
    axes: Ints

    def at(self, places: Ints | Bools) -> _Tasks:
        return _Tasks._make(field[places] for field in self)


class Mover:
    """Where a point differs most from the `reference`, it most likely broke a clause."""

    def __init__(self, rules: Rules, reference: Floats, rng: np.random.Generator) -> None:
        self._rules, self._axes, self._reference, self._rng = rules, rules.axes, reference, rng

    def suspects(self, marks: Floats, broken: Bools) -> Ints:
        """For each point, the axis that most likely broke a clause with several; or -1."""
        found = np.full(marks.shape[1], -1)
        tasks = self._likeliest(self._tasks(broken), marks, 1)
        tasks = tasks.at(self._rules.axes_of.counts[tasks.clauses] > 1)
        found[tasks.points] = tasks.axes
        return found

    def moves(self, marks: Floats, broken: Bools, held: Ints, has_moved: Bools) -> Moves:
        """The best move for each of some broken clauses. A point's `held` axis stays."""
        sheet, tasks = self._rules.sheet(marks), self._unrelated(self._tasks(broken), marks)
        tasks = self._likeliest(tasks.at(tasks.axes != held[tasks.points]), marks, _MOST_CHOICES)
        tried_all = none_of(broken[self._rules.axes_of.counts > _MOST_CHOICES])
        if not len(tasks.numbers):
            return Moves(tasks.points, tasks.axes, np.empty(0), np.empty(0), tried_all)
        options = find_options(self._rules, sheet, *tasks[1:], self._rng)
        harms = self._harms(sheet, broken, tasks, options)
        is_open = ~np.isin(tasks.numbers, tasks.numbers[options.searches[harms < 0]])
        if len((others := self._other_values(sheet, tasks, is_open)).searches):
            options = Options._make(map(np.concatenate, zip(options, others, strict=True)))
            harms = np.concatenate([harms, self._harms(sheet, broken, tasks, others)])
        numbers, _, points, axes = tasks.at(options.searches)
        harms = harms + 0.5 * (has_moved[axes, points] & (harms >= 0))  # or it may go to and fro
        lengths = self._lengths(axes, marks[axes, points], options.marks)
        lengths *= 1 + self._rules.conditions.descendants[axes]  # which may come or go with it
        lengths *= self._rng.exponential(size=len(lengths))  # so that not always the same gives way
        order = np.lexsort((lengths, options.to_come, harms, numbers))
        best = order[_ranks(numbers[order]) == 0]
        return Moves(
            points[best], axes[best], options.marks[best], options.to_come[best], tried_all
        )

    def _tasks(self, broken: Bools) -> _Tasks:
        clauses, points = np.nonzero(broken)
        numbers, axes = self._rules.axes_of.of(clauses)
        return _Tasks(numbers, clauses[numbers], points[numbers], axes)

    def _unrelated(self, tasks: _Tasks, marks: Floats) -> _Tasks:
        """Clauses of one point that share no parameter, so that all can be mended at once."""
        turns, cells = self._rng.random(len(tasks.numbers) + 1), (tasks.axes, tasks.points)
        turns, first = turns[np.searchsorted(tasks.numbers, tasks.numbers)], np.ones(marks.shape)
        np.minimum.at(first, cells, turns)
        return tasks.at(np.bincount(tasks.numbers, turns > first[cells])[tasks.numbers] == 0)

    def _likeliest(self, tasks: _Tasks, marks: Floats, most: int) -> _Tasks:
        """At most that many axes of each clause, drawn by how far they are from the reference."""
        is_kept = _ranks(tasks.numbers) < most
        if is_kept.all():
            return tasks
        own, usual = marks[tasks.axes, tasks.points], self._reference[tasks.axes]
        chances = self._lengths(tasks.axes, usual, own) ** 2 * differs(own, usual) + 1e-9
        turns = self._rng.exponential(size=len(own)) / chances
        return tasks.at(np.argsort(tasks.numbers + 0.5 + np.log(turns + 1e-12) / 100)[is_kept])

    def _other_values(self, sheet: Sheet, tasks: _Tasks, is_open: Bools) -> Options:
        """Where the nearest value breaks other clauses, another one of a list may not."""
        levels = self._axes.levels[tasks.axes] * is_open
        work = levels * self._rules.clauses_of.counts[tasks.axes]
        work[(levels <= 2) | (work > _MOST_TRIED / 10)] = 0
        searches = np.flatnonzero((work > 0) & (np.cumsum(work) <= _MOST_TRIED))
        searches = searches.repeat(levels[searches])
        marks, own = _ranks(searches).astype(float), tasks.at(searches)
        if len(searches):
            changes = Changes(own.points, own.axes, marks[None])
            is_mended = ~self._rules.broken_after(sheet, own.clauses, changes)[0]
            searches, marks = searches[is_mended], marks[is_mended]
        return Options(searches, marks, np.zeros(len(marks)))

    def _harms(self, sheet: Sheet, broken: Bools, tasks: _Tasks, options: Options) -> Floats:
        """How many more clauses are broken after each."""
        _, _, points, axes = tasks.at(options.searches)
        which, clauses = self._rules.clauses_of.of(axes)
        changes = Changes(points, axes, options.marks[None]).at(which)
        after = self._rules.broken_after(sheet, clauses, changes)[0].astype(float)
        return np.bincount(which, after - broken[clauses, changes.points], len(axes)).astype(float)

    def _lengths(self, axes: Ints, old: Floats, new: Floats) -> Floats:
        """A change of name, or of whether it is passed, is long; less so back to the origin."""
        lengths = np.abs(self._axes.positions(axes, new) - self._axes.positions(axes, old))
        is_along = self._axes.is_ordered[axes] & ~np.isnan(lengths)
        return np.where(is_along, lengths, np.where(np.isnan(new), 0.5, 1.0))


def differs(a: Floats, b: Floats) -> Bools:
    return (a != b) & ~(np.isnan(a) & np.isnan(b))


def _ranks(ordered: Ints) -> Ints:
    """How many equal numbers come before each."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
