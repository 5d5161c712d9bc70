"""The one evaluator: a stack machine, whose program is data.

So numba can compile `evaluate` once, as it stands, and run any formula with it.
"""

import math
from collections.abc import Sequence
from typing import Any

from tuner.formula.tree import ARITIES, Tree

LIMIT = 1e100  # of every value; a solver can still take its cube
_LOG_LIMIT = math.log(LIMIT)

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MIN, MAX, NEG, ABS, SIGN, SQRT, LOG, EXP = range(13)
NUMBER, VARIABLE = -1, -2
_CODES = {symbol: code for code, symbol in enumerate(ARITIES)}


def assemble(tree: Tree, variables: Sequence[str]) -> tuple[list[int], list[float]]:
    """Codes in postfix order, and for each leaf its number or its variable's position."""
    codes, operands = [], []
    for symbol, branches in tree.parts():
        if not isinstance(symbol, str):
            code, operand = NUMBER, symbol
        else:
            code, operand = (_CODES[symbol], 0) if branches else (VARIABLE, variables.index(symbol))
        codes.append(code)
        operands.append(float(operand))
    return codes, operands


def evaluate(codes: Any, operands: Any, values: Any, stack: Any) -> float:
    """Always finite: x / 0 and overflow give ±LIMIT, and what is undefined gives 0.

    Roots, logarithms and fractional powers take the absolute value. The arguments are lists or
    arrays, and `stack` is as long as `codes`.
    """
    top = -1
    for i in range(len(codes)):
        code = codes[i]
        if code < 0:
            top += 1
            x = operands[i] if code == NUMBER else values[int(operands[i])]
        elif code < NEG:
            top -= 1
            x, y = stack[top], stack[top + 1]
            if code == ADD:
                x += y
            elif code == SUBTRACT:
                x -= y
            elif code == MULTIPLY:
                x *= y
            elif code == DIVIDE:
                x = x / y if y != 0 else x * math.inf
            elif code == POWER:
                overflows = y < 0 if x == 0 else y * math.log(abs(x)) > _LOG_LIMIT
                x = (-1.0 if x < 0 and y % 2 == 1 else 1.0) * (LIMIT if overflows else abs(x) ** y)
            else:
                x = min(x, y) if code == MIN else max(x, y)
        else:
            x = stack[top]
            if code == NEG:
                x = -x
            elif code == ABS:
                x = abs(x)
            elif code == SIGN:
                x = 1.0 if x > 0 else -1.0 if x < 0 else 0.0
            elif code == SQRT:
                x = math.sqrt(abs(x))
            elif code == LOG:
                x = math.log(abs(x)) if x != 0 else -LIMIT
            else:
                x = math.exp(x) if x < _LOG_LIMIT else LIMIT
        if not abs(x) <= LIMIT:
            x = LIMIT if x > 0 else -LIMIT if x < 0 else 0.0
        stack[top] = x
    return stack[0]
