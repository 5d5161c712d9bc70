"""All parameters together: which combinations are legal, and how to list or sample them."""

from collections.abc import Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from math import isnan

import numpy as np

from tuner.space.expression import Expression
from tuner.space.parameter import Parameter
from tuner.space.values import Candidate
from tuner.stats.arrays import Bools, Floats

MAX_LISTED = 20_000  # a larger grid is searched or sampled, never expanded
_MAX_PARTIAL = 5 * MAX_LISTED  # while listing, before all forbidden rules can be applied
_SAMPLE_BATCH = 1024


class Space:
    """Raises graphlib.CycleError if the conditions depend on each other."""

    def __init__(
        self, parameters: Sequence[Parameter], forbidden: Sequence[Expression] = ()
    ) -> None:
        self.parameters = tuple(parameters)
        self.forbidden = tuple(forbidden)
        self.by_name = {parameter.name: parameter for parameter in parameters}
        self.formulas = tuple(parameter for parameter in parameters if parameter.variables)
        self._columns = {name: column for column, name in enumerate(self.by_name)}
        parents = {p.name: p.when.names if p.when else () for p in parameters}
        self._parents_first = [self.by_name[n] for n in TopologicalSorter(parents).static_order()]

    def decode(self, point: Floats) -> Candidate:
        """A position of NaN is an inactive parameter."""
        pairs = zip(self.parameters, point.tolist(), strict=True)
        return {p.name: p.value_at(position) for p, position in pairs if not isnan(position)}

    def encode(self, candidate: Candidate) -> Floats:
        return np.array([p.position_of(candidate.get(p.name)) for p in self.parameters])

    def allows(self, candidate: Candidate) -> bool:
        return not any(rule.holds(candidate) for rule in self.forbidden)

    def without_inactive(self, given: Candidate) -> Candidate:
        """A parameter whose parent is left to the solver's default is passed as given."""
        active = dict(given)
        for parameter in self._parents_first:
            if parameter.when and not parameter.when.holds(active):
                left_to_solver = any(name not in given for name in parameter.when.names)
                if not left_to_solver or parameter.when.truth(active) is False:
                    active.pop(parameter.name, None)
        return {name: active[name] for name in self.by_name if name in active}

    def repair(self, points: Floats) -> Floats:
        """Snap to legal values, blank the inactive ones, and leave out forbidden rows."""
        points = points.copy()
        for parameter in self._parents_first:
            column = self._columns[parameter.name]
            snapped = parameter.snap(np.nan_to_num(points[:, column], nan=0.5))
            points[:, column] = np.where(self.holds(parameter.when, points), snapped, np.nan)
        for rule in self.forbidden:
            points = points[~self.holds(rule, points)]
        return points

    def holds(self, expression: Expression | None, points: Floats) -> Bools:
        """Evaluates once for each distinct combination of the parameters it names."""
        if expression is None or not len(points):
            return np.ones(len(points), dtype=bool)
        named = points[:, [self._columns[name] for name in expression.names]]
        distinct, which = np.unique(np.nan_to_num(named, nan=-1.0), axis=0, return_inverse=True)
        truths = [
            expression.holds(
                {
                    name: self.by_name[name].value_at(position)
                    for name, position in zip(expression.names, row, strict=True)
                    if position >= 0
                }
            )
            for row in distinct.tolist()
        ]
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
