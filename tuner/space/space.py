"""All parameters together: which combinations are legal, and how to list or sample them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import compress, islice
from zlib import crc32

import numpy as np

from tuner.space import boxes, sparse
from tuner.space.axes import Axes
from tuner.space.conditions import Conditions
from tuner.space.conflicts import Conflict, find_conflict
from tuner.space.expression import Expression
from tuner.space.grid import MAX_LISTED as MAX_LISTED
from tuner.space.grid import list_grid
from tuner.space.mending import Mender
from tuner.space.parameter import Parameter
from tuner.space.rules import Rules
from tuner.space.values import Candidate
from tuner.stats.arrays import Bools, Floats

_SAMPLE_BATCH = 1024
_EFFORTS = (2**10, 2**12, 2**14, 2**16)  # how many boxes a search for legal points keeps


class Space:
    """Raises graphlib.CycleError if the conditions depend on each other.

    In a point, NaN is an inactive parameter, or an optional one that is at its origin.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        forbidden: Sequence[Expression] = (),
        baseline: Candidate | None = None,
    ) -> None:
        self.parameters = tuple(parameters)
        self.forbidden = tuple(forbidden)
        self.baseline = baseline
        self.defaults = {p.name: p.default for p in parameters if p.default is not None}
        self.by_name = {parameter.name: parameter for parameter in parameters}
        self.formulas = tuple(parameter for parameter in parameters if parameter.variables)
        parents = {p.name: p.when.names if p.when else () for p in parameters}
        self._parents_first = [self.by_name[n] for n in TopologicalSorter(parents).static_order()]

    def around(self, baseline: Candidate | None, needed: Collection[str] = ()) -> Space:
        """With the baseline over the defaults as its origin. The `needed` are always passed."""
        origin = self.defaults | (baseline or {})
        unset = set() if baseline is None else self.left_to_solver(baseline).difference(needed)
        parameters = [
            replace(
                p,
                origin=origin.get(p.name),
                may_be_left_out=p.name in unset and p.name not in origin,
            )
            for p in self.parameters
        ]
        return Space(parameters, self.forbidden, baseline)

    def narrowed(self, rules: Iterable[Expression]) -> Space:
        return Space(self.parameters, [*self.forbidden, *rules], self.baseline)

    @cached_property
    def origin(self) -> Floats | None:
        """Has the defaults of inactive parameters too. None with neither baseline nor defaults."""
        if self.baseline is None and not self.defaults:
            return None
        return np.array([parameter.origin_position for parameter in self.parameters])

    def decode(self, point: Floats) -> Candidate:
        return self.decode_all(point[None])[0]

    def decode_all(self, points: Floats) -> list[Candidate]:
        has_value = ~np.isnan(points)
        is_beside = [p.is_optional and p.origin is not None for p in self.parameters]
        if any(is_beside):
            has_value |= self.active(points) & is_beside
        rows = zip(self._axes.marks(points).T.tolist(), has_value.tolist(), strict=True)
        return [
            {
                p.name: p.value_of(mark)
                for p, mark in compress(zip(self.parameters, marks, strict=True), own)
            }
            for marks, own in rows
        ]

    def encode(self, candidate: Candidate) -> Floats:
        values = self.effective(candidate)
        return np.array([p.position_of(values.get(p.name)) for p in self.parameters])

    def allows(self, candidate: Candidate) -> bool:
        values = self.effective(candidate) if self.forbidden else candidate
        return not any(rule.holds(values) for rule in self.forbidden)

    def effective(self, candidate: Candidate) -> Candidate:
        """What the solver works with: also the defaults of active parameters that are left out."""
        return self._settled(candidate)[0] | candidate if self.defaults else candidate

    def left_to_solver(self, candidate: Candidate) -> set[str]:
        """The parameters that may be active, but whose values only the solver knows."""
        return self._settled(candidate)[1]

    def without_inactive(self, given: Candidate) -> Candidate:
        """What is passed for the given values, with the defaults that the solver must be told."""
        values = self._settled(given)[0]
        return {
            p.name: values[p.name]
            for p in self.parameters
            if p.name in values and (p.name in given or p.passes_default)
        }

    def _settled(self, given: Candidate) -> tuple[Candidate, set[str]]:
        """The values of the active parameters, and the names of those whose values are unknown.

        A parameter whose condition hangs on an unknown value counts as active if it is given.
        """
        values: Candidate = {}
        unknown: set[str] = set()
        for p in self._parents_first:
            truth = p.when.truth(values) if p.when else True
            if truth or (truth is None and p.when and unknown.intersection(p.when.names)):
                if (value := given.get(p.name, p.default if truth else None)) is None:
                    unknown.add(p.name)
                else:
                    values[p.name] = value
        return values, unknown

    def repair(self, points: Floats) -> Floats:
        """Snaps to legal values, blanks the inactive ones, and moves forbidden rows to legal ones.

        A row that cannot be mended is left out. The same points always give the same result.
        """
        marks = self._axes.marks(points)
        if not self.forbidden:
            return self._conditions.points(marks)
        marks = self._conditions.settled(marks)  # what mending makes active starts at its origin
        rng = np.random.default_rng(crc32(np.nan_to_num(marks, nan=-1.0).tobytes()))
        return self._points(Mender(self._rules, lambda: self._examples, rng).mended(marks))

    def active(self, points: Floats) -> Bools:
        """Which cells are active under the conditions."""
        if not self._conditions.nodes:
            return np.ones(points.shape, dtype=bool)
        return self._conditions.active(self._axes.marks(points)).T

    @cached_property
    def grid(self) -> Floats | None:
        """Every legal point, in the order of the scenario; None if they are too many to list."""
        if self.formulas or any(parameter.range for parameter in self.parameters):
            return None
        return list_grid(Conditions(self._axes, self._parents_first, ()), self.forbidden)

    def sample(self, count: int, seed: int) -> Floats:
        """Distinct legal points; fewer if no more are found. A larger count only adds."""
        rng = np.random.default_rng(seed)
        if self.grid is not None:
            return self.grid[np.sort(rng.permutation(len(self.grid))[:count])]
        found: dict[bytes, Floats] = {}
        for points in self._batches(count, rng, np.random.default_rng([seed, 1])):
            for point in points:
                found.setdefault(point.tobytes(), point)
            if len(found) >= count:
                break
        return np.array(list(found.values())[:count]).reshape(-1, len(self.parameters))

    @property
    def has_points(self) -> bool:
        """Whether a search can find a point that is legal whatever the solver's values are."""
        return not self.forbidden or bool(self._rules.is_surely_legal(self._examples).any())

    def conflict(self) -> Conflict:
        """Why it has no points."""
        return find_conflict(self._conditions, self.forbidden, self.grid is not None)

    def _batches(
        self, count: int, rng: np.random.Generator, other_rng: np.random.Generator
    ) -> Iterator[Floats]:
        """First the legal ones among random points, which stored races have as their sample."""
        for _ in range(50 + 4 * count // _SAMPLE_BATCH):
            marks = self._axes.marks(rng.random((_SAMPLE_BATCH, len(self.parameters))))
            yield self._points(marks[:, self._rules.is_legal(marks)])
        batches = sparse.batches(self._rules, _EFFORTS, other_rng, is_even=True)
        yield from map(self._points, islice(batches, 1))
        listed = boxes.list_all(self._rules, self._axes.all.ravel(), boxes.MOST_BOXES, other_rng)
        yield from map(self._points, batches if listed is None else [listed])

    def _points(self, legal: Floats) -> Floats:
        points = self._conditions.points(legal)
        if self._axes.is_too_fine:
            return points[self._rules.is_legal(self._axes.marks(points))]
        return points

    @cached_property
    def _examples(self) -> Floats:
        """The marks of some legal points, and of the origin if it is legal."""
        origin = self._axes.marks(np.full((1, len(self.parameters)), np.nan))
        batches = sparse.batches(self._rules, _EFFORTS, np.random.default_rng(0))
        found = next(batches, origin[:, :0])[:, : _EFFORTS[0]]
        return np.hstack([found, origin[:, self._rules.is_legal(origin)]])

    @cached_property
    def _axes(self) -> Axes:
        return Axes(self.parameters)

    @cached_property
    def _rules(self) -> Rules:
        return Rules.of(self._conditions, self.forbidden)

    @cached_property
    def _conditions(self) -> Conditions:
        """What the baseline passes though it leaves a parent to the solver is taken on trust."""
        values = self.effective(self.baseline or {})
        passed = (self.by_name[name] for name in self.baseline or {})
        on_trust = {p.name for p in passed if p.when and not p.when.holds(values)}
        return Conditions(self._axes, self._parents_first, on_trust)
