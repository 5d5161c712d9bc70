"""Arithmetic formulas over named variables. They are parsed, and never run as Python.

Both the tuner and the solvers use this package, and supervisors import it, so it loads nothing
heavy and knows neither of them.
"""

from collections.abc import Sequence
from typing import Any, Self

lazy import numpy as np

from tuner.formula.machine import assemble, evaluate
from tuner.formula.parser import parse
from tuner.formula.tree import Tree


class Formula(str):
    """Its text, and also a function that takes its variables by position or by keyword."""

    variables: tuple[str, ...]
    tree: Tree
    program: tuple[list[int], list[float]]

    def __new__(cls, text: str, variables: Sequence[str]) -> Self:
        formula = super().__new__(cls, text)
        formula.variables = tuple(variables)
        formula.tree = parse(str(text), formula.variables)
        formula.program = assemble(formula.tree, formula.variables)
        return formula

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (str(self), self.variables)

    def __repr__(self) -> str:
        return f"Formula({str(self)!r}, {self.variables!r})"

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        """A finite number; or, given NumPy arrays, an array of them."""
        by_keyword = self.variables[len(values) :]
        if len(values) > len(self.variables) or named.keys() != set(by_keyword):
            raise TypeError(f"the formula takes each of {', '.join(self.variables)} once")
        values += tuple(named[name] for name in by_keyword)
        if any(getattr(value, "ndim", 0) for value in values):
            return np.vectorize(self.__call__, otypes=[float])(*values)
        codes, operands = self.program
        return evaluate(codes, operands, [float(value) for value in values], [0.0] * len(codes))
