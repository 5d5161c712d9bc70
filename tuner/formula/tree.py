"""A formula as a tree, and back to text."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

NEGATE = "neg"
ARITIES = {"+": 2, "-": 2, "*": 2, "/": 2, "**": 2, "min": 2, "max": 2}
ARITIES |= {NEGATE: 1, "abs": 1, "sign": 1, "sqrt": 1, "log": 1, "exp": 1}
FUNCTIONS = tuple(name for name in ARITIES if name.isalpha() and name != NEGATE)
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, NEGATE: 0, "**": 3}
_ATOM = 4


class Tree(NamedTuple):
    """An operator with its branches, or a leaf: a variable's name or a number."""

    symbol: str | float
    branches: tuple[Tree, ...] = ()

    @property
    def size(self) -> int:
        return 1 + sum(branch.size for branch in self.branches)

    @property
    def number(self) -> float | None:
        return None if isinstance(self.symbol, str) else self.symbol

    def parts(self) -> Iterator[Tree]:
        """Every subtree, each after its branches."""
        for branch in self.branches:
            yield from branch.parts()
        yield self

    def with_part(self, position: int, new: Tree) -> Tree:
        """Replace the subtree at this position of `parts`."""
        for i, branch in enumerate(self.branches):
            if position < branch.size:
                changed = branch.with_part(position, new)
                return Tree(self.symbol, (*self.branches[:i], changed, *self.branches[i + 1 :]))
            position -= branch.size
        return new


def write(tree: Tree) -> str:
    """Text that parses to the same tree. Negative terms get brackets, as some languages need."""
    symbol, branches = tree
    if not isinstance(symbol, str):
        return format(Decimal(repr(symbol + 0.0)).normalize(), "f")
    if not branches:
        return symbol
    if symbol in FUNCTIONS:
        return f"{symbol}({', '.join(map(write, branches))})"
    if symbol == NEGATE:
        return f"-{_bracketed(branches[0], _ATOM)}"
    binding = _BINDING[symbol]
    left = _bracketed(branches[0], binding + (symbol == "**"))
    return f"{left} {symbol} {_bracketed(branches[1], binding + 1)}"


def _bracketed(tree: Tree, least_binding: int) -> str:
    binding = _BINDING.get(str(tree.symbol), _ATOM) if tree.branches else _ATOM
    is_negative = (tree.number or 0) < 0
    return f"({write(tree)})" if is_negative or binding < least_binding else write(tree)
