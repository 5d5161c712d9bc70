"""All parameters together: which combinations are legal, and how to list or sample them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from graphlib import TopologicalSorter
from math import isnan

import numpy as np

from tuner.space.expression import Expression
from tuner.space.parameter import OFF_AXIS, Parameter
from tuner.space.values import Candidate
from tuner.stats.arrays import Bools, Floats

MAX_LISTED = 20_000  # a larger grid is searched or sampled, never expanded
_MAX_PARTIAL = 5 * MAX_LISTED  # while listing, before all forbidden rules can be applied
_SAMPLE_BATCH = 1024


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
        self._columns = {name: column for column, name in enumerate(self.by_name)}
        parents = {p.name: p.when.names if p.when else () for p in parameters}
        self._parents_first = [self.by_name[n] for n in TopologicalSorter(parents).static_order()]

    def around(self, baseline: Candidate | None, needed: Collection[str] = ()) -> "Space":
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

    def narrowed(self, rules: Iterable[Expression]) -> "Space":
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
        if any(p.is_optional and p.origin is not None for p in self.parameters):
            points = self._marked(points)
        return [_values_at(self.parameters, row) for row in points.tolist()]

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
        """Snap to legal values, blank the inactive ones, and leave out forbidden rows."""
        snapped = np.empty_like(points)
        for column, parameter in enumerate(self.parameters):
            snapped[:, column] = parameter.snap(points[:, column])
        marked = self._marked(snapped)
        for rule in self.forbidden:
            marked = marked[~self.holds(rule, marked)]
        return np.where(marked == OFF_AXIS, np.nan, marked)

    def active(self, points: Floats) -> Bools:
        """Which cells are active under the conditions."""
        return ~np.isnan(self._marked(points))

    def _marked(self, points: Floats) -> Floats:
        """NaN in exactly the inactive cells: an active cell without a position is OFF_AXIS."""
        marked = np.where(np.isnan(points), OFF_AXIS, points)
        for parameter in self._parents_first:
            if parameter.when:
                is_active = self.holds(parameter.when, marked)
                if parameter.name in self._passed_on_trust:
                    is_active |= self._has_ancestors_at_origin(parameter, marked)
                marked[~is_active, self._columns[parameter.name]] = np.nan
        return marked

    @cached_property
    def _passed_on_trust(self) -> set[str]:
        """The baseline passes these though it leaves a parent to the solver, so they are active."""
        values = self.effective(self.baseline or {})
        parameters = (self.by_name[name] for name in self.baseline or {})
        return {p.name for p in parameters if p.when and not p.when.holds(values)}

    def _has_ancestors_at_origin(self, parameter: Parameter, marked: Floats) -> Bools:
        found = np.ones(len(marked), dtype=bool)
        for name in parameter.when.names if parameter.when else ():
            parent, column = self.by_name[name], marked[:, self._columns[name]]
            found &= np.isnan(column) | np.isin(column, [OFF_AXIS, parent.origin_position])
            found &= self._has_ancestors_at_origin(parent, marked)
        return found

    def holds(self, expression: Expression | None, points: Floats) -> Bools:
        """On marked points. Evaluates once for each combination of the parameters it names."""
        if expression is None or not len(points):
            return np.ones(len(points), dtype=bool)
        named = points[:, [self._columns[name] for name in expression.names]]
        distinct, which = np.unique(np.nan_to_num(named, nan=np.inf), axis=0, return_inverse=True)
        parameters = [self.by_name[name] for name in expression.names]
        rows = np.where(np.isinf(distinct), np.nan, distinct).tolist()
        truths = [expression.holds(_values_at(parameters, row)) for row in rows]
        return np.array(truths)[which.ravel()]

    @cached_property
    def grid(self) -> Floats | None:
        """Every legal point, in the order of the scenario; None if they are too many to list."""
        if self.formulas or any(parameter.range for parameter in self.parameters):
            return None
        points = np.full((1, len(self.parameters)), np.nan)
        typed_order = np.zeros(points.shape, dtype=np.int32)
        done: set[str] = set()
        rules = list(self.forbidden)
        for parameter in self._parents_first:
            is_active = self.holds(parameter.when, points)
            copies = np.where(is_active, len(parameter.values), 1)
            if copies.sum() > _MAX_PARTIAL:
                return None
            points, typed_order = points.repeat(copies, 0), typed_order.repeat(copies, 0)
            cells = is_active.repeat(copies), self._columns[parameter.name]
            typed_order[cells] = np.tile(np.arange(len(parameter.values)), is_active.sum())
            positions = np.array([parameter.position_of(value) for value in parameter.values])
            points[cells] = positions[typed_order[cells]]
            done.add(parameter.name)
            for rule in [rule for rule in rules if done.issuperset(rule.names)]:
                rules.remove(rule)
                is_allowed = ~self.holds(rule, points)
                points, typed_order = points[is_allowed], typed_order[is_allowed]
        if len(points) > MAX_LISTED:
            return None
        return points[np.lexsort(typed_order.T[::-1])] if self.parameters else points

    def sample(self, count: int, seed: int) -> Floats:
        """Distinct legal points; fewer if they are hard to find. A larger count only adds."""
        rng = np.random.default_rng(seed)
        if self.grid is not None:
            return self.grid[np.sort(rng.permutation(len(self.grid))[:count])]
        found: dict[bytes, Floats] = {}
        for _ in range(50 + 4 * count // _SAMPLE_BATCH):
            for point in self.repair(rng.random((_SAMPLE_BATCH, len(self.parameters)))):
                found.setdefault(point.tobytes(), point)
            if len(found) >= count:
                break
        return np.array(list(found.values())[:count]).reshape(-1, len(self.parameters))


def _values_at(parameters: Sequence[Parameter], marked: list[float]) -> Candidate:
    return {
        p.name: p.value_at(position)
        for p, position in zip(parameters, marked, strict=True)
        if not isnan(position) and (position != OFF_AXIS or p.origin is not None)
    }
