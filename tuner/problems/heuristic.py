"""Formulas inside the solvers' kernels."""

from typing import NamedTuple

import numpy as np

from tuner.formula import Formula, machine
from tuner.problems.compiled import kernel

_evaluate = kernel(machine.evaluate)


class Heuristic(NamedTuple):
    codes: np.ndarray
    operands: np.ndarray
    stack: np.ndarray


def load_heuristic(formula: Formula) -> Heuristic:
    codes, operands = formula.program
    return Heuristic(np.array(codes), np.array(operands), np.empty(len(codes)))


@kernel
def apply(heuristic: Heuristic, values: tuple[float, ...]) -> float:
    return _evaluate(heuristic.codes, heuristic.operands, values, heuristic.stack)
