"""Many expressions on many points at once. Those of one form run together, as a stack."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tuner.space.axes import Axes
from tuner.space.bounds import Numbers, Truths, run_bounds
from tuner.space.distance import distance_from_failing
from tuner.space.program import EXACT_UP_TO, FIRST_CODE, TRUE, Program, Step, is_read, names_in, run
from tuner.stats.arrays import Bools, Floats, Ints

_CELLS_AT_ONCE = 2**19  # of all steps together, so that they stay in the processor's cache


class Sheet:
    """Points as marks. Reading an axis for each member of a stack gives a row for each member."""

    def __init__(self, stacks: Stacks, marks: Floats, is_active: Bools | None = None) -> None:
        self.axes, self.all_marks, self._is_active = stacks.axes, marks, is_active
        self.views = {kind: np.empty_like(marks) for kind in stacks.reads}
        for kind, axes in stacks.reads.items():
            self.views[kind][axes] = self._if_active(
                axes, self.axes.view(kind, axes[:, None], marks[axes])
            )

    def marks(self, axes: Ints) -> Floats:
        return self.all_marks[axes]

    def view(self, kind: str, axes: Ints) -> Floats:
        return self.views[kind][axes]

    def exact_view(self, kind: str, axes: Ints) -> np.ndarray:
        return self._if_active(axes, self.axes.exact_view(kind, axes[:, None], self.marks(axes)))

    def spread(self, own: np.ndarray) -> np.ndarray:
        """An array with an item for each member, in the shape of what is read."""
        return own[:, None]

    def _if_active(self, axes: Ints, seen: np.ndarray) -> np.ndarray:
        return seen if self._is_active is None else np.where(self._is_active[axes], seen, np.nan)


class Trials:
    """Each member reads one point of a sheet, with other `marks` on one axis: a row for each."""

    def __init__(self, sheet: Sheet, points: Ints, axes: Ints, marks: Floats) -> None:
        self._sheet, self._points, self._axes, self._marks = sheet, points, axes, marks
        self._views: dict[str, Floats] = {}

    def marks(self, axes: Ints) -> Floats:
        return np.where(axes == self._axes, self._marks, self._cells(self._sheet.all_marks, axes))

    def view(self, kind: str, axes: Ints) -> Floats:
        if kind not in self._views:
            self._views[kind] = self._sheet.axes.view(kind, self._axes, self._marks)
        unchanged = self._cells(self._sheet.views[kind], axes)
        return np.where(axes == self._axes, self._views[kind], unchanged)

    def exact_view(self, kind: str, axes: Ints) -> np.ndarray:
        return self._sheet.axes.exact_view(kind, axes, self.marks(axes))

    def spread(self, own: np.ndarray) -> np.ndarray:
        return own

    def _cells(self, table: Floats, axes: Ints) -> Floats:
        return table.take(axes * table.shape[1] + self._points)


class Stack:
    """Programs with the same steps. Its members are their places in it."""

    def __init__(self, axes: Axes, programs: Sequence[Program]) -> None:
        self.axes, self.steps, self.size = axes, programs[0].steps, len(programs)
        data = list(zip(*(program.data for program in programs), strict=True))
        kinds = dict(enumerate(step.kind for step in self.steps))
        self.reads = {
            place: np.array([axes.numbers[name] for name in data[place]])
            for place, kind in kinds.items()
            if is_read(kind)
        }
        self._exact = {p: np.array(data[p], object) for p in kinds if kinds[p] == "constant"}
        self._constants = {place: exact.astype(float) for place, exact in self._exact.items()}
        self._is_shifted = any(axes.shifts[own].any() for own in self.reads.values())
        self._value_reads = [p for p in self.reads if kinds[p] != "presence"]
        self._has_doubts = any(axes.may_hide[self.reads[p]].any() for p in self._value_reads)

    @cached_property
    def is_large(self) -> bool:
        """Whether it may meet whole numbers that floats cannot hold."""
        results = self._bounds(np.arange(self.size), np.asarray, self.axes.whole_bounds, False)
        sizes = np.abs([end for r in results if isinstance(r, Numbers) for end in r[:2]])
        return bool(np.any((sizes >= EXACT_UP_TO) & (sizes < FIRST_CODE)))

    def _results(self, members: Ints, source: Sheet | Trials, is_exact: bool) -> list[Any]:
        constants = self._exact if is_exact else self._constants
        view = source.exact_view if is_exact else source.view

        def leaf(place: int) -> np.ndarray:
            if place in constants:
                return source.spread(constants[place][members])
            return view(self.steps[place].kind, self.reads[place][members])

        return run(self.steps, leaf, is_exact)

    def holds(self, members: Ints, source: Sheet | Trials) -> Bools:
        return self._results(members, source, self.is_large)[-1] == TRUE

    def distances(self, members: Ints, source: Sheet | Trials) -> Floats:
        """How far each is from failing. Floats show the way, but for short ranges far from zero."""
        return distance_from_failing(self.steps, self._results(members, source, self._is_shifted))

    def doubts(self, members: Ints, source: Sheet | Trials) -> Any:
        """How many of its parameters are left to the solver, where that may make it hold."""
        if not self._has_doubts:
            return 0

        def is_left_out(axes: Ints) -> Bools:
            return np.isnan(source.marks(axes)) & source.spread(self.axes.may_hide[axes])

        def read(kind: str, axes: Ints) -> Numbers:
            seen, is_free = source.view(kind, axes), is_left_out(axes) & (kind != "presence")
            low, high, _ = map(source.spread, self.axes.whole_bounds(kind, axes))
            low, high = np.where(is_free, low, seen), np.where(is_free, high, seen)
            return Numbers(low, high, np.isnan(low))

        may_hold = self._bounds(members, source.spread, read, self.is_large)[-1].may_be_true
        return sum(is_left_out(self.reads[p][members]) for p in self._value_reads) * may_hold

    def bounds(self, members: Ints, rows: Ints, low: Floats, high: Floats) -> Truths:
        """For each member and box. `rows` says where each axis is in the boxes' marks."""
        named = np.unique([axes[members] for axes in self.reads.values()]).astype(np.int64)
        seen = {
            kind: self.axes.bounds(kind, named[:, None], low[rows[named]], high[rows[named]])
            for kind in {self.steps[place].kind for place in self.reads}
        }

        def read(kind: str, axes: Ints) -> Numbers:
            own = np.searchsorted(named, axes)
            return Numbers._make(field[own] for field in seen[kind])

        return self._bounds(members, lambda own: own[:, None], read, self.is_large)[-1]

    def _bounds(
        self,
        members: Ints,
        spread: Callable[[np.ndarray], np.ndarray],
        read: Callable[[str, Ints], Numbers],
        is_large: bool,
    ) -> list[Any]:
        def leaf(place: int) -> Numbers:
            if place in self.reads:
                return read(self.steps[place].kind, self.reads[place][members])
            constant = spread(self._constants[place][members])
            return Numbers(constant, constant, np.isnan(constant))

        return run_bounds(self.steps, leaf, is_large)


