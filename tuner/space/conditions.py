"""Which parameters are active, for many points at once."""

from collections.abc import Collection, Sequence

import numpy as np

from tuner.space.axes import Axes
from tuner.space.parameter import Parameter
from tuner.space.program import Node, compile_node
from tuner.space.stacks import Sheet, Stack, Stacks
from tuner.stats.arrays import Bools, Floats, Ints


class Conditions:
    """Those `on_trust` are active also while all that they depend on is at its origin."""

    def __init__(
        self, axes: Axes, parents_first: Sequence[Parameter], on_trust: Collection[str]
    ) -> None:
        self.axes = axes
        self.order = np.array([axes.numbers[p.name] for p in parents_first], dtype=np.int64)
        self.nodes: dict[str, Node] = {}
        self._own: dict[int, Stacks] = {}
        ancestors: dict[str, set[str]] = {}
        depths: dict[str, int] = {}
        generations: dict[int, list[str]] = {}
        for p in parents_first:
            parents = p.when.names if p.when else ()
            ancestors[p.name] = set(parents).union(*(ancestors[parent] for parent in parents))
            depths[p.name] = 1 + max((depths[parent] for parent in parents), default=0)
            if p.when:
                trusted = [_at_origin(ancestors[p.name])] if p.name in on_trust else []
                self.nodes[p.name] = Node("or", (p.when.node, *trusted)) if trusted else p.when.node
                generations.setdefault(depths[p.name], []).append(p.name)
        above = [axes.numbers[name] for names in ancestors.values() for name in names]
        self.descendants = np.bincount(np.array(above, np.int64), minlength=len(axes.parameters))
        self._generations = [
            (
                np.array([axes.numbers[name] for name in names]),
                Stacks(axes, [compile_node(self.nodes[name]) for name in names]),
            )
            for _, names in sorted(generations.items())
        ]

    def active(self, marks: Floats) -> Bools:
        is_active = np.ones(marks.shape, dtype=bool)
        for children, stacks in self._generations:
            is_active[children] = stacks.table(Stack.holds, Sheet(stacks, marks, is_active))
        return is_active

    def settled(self, marks: Floats) -> Floats:
        """With the inactive cells at their origin, if they have one."""
        if not self.nodes:
            return marks
        return np.where(self.active(marks) | ~self.axes.has_origin[:, None], marks, np.nan)

    def is_active(self, axis: int, marks: Floats) -> Bools:
        """Needs only the marks of its ancestors."""
        stacks = self._of(axis)
        if not stacks.count:
            return np.ones(marks.shape[1], dtype=bool)
        return stacks.table(Stack.holds, Sheet(stacks, marks))[0] > 0

    def may_be_active(self, axis: int, rows: Ints, low: Floats, high: Floats) -> Bools:
        """For each box. `rows` says where each axis is in the boxes' marks."""
        stacks = self._of(axis)
        for stack, members, _ in stacks.among(np.arange(stacks.count)):
            return stack.bounds(members, rows, low, high).may_be_true[0]
        return np.ones(low.shape[1], dtype=bool)

    def _of(self, axis: int) -> Stacks:
        """Its condition if it has one, which includes those of its ancestors."""
        if axis not in self._own:
            node = self.nodes.get(self.axes.parameters[axis].name)
            self._own[axis] = Stacks(self.axes, [compile_node(node, self.nodes)] if node else [])
        return self._own[axis]

    def points(self, marks: Floats) -> Floats:
        """With NaN in the inactive cells."""
        points = self.axes.points(marks)
        if self.nodes:
            points[~self.active(marks).T] = np.nan
        return points


def _at_origin(names: Collection[str]) -> Node:
    one = Node("constant", data=1)
    changes = tuple(Node("==", (Node("changed", data=name), one)) for name in sorted(names))
    return Node("not", (Node("holds", (Node("or", changes),)),))
