"""Make new candidates from parents: legal, short enough, and unlike any that were tried."""

from collections.abc import Callable, Hashable
from random import Random

from tuner.formula.algebra import shape, signature
from tuner.formula.tree import Tree, write
from tuner.methods.genetic.types import Evolution
from tuner.methods.genetic.variation import Variation
from tuner.space.candidates import CandidateSet
from tuner.space.parameter import Parameter
from tuner.space.values import Candidate, Value

DRAFTS_PER_CHILD = 4
ATTEMPTS_PER_CHILD = 50
FURTHER_CHANGE = 0.3  # the chance of yet another change to a child
FORMULA_WEIGHT = 4  # a formula changes this many times as often as another parameter


class Breeder:
    """`duplicates` counts the drafts that were the same function as an earlier candidate."""

    def __init__(self, candidates: CandidateSet, evolution: Evolution, draw: Random) -> None:
        self._candidates, self._space, self._draw = candidates, candidates.space, draw
        self._max_size = evolution.max_size
        self._variations = {
            parameter.name: Variation(parameter.variables, evolution.operators, draw)
            for parameter in candidates.space.formulas
        }
        self._shortest = {self._function(each): self._size(each) for each in candidates.candidates}
        self.duplicates = 0

    def breed(self, parents: list[int], count: int) -> list[int]:
        """Adds the children to the candidates. The first parents have the most.

        Half are the simplest of many drafts: drafts cost no runs, and left to chance most
        children would be long, with a constant or two.
        """
        drafts = list(self._drafts(parents, count).items())
        drafts[count // 2 :] = sorted(drafts[count // 2 :], key=lambda d: self._intricacy(d[1]))
        self._shortest |= {function: self._size(child) for function, child in drafts[:count]}
        return [self._candidates.include(child) for _, child in drafts[:count]]

    def size(self, candidate: int) -> int:
        return self._size(self._candidates.candidates[candidate])

    def shape(self, candidate: int) -> Hashable:
        """Equal for formulas that differ only in their constants."""
        return self._key(self._candidates.candidates[candidate], lambda tree, _: shape(tree))

    def _drafts(self, parents: list[int], count: int) -> dict[Hashable, Candidate]:
        drafts: dict[Hashable, Candidate] = {}
        parent_functions = {self._function(self._candidates.candidates[each]) for each in parents}
        for _ in range(count * ATTEMPTS_PER_CHILD):
            child = self._changed(self._parent(parents), self._parent(parents))
            while self._draw.random() < FURTHER_CHANGE:
                child = self._changed(child, self._parent(parents))
            function, size = self._function(child), self._size(child)
            # A shorter way to write a parent is worth its runs; any other duplicate is not.
            is_new = function not in self._shortest or (
                function in parent_functions and size < self._shortest[function]
            )
            self.duplicates += not is_new
            if is_new and self._space.allows(child):
                drafts[function] = min(drafts.get(function, child), child, key=self._size)
            if len(drafts) == count * DRAFTS_PER_CHILD:
                break
        return drafts

    def _parent(self, parents: list[int]) -> Candidate:
        return self._candidates.candidates[parents[int(len(parents) * self._draw.random() ** 2)]]

    def _changed(self, parent: Candidate, mate: Candidate) -> Candidate:
        parameters = self._space.parameters
        weights = [FORMULA_WEIGHT if parameter.variables else 1 for parameter in parameters]
        [chosen] = self._draw.choices(parameters, weights)
        # A change may make other parameters active, and those need values too.
        missing = [each for each in parameters if each.when and each.name not in parent]
        new = {each.name: self._value(each, parent, mate) for each in (*missing, chosen)}
        return self._space.without_inactive(parent | new)

    def _value(self, parameter: Parameter, parent: Candidate, mate: Candidate) -> Value:
        if not parameter.variables:
            return parameter.value_at(self._draw.random())
        own = parent.get(parameter.name) or parameter.formula(parameter.variables[0])
        other = mate.get(parameter.name, own)
        tree = self._variations[parameter.name].child(own.data.tree, other.data.tree)
        return parameter.formula(write(tree)) if tree.size <= self._max_size else own

    def _size(self, candidate: Candidate) -> int:
        return len(self._parts(candidate))

    def _intricacy(self, candidate: Candidate) -> int:
        return sum(1 if part.number is None else 4 for part in self._parts(candidate))

    def _parts(self, candidate: Candidate) -> list[Tree]:
        formulas = [candidate[name].data for name in self._variations if name in candidate]
        return [part for formula in formulas for part in formula.tree.parts()]

    def _function(self, candidate: Candidate) -> Hashable:
        return self._key(candidate, signature)

    def _key(
        self, candidate: Candidate, reduce: Callable[[Tree, tuple[str, ...]], Hashable]
    ) -> Hashable:
        return tuple(
            (name, reduce(value.data.tree, value.data.variables))
            if name in self._variations
            else (name, str(value))
            for name, value in candidate.items()
        )