class Stacks:
    """Programs, which keep their numbers."""

    def __init__(self, axes: Axes, programs: Sequence[Program]) -> None:
        self.axes, self.count = axes, len(programs)
        forms: dict[tuple[tuple[Step, ...], bool], list[int]] = {}
        for number, program in enumerate(programs):
            form = program.steps, _has_large_parameter(axes, program)
            forms.setdefault(form, []).append(number)
        self._numbers = [np.array(numbers) for numbers in forms.values()]
        self._stacks = [Stack(axes, [programs[n] for n in numbers]) for numbers in forms.values()]
        self._stack_of, self._member_of = np.zeros((2, self.count), dtype=np.int64)
        read: dict[str, set[int]] = {}
        for index, (stack, numbers) in enumerate(zip(self._stacks, self._numbers, strict=True)):
            self._stack_of[numbers], self._member_of[numbers] = index, np.arange(stack.size)
            for place, own in stack.reads.items():
                read.setdefault(stack.steps[place].kind, set()).update(own.tolist())
        self.reads = {kind: np.array(sorted(own)) for kind, own in read.items()}

    def table(self, test: Callable[[Stack, Ints, Sheet], Any], sheet: Sheet) -> np.ndarray:
        """The test of each program on each point."""
        found = np.empty((self.count, sheet.all_marks.shape[1]), dtype=np.int8)
        for stack, numbers in zip(self._stacks, self._numbers, strict=True):
            at_once = 1 + _CELLS_AT_ONCE // (1 + found.shape[1] * len(stack.steps))
            for start in range(0, stack.size, at_once):
                members = np.arange(start, min(start + at_once, stack.size))
                found[numbers[members]] = test(stack, members, sheet)
        return found

    def among(self, programs: Ints) -> Iterator[tuple[Stack, Ints, Ints | slice]]:
        """Each stack, its members among these programs, and where they are in that array."""
        stack_of = self._stack_of[programs]
        present = np.flatnonzero(np.bincount(stack_of)).tolist()
        for index in present:
            own = np.flatnonzero(stack_of == index) if len(present) > 1 else slice(None)
            yield self._stacks[index], self._member_of[programs[own]], own


def _has_large_parameter(axes: Axes, program: Program) -> bool:
    """Such programs are slow, and should not slow others of their form."""
    return any(
        axes.parameters[axes.numbers[name]].magnitude >= EXACT_UP_TO for name in names_in(program)
    )
