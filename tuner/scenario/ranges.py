"""Read a parameter's `range`, and list its values if `step` or `steps` makes it a grid."""

from decimal import Decimal

import numpy as np

from tuner.scenario.node import Node
from tuner.space.range import Range
from tuner.space.space import MAX_LISTED
from tuner.space.values import Value, from_python

MAX_LISTED_INTEGERS = 32  # a shorter integer range is simply a list of its values

_LARGEST_WHOLE = 2**64
_LARGEST_REAL = 1e100  # solvers write 1e20 or 1e75 for "no limit"


def read_range(keys: dict[str, Node]) -> Range:
    node = keys["range"]
    log, integer = (key in keys and keys[key].switch() for key in ("log", "integer"))
    node.refuse_split_number()
    if integer:
        ends: list[float] = [_whole_end(end) for end in node.items()]
    else:
        ends = node.numbers(-_LARGEST_REAL, _LARGEST_REAL)
    if len(ends) != 2 or ends[0] >= ends[1]:
        remedy = "Write it like [0.5, 2000], with no decimal comma and no thousands mark."
        raise node.error("a range is two numbers, the lower first", remedy)
    if log and ends[0] <= 0:
        raise node.error("a log range must lie above zero", "Raise the lower end.")
    span = Range(ends[0], ends[1], log, integer)
    if span.is_short_and_far and not integer:
        remedy = "For whole numbers, add integer: true."
        raise node.error("the ends are too close together for their size", remedy)
    return span


def listed_values(span: Range, keys: dict[str, Node]) -> tuple[Value, ...]:
    """The grid that a range stands for; empty if it stays a range."""
    # Decimal arithmetic, so that steps of 0.1 reach exactly 0.3, and 2^64 keeps its digits.
    low, high = Decimal(str(span.low)), Decimal(str(span.high))
    if "step" in keys:
        node = keys["step"]
        if "steps" in keys or span.log:
            raise node.error("step goes with neither steps nor log", "Use `steps` alone.")
        step = Decimal(str(node.integer(1) if span.integer else _real_step(node, span)))
        if step * MAX_LISTED <= high - low:
            raise node.error(f"this makes over {MAX_LISTED} values", "Raise it, or remove it.")
        numbers = [low + i * step for i in range(int((high - low) // step) + 1)]
    elif "steps" in keys:
        numbers = _spaced(span, low, high, keys["steps"].integer(2, MAX_LISTED))
    elif span.integer and high - low < MAX_LISTED_INTEGERS:
        numbers = [low + i for i in range(int(high - low) + 1)]
    else:
        return ()
    is_whole = span.integer or (type(span.low) is int and all(x == int(x) for x in numbers))
    return tuple(dict.fromkeys(from_python(round(x) if is_whole else float(x)) for x in numbers))


def _whole_end(node: Node) -> int:
    if abs(end := node.integer()) > _LARGEST_WHOLE:
        remedy = f"Keep it within {_LARGEST_WHOLE}, which is 2^64, or remove `integer`."
        raise node.error(f"{node.text()} has over 64 bits", remedy)
    return end


def _real_step(node: Node, span: Range) -> float:
    could_be_large = span.high - span.low >= 1000
    return node.number(0) if could_be_large else node.plain_number(0)


def _spaced(span: Range, low: Decimal, high: Decimal, count: int) -> list[Decimal]:
    if span.integer and span.is_vast:
        shares = (Decimal(i) / (count - 1) for i in range(count))
        return [low * (high / low) ** s if span.log else low + s * (high - low) for s in shares]
    spaced = (np.geomspace if span.log else np.linspace)(float(low), float(high), count)
    if not span.log:  # or a step that should be zero is 5e-17
        spaced = spaced.round(12 - (high - low).adjusted())
    inner = [Decimal(f"{x:.6g}") for x in spaced[1:-1].tolist()]
    is_coarse = span.integer or len({low, *inner, high}) < count
    return list(map(Decimal, spaced.tolist())) if is_coarse else [low, *inner, high]
