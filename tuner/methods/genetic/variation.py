"""Mutation and cross-over of trees. They know nothing about the application."""

from collections.abc import Sequence
from random import Random

from tuner.formula.algebra import constant, simplify
from tuner.formula.tree import ARITIES, Tree

CONSTANT_SHARE = 0.25  # of new leaves
EXPONENTS = (-1.0, 0.5, 2.0, 3.0)


class Variation:
    def __init__(self, variables: Sequence[str], operators: Sequence[str], draw: Random) -> None:
        self._variables, self._operators, self._draw = variables, operators, draw
        self._signs = [sign for sign in "+-" if sign in operators and "*" in operators]

    def child(self, tree: Tree, mate: Tree) -> Tree:
        """One part of the tree changes. It may come out the same."""
        parts = list(tree.parts())
        constants = [i for i, part in enumerate(parts) if part.number is not None]
        anywhere = self._draw.randrange(len(parts))
        near_top = self._draw.choice((anywhere, len(parts) - 1))
        changes = [  # how often, where, and how
            (3, anywhere, lambda part: self._draw.choice(list(mate.parts()))),
            (1, near_top, lambda part: self._joined(part, self._draw.choice(list(mate.parts())))),
            (3, near_top, lambda part: self._grown(2)),
            (2, anywhere, self._with_other_symbol),
            (3, anywhere, lambda part: self._joined(part, self._grown(1))),
            (2, anywhere, lambda part: self._draw.choice(part.branches or parts)),
            (3 * bool(self._signs), near_top, self._with_weighted_term),
            (4 * bool(constants), self._draw.choice(constants or [0]), self._rescaled),
        ]
        [(_, position, change)] = self._draw.choices(changes, [weight for weight, *_ in changes])
        return simplify(tree.with_part(position, change(parts[position])))

    def _grown(self, depth: int) -> Tree:
        if depth and self._draw.random() < 0.6:
            return self._joined(self._grown(depth - 1), self._grown(depth - 1))
        if self._draw.random() < CONSTANT_SHARE:
            return Tree(self._draw.choice((1.0, 2.0, 3.0, self._round_number(-2, 2))))
        return Tree(self._draw.choice(self._variables))

    def _joined(self, part: Tree, other: Tree) -> Tree:
        symbol = self._draw.choice(self._operators)
        if symbol == "**":
            return Tree(symbol, (part, Tree(self._draw.choice(EXPONENTS))))
        if ARITIES[symbol] == 1:
            return Tree(symbol, (part,))
        return Tree(symbol, self._draw.choice(((part, other), (other, part))))

    def _with_other_symbol(self, part: Tree) -> Tree:
        if not part.branches:
            return self._grown(0)
        alike = [symbol for symbol in self._operators if ARITIES[symbol] == len(part.branches)]
        return Tree(self._draw.choice(alike or [part.symbol]), part.branches)

    def _with_weighted_term(self, part: Tree) -> Tree:
        """A small weight makes a small change, which a good parent is likely to survive."""
        term = Tree("*", (Tree(self._round_number(-3, 1)), self._grown(1)))
        return Tree(self._draw.choice(self._signs), (part, term))

    def _rescaled(self, part: Tree) -> Tree:
        spread = self._draw.choice((0.2, 1.0))
        return constant(float(part.symbol or 1) * self._draw.lognormvariate(0, spread))

    def _round_number(self, low_power: int, high_power: int) -> float:
        return float(f"{10 ** self._draw.uniform(low_power, high_power):.1g}")
