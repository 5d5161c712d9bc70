"""What a parsed expression means, computed on arrays of any shape.

A number is NaN where it is unknown. A truth is TRUE, UNKNOWN or FALSE, in an order that makes
`and` the least of its parts, and `or` the greatest.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, reduce
from hashlib import blake2b
from math import isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from tuner.space.values import Value, from_python, typed

TRUE, UNKNOWN, FALSE = 1, 0, -1
EXACT_UP_TO = 2.0**53  # beyond it, floats skip whole numbers
FIRST_CODE = 1e300  # texts are compared by codes, which lie above this
_NOISE = 1e-12  # the share of a number that may be the rounding of its decimals
_FALSE_WORDS = ("false", "off", "no", "none", "null", "")


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """An operation on `parts`, a constant, or one of the `VIEWS` of the parameter in `data`."""

    kind: str
    parts: tuple[Node, ...] = ()
    data: Any = None


class Step(NamedTuple):
    kind: str
    parts: tuple[int, ...]  # earlier steps


class Program(NamedTuple):
    """Programs with equal `steps` differ only in their `data`, so they can run together."""

    steps: tuple[Step, ...]
    data: tuple[Any, ...]


def _code(text: str) -> float:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return FIRST_CODE * (2 + int.from_bytes(digest) / 2**64)


def read_number(text: str) -> float:
    """As a whole number where a float would lose digits, so that 1e20 is exactly that."""
    number = float(text)
    return int(Decimal(text)) if EXACT_UP_TO <= abs(number) < FIRST_CODE else number


def _number(text: str) -> float:
    return nan if typed(text).number is None else read_number(text)


def _identity(text: str) -> float:
    """Equal for equal words, and for two spellings of one number."""
    return _code(text) if typed(text).number is None else read_number(text)


def _spelling(text: str) -> float:
    """Equal only for equal texts. A plain one is its number, as is the value of a range."""
    number = typed(text).number
    return read_number(text) if number is not None and from_python(number) == text else _code(text)


def _switch(text: str) -> float:
    return float(text.lower() not in _FALSE_WORDS and _number(text) != 0)


VIEWS: dict[str, Callable[[str], float]] = {"number": _number, "identity": _identity}
VIEWS |= {"spelling": _spelling, "switch": _switch, "presence": lambda _: 1.0}


def view(kind: str, value: Value | str | None) -> float:
    return nan if value is None else VIEWS[kind](str(value))


def compile_node(root: Node, conditions: Mapping[str, Node] | None = None) -> Program:
    """Each node once, after its parts. A parameter is unknown unless its condition holds."""
    places: dict[Node, int] = {}
    steps: list[Step] = []
    data: list[Any] = []
    waiting = [root]  # no recursion, since a long sum is a deep tree
    while waiting:
        node = waiting[-1]
        condition = conditions.get(node.data) if conditions and is_read(node.kind) else None
        if missing := [p for p in ([condition] if condition else node.parts) if p not in places]:
            waiting += reversed(missing)
        elif waiting.pop() not in places:
            steps.append(Step(node.kind, tuple(places[part] for part in node.parts)))
            data.append(node.data)
            if condition:
                steps.append(Step("if", (places[condition], len(steps) - 1)))
                data.append(None)
            places[node] = len(steps) - 1
    return Program(tuple(steps), tuple(data))


def is_read(kind: str) -> bool:
    """The view "changed" exists only on points: whether a parameter has left its origin."""
    return kind in VIEWS or kind == "changed"


def names_in(program: Program) -> list[str]:
    reads = (name for step, name in zip(*program, strict=True) if is_read(step.kind))
    return list(dict.fromkeys(reads))


def run_on(program: Program, values: Mapping[str, Value | None]) -> int:
    """Its truth for one candidate."""
    steps = program.steps
    leaves = [
        view(step.kind, values.get(item)) if is_read(step.kind) else item
        for step, item in zip(*program, strict=True)
    ]
    results = run(steps, lambda place: np.float64(leaves[place]))
    if any(EXACT_UP_TO <= abs(float(result)) < FIRST_CODE for result in results):
        results = run(steps, lambda place: np.array([leaves[place]], object), is_exact=True)
    return int(results[-1].item())


def run(steps: Sequence[Step], leaf: Callable[[int], Any], is_exact: bool = False) -> list[Any]:
    """The result of each step. If `is_exact`, the leaves hold Python's own numbers."""
    operations = _EXACT_OPERATIONS if is_exact else OPERATIONS
    results: list[Any] = []
    with np.errstate(all="ignore"):
        for place, (kind, parts) in enumerate(steps):
            results.append(operations[kind](*[results[p] for p in parts]) if parts else leaf(place))
    return results


