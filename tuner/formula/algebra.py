"""Shorten formulas, and recognise those that are the same function."""

from collections.abc import Sequence
from functools import cache
from random import Random

from tuner.formula.machine import assemble, evaluate
from tuner.formula.tree import NEGATE, Tree

DIGITS, DECADES = 3, 15  # of a constant that is computed or drawn; decades on each side of 1
ZERO, ONE = Tree(0.0), Tree(1.0)
_PROBES = 24


def constant(number: float) -> Tree:
    """Short enough to read, even if it came from 1 / 0."""
    bounded = round(max(-(10.0**DECADES), min(number, 10.0**DECADES)), DECADES)
    return Tree(float(f"{bounded:.{DIGITS}g}") + 0.0)


def simplify(tree: Tree) -> Tree:
    """Fold constants, and drop what has no effect. x / x counts as 1."""
    if not tree.branches:
        return tree
    tree = Tree(tree.symbol, tuple(map(simplify, tree.branches)))
    if all(branch.number is not None for branch in tree.branches):
        return constant(_values(tree, (), [[]])[0])
    symbol, left, right = tree.symbol, tree.branches[0], tree.branches[-1]
    if symbol in ("+", "-") and (right.number or 0) < 0:
        return Tree("-" if symbol == "+" else "+", (left, Tree(-float(right.symbol))))
    if symbol == NEGATE and left.symbol == NEGATE:
        return left.branches[0]
    if (symbol, right) in {("+", ZERO), ("-", ZERO), ("*", ONE), ("/", ONE), ("**", ONE)}:
        return left
    if (symbol, left) in {("+", ZERO), ("*", ONE)}:
        return right
    if (symbol == "*" and ZERO in tree.branches) or (symbol, left) == ("/", ZERO):
        return ZERO
    if left == right:
        return {"-": ZERO, "/": ONE, "min": left, "max": left}.get(str(symbol), tree)
    return tree


def signature(tree: Tree, variables: Sequence[str]) -> str:
    """Its values at fixed points: the same for x + y and y + x, or for 2 * x and x + x."""
    values = _values(tree, variables, _probes(len(variables)))
    return " ".join(f"{value + 0.0:.9g}" for value in values)


def shape(tree: Tree) -> Tree:
    """The same for formulas that differ only in their constants."""
    return Tree(tree.symbol, tuple(map(shape, tree.branches))) if tree.number is None else ZERO


def _values(tree: Tree, variables: Sequence[str], points: list[list[float]]) -> list[float]:
    codes, operands = assemble(tree, variables)
    stack = [0.0] * len(codes)
    return [evaluate(codes, operands, point, stack) for point in points]


@cache
def _probes(variables: int) -> list[list[float]]:
    """Of both signs and many sizes, since nothing is known about the variables."""
    draw = Random(0)
    return [
        [draw.choice((1, 1, -1)) * 10 ** draw.uniform(-2, 3) for _ in range(variables)]
        for _ in range(_PROBES)
    ]
