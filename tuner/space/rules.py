"""The forbidden rules of a space, cut into clauses, and which parameters those tie together."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tuner.space.conditions import Conditions
from tuner.space.expression import Expression
from tuner.space.program import Node, compile_node, is_read
from tuner.space.stacks import Sheet, Stack, Stacks
from tuner.stats.arrays import Bools, Floats, Ints


class Links:
    """A list of numbers for each item."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self.counts = np.array([len(numbers) for numbers in lists], dtype=np.int64)
        self._ends = np.cumsum(self.counts)
        self._numbers = np.array([n for numbers in lists for n in numbers], dtype=np.int64)

    def of(self, items: Ints) -> tuple[Ints, Ints]:
        """Their lists end to end, after the place in `items` that each number comes from."""
        counts = self.counts[items]
        places = np.arange(len(items)).repeat(counts)
        offsets = (self._ends[items] - np.cumsum(counts))[places]
        return places, self._numbers[np.arange(len(places)) + offsets]


class Group(NamedTuple):
    """No clause ties its parameters to those of another group."""

    axes: Ints
    clauses: Ints


class Rules:
    """A point is legal if it breaks no clause.

    A clause includes the conditions of its parameters. So it needs no mask of active cells, and
    it names the parents, which may give way as well.
    """

    def __init__(self, conditions: Conditions, forbidden: Sequence[Expression]) -> None:
        self.conditions, self.axes = conditions, conditions.axes
        nodes = [clause for rule in forbidden for clause in _clauses(rule.node)]
        programs = [compile_node(node, conditions.nodes) for node in nodes]
        self.clauses = Stacks(self.axes, programs)
        self._named = [
            sorted({self.axes.numbers[n] for step, n in zip(*p, strict=True) if is_read(step.kind)})
            for p in programs
        ]
        naming: list[list[int]] = [[] for _ in self.axes.parameters]
        for clause, named in enumerate(self._named):
            for axis in named:
                naming[axis].append(clause)
        self.axes_of, self.clauses_of = Links(self._named), Links(naming)

    def sheet(self, marks: Floats) -> Sheet:
        return Sheet(self.clauses, marks)

    def broken(self, marks: Floats) -> Bools:
        """For each clause and point."""
        return self.clauses.table(Stack.is_broken, self.sheet(marks))

    def is_legal(self, marks: Floats) -> Bools:
        return none_of(self.broken(marks))

    def is_legal_in(self, group: Group, marks: Floats) -> Bools:
        """For marks on the group's axes alone."""
        whole = np.zeros((len(self.axes.parameters), marks.shape[1]))
        whole[group.axes] = marks
        return none_of(self.broken(whole)[group.clauses])

    @cached_property
    def is_switch(self) -> Bools:
        """For each axis: its listed values are tested one by one, so each is a case of its own."""
        is_tested = np.zeros(len(self.axes.parameters), dtype=bool)
        for kind in self.clauses.reads.keys() - {"number"}:
            is_tested[self.clauses.reads[kind]] = True
        for parameter in self.axes.parameters:
            if parameter.when:
                is_tested[[self.axes.numbers[name] for name in parameter.when.names]] = True
        return is_tested & (self.axes.levels > 0)

    @cached_property
    def groups(self) -> list[Group]:
        labels = np.arange(len(self.axes.parameters))
        for named in self._named:
            labels[np.isin(labels, labels[named])] = labels[named[0]] if named else 0
        own = np.array([labels[named[0]] if named else -1 for named in self._named])
        return [
            Group(np.flatnonzero(labels == label), np.flatnonzero(own == label))
            for label in sorted(set(own.tolist()))
        ]


def none_of(broken: Bools) -> Bools:
    """For each point, whether it breaks none of these clauses."""
    return np.logical_not(broken.any(axis=0))


def _clauses(node: Node, wanted: bool = True, unless: bool = False) -> Iterator[Node]:
    """Parts of which one holds exactly if the node is known to be `wanted`; or `unless` it is."""
    if node.kind == "not":
        yield from _clauses(node.parts[0], not wanted, unless)
    elif node.kind == "holds":
        yield from _clauses(node.parts[0], True, unless == wanted)
    elif node.kind == ("or" if wanted != unless else "and"):
        for part in node.parts:
            yield from _clauses(part, wanted, unless)
    else:
        clause = node if wanted else Node("not", (node,))
        yield Node("not", (Node("holds", (clause,)),)) if unless else clause