def _truth(holds: Any, is_known: Any) -> Any:
    ones = holds.view(np.int8)
    return ones + ones - is_known.view(np.int8)


def _compare(holds: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    return _truth(holds(a, b), (a == a) & (b == b))


def _is_noise(difference: Any, size: Any) -> Any:
    return np.abs(difference) < np.minimum(np.abs(size) * _NOISE, 1e-3)


def _subtract(a: Any, b: Any) -> Any:
    """Zero where only binary fractions are to blame for a difference, as in 0.1 + 0.2 - 0.3."""
    difference = a - b
    return np.where(_is_noise(difference, a), 0.0, difference)


def _remainder(a: Any, b: Any) -> Any:
    rest = np.mod(a, b)
    return np.where(_is_noise(rest, a) | _is_noise(rest - b, a), 0.0, rest)


def _if_finite(function: Callable[..., Any], *numbers: Any) -> Any:
    result = function(*numbers)
    return np.where(np.isinf(result), nan, result)


def _power(a: Any, b: Any) -> Any:
    if np.all(b == 2):  # the usual case, and many times quicker
        return _if_finite(np.multiply, a, a * (b / 2))
    return np.where(np.isnan(a) | np.isnan(b), nan, _if_finite(np.power, a, b))


ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": _subtract,
    "*": np.multiply,
    "/": partial(_if_finite, np.divide),
    "%": _remainder,
    "**": _power,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "round": partial(_if_finite, np.rint),
    "floor": partial(_if_finite, np.floor),
    "ceiling": partial(_if_finite, np.ceil),
    "trunc": partial(_if_finite, np.trunc),
}
OPERATIONS: dict[str, Callable[..., Any]] = ARITHMETIC | {
    "==": partial(_compare, np.equal),
    "<": partial(_compare, np.less),
    "and": lambda *truths: reduce(np.minimum, truths),
    "or": lambda *truths: reduce(np.maximum, truths),
    "not": np.negative,
    "holds": lambda truth: _truth(truth == TRUE, np.True_),
    "known": lambda number: _truth(number == number, np.True_),
    "as number": lambda truth: np.where(truth == UNKNOWN, nan, truth == TRUE),
    "if": lambda truth, number: np.where(truth == TRUE, number, nan),
}

_ON_WHOLE_NUMBERS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if a % b else a // b,
    "%": operator.mod,
    "**": operator.pow,
    "min": min,
    "max": max,
    "abs": abs,
}


def _exactly(kind: str, *numbers: Any) -> Any:
    """In floats, and once more in whole numbers wherever those floats are too large to trust."""
    rough = [np.asarray(number, dtype=float) for number in numbers]
    result = ARITHMETIC[kind](*rough)
    is_large = reduce(np.logical_or, [np.abs(x) >= EXACT_UP_TO for x in (result, *rough)])
    exact, function = result.astype(object), _ON_WHOLE_NUMBERS.get(kind, int)
    if is_large.any():
        rows = zip(*(x[is_large] for x in np.broadcast_arrays(exact, *numbers)), strict=True)
        exact[is_large] = [
            function(*map(int, row)) if isfinite(rounded) and all(map(_is_whole, row)) else rounded
            for rounded, *row in rows
        ]
    return exact


def _is_whole(number: float) -> bool:
    return abs(number) < FIRST_CODE and number % 1 == 0


_EXACT_OPERATIONS = OPERATIONS | {kind: partial(_exactly, kind) for kind in ARITHMETIC}
