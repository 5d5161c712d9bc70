"""What a program may give while each parameter is only known to lie between two numbers.

The answers may be too wide, but never too narrow.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tuner.space.program import ARITHMETIC, EXACT_UP_TO, Step


class Numbers(NamedTuple):
    """The ends are NaN where the number is sure to be unknown."""

    low: Any
    high: Any
    may_be_unknown: Any


class Truths(NamedTuple):
    may_be_true: Any
    may_be_false: Any
    may_be_unknown: Any


def run_bounds(steps: Sequence[Step], leaf: Callable[[int], Numbers], is_large: bool) -> list[Any]:
    """The bounds of each step. `is_large` allows for whole numbers that floats only come near."""
    results: list[Any] = []
    with np.errstate(all="ignore"):
        for place, (kind, parts) in enumerate(steps):
            result = _OPERATIONS[kind](*[results[p] for p in parts]) if parts else leaf(place)
            if is_large and isinstance(result, Numbers):
                low, high, unknown = result
                result = Numbers(low - _doubt(low), high + _doubt(high), unknown)
            results.append(result)
    return results


def _doubt(numbers: Any) -> Any:
    sizes = np.abs(numbers)
    return np.where((sizes >= EXACT_UP_TO) & (sizes < np.inf), sizes * 1e-15, 0.0)


def _calculated(ends: Callable[..., tuple[Any, Any]], *parts: Numbers) -> Numbers:
    """Where `ends` gives NaN for numbers that are known, anything may come out."""
    low, high = ends(*parts)
    unknown = reduce(np.logical_or, [part.may_be_unknown for part in parts])
    is_open = np.isnan(low + high)
    if not is_open.any():
        return Numbers(low, high, unknown)
    is_void = reduce(np.logical_or, [np.isnan(part.low) for part in parts])
    far = np.where(is_void, np.nan, np.inf)
    return Numbers(np.where(is_open, -far, low), np.where(is_open, far, high), unknown | is_open)


def _rising(kind: str, *parts: Numbers) -> tuple[Any, Any]:
    function = ARITHMETIC[kind]
    return function(*(part.low for part in parts)), function(*(part.high for part in parts))


def _corners(kind: str, a: Numbers, b: Numbers, is_valid: Any = True) -> tuple[Any, Any]:
    corners = [ARITHMETIC[kind](x, y) for x, y in product(a[:2], b[:2])]
    return np.where(is_valid, reduce(np.minimum, corners), np.nan), reduce(np.maximum, corners)


def _size(a: Numbers) -> tuple[Any, Any]:
    return np.maximum(np.maximum(a.low, -a.high), 0.0), np.maximum(-a.low, a.high)


def _remainder(a: Numbers, b: Numbers) -> tuple[Any, Any]:
    low, high = ARITHMETIC["%"](a.low, b.low), ARITHMETIC["%"](a.high, b.low)
    is_rising = (b.low == b.high) & (a.high - a.low < np.abs(b.low)) & (low <= high)
    least = np.where((b.low > 0) & ~np.isnan(a.low), 0.0, np.nan)
    return np.where(is_rising, low, least), np.where(is_rising, high, b.high)


def _power(a: Numbers, b: Numbers) -> tuple[Any, Any]:
    is_whole = (b.low == b.high) & (b.low > 0) & (b.low % 1 == 0)
    low, high = (np.where(is_whole & (b.low % 2 == 0), *e) for e in zip(_size(a), a, strict=False))
    return _corners("**", Numbers(low, high, False), b, is_whole | (low >= 0))


def _equal(a: Numbers, b: Numbers) -> Truths:
    may_meet = (a.low <= b.high) & (b.low <= a.high)
    may_differ = (a.low < b.high) | (b.low < a.high)
    return Truths(may_meet, may_differ, a.may_be_unknown | b.may_be_unknown)


def _not(truths: Truths) -> Truths:
    return Truths(truths.may_be_false, truths.may_be_true, truths.may_be_unknown)


def _both(a: Truths, b: Truths) -> Truths:
    unknown = (a.may_be_unknown & (b.may_be_unknown | b.may_be_true)) | (
        b.may_be_unknown & a.may_be_true
    )
    return Truths(a.may_be_true & b.may_be_true, a.may_be_false | b.may_be_false, unknown)


def _as_number(truths: Truths) -> Numbers:
    known = np.where(truths.may_be_true | truths.may_be_false, 1.0, np.nan)
    return Numbers(known * ~truths.may_be_false, known * truths.may_be_true, truths.may_be_unknown)


def _if(truths: Truths, a: Numbers) -> Numbers:
    low, high = (np.where(truths.may_be_true, end, np.nan) for end in a[:2])
    return Numbers(low, high, a.may_be_unknown | truths.may_be_false | truths.may_be_unknown)


_ENDS: dict[str, Callable[..., tuple[Any, Any]]] = {
    **{kind: partial(_rising, kind) for kind in ARITHMETIC},
    "-": lambda a, b: _rising("-", a, Numbers(b.high, b.low, False)),
    "*": partial(_corners, "*"),
    "/": lambda a, b: _corners("/", a, b, (b.low > 0) | (b.high < 0)),
    "%": _remainder,
    "**": _power,
    "abs": _size,
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{kind: partial(_calculated, ends) for kind, ends in _ENDS.items()},
    "==": _equal,
    "<": lambda a, b: Truths(a.low < b.high, a.high >= b.low, a.may_be_unknown | b.may_be_unknown),
    "and": lambda *parts: reduce(_both, parts),
    "or": lambda *parts: _not(reduce(_both, map(_not, parts))),
    "not": _not,
    "holds": lambda t: Truths(t.may_be_true, t.may_be_false | t.may_be_unknown, np.False_),
    "known": lambda a: Truths(~np.isnan(a.low), a.may_be_unknown, np.False_),
    "as number": _as_number,
    "if": _if,
}
