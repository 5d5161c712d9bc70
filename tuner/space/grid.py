"""All legal points of a space without ranges."""

from collections.abc import Sequence

import numpy as np

from tuner.space.conditions import Conditions
from tuner.space.expression import Expression
from tuner.space.rules import Rules
from tuner.stats.arrays import Floats

MAX_LISTED = 20_000  # a larger grid is searched or sampled, never expanded
_MAX_PARTIAL = 5 * MAX_LISTED  # while listing, before all forbidden rules can be applied


def list_grid(conditions: Conditions, forbidden: Sequence[Expression]) -> Floats | None:
    """In the order of the scenario; None if they are too many to list."""
    axes, waiting = conditions.axes, list(forbidden)
    typed_order = np.zeros((len(axes.parameters), 1), dtype=np.int32)
    marks = np.zeros(typed_order.shape)
    done: set[str] = set()
    for axis in conditions.order.tolist():
        parameter = axes.parameters[axis]
        is_active = conditions.is_active(axis, marks)
        copies = np.where(is_active, len(parameter.values), 1)
        if copies.sum() > _MAX_PARTIAL:
            return None
        marks, typed_order = marks.repeat(copies, 1), typed_order.repeat(copies, 1)
        cells = axis, is_active.repeat(copies)
        typed_order[cells] = np.tile(np.arange(len(parameter.values)), is_active.sum())
        own = parameter.scale.marks(np.array([parameter.position_of(v) for v in parameter.values]))
        marks[cells] = own[typed_order[cells]]
        done.add(parameter.name)
        if ready := [rule for rule in waiting if done.issuperset(rule.names)]:
            waiting = [rule for rule in waiting if not done.issuperset(rule.names)]
            is_legal = Rules.of(conditions, ready).is_legal(marks)
            marks, typed_order = marks[:, is_legal], typed_order[:, is_legal]
    if marks.shape[1] > MAX_LISTED:
        return None
    return conditions.points(marks[:, np.lexsort(typed_order[::-1])] if done else marks)
