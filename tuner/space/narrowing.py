"""Cuts off the ends of axes on which no point can be legal."""

import numpy as np

from tuner.space.rules import Rules
from tuner.stats.arrays import Floats

_CUTS = 10  # tried at each end of each axis at once


def narrowed(rules: Rules) -> tuple[Floats, Floats]:
    """The lowest and highest mark that is left on each axis.

    One cut often allows the next, as along a < b < c. Halving alone would find that out too late.
    """
    everything, named = rules.axes.scale(rules.axes.all), rules.named
    low, high = (everything.marks(np.full((1, 1), end)) for end in (0.0, 1.0))
    scale, shape = rules.axes.scale(named[:, None]), (2, len(named), _CUTS)
    boxes = np.arange(np.prod(shape)).reshape(shape)
    rows = np.zeros(len(low), dtype=np.int64)
    rows[named] = np.arange(len(named))
    own = np.arange(len(named))[:, None]
    for _ in range(2 * len(named) + 10):
        first, last = low[named], high[named]
        volumes, start, end = (
            scale.volumes(first, last),
            scale.positions(first),
            scale.positions(last),
        )
        # From the end mark alone up to half of the axis.
        depths = np.linspace(1, 0, _CUTS)
        up, down = (
            volumes / 2 * (scale.widths(mark) / volumes / 2) ** depths for mark in (first, last)
        )
        tops = np.clip(scale.marks(start + up), first, last)
        bottoms = np.clip(scale.marks(end - down), first, last)
        lows, highs = first.repeat(boxes.size, axis=1), last.repeat(boxes.size, axis=1)
        highs[own, boxes[0]], lows[own, boxes[1]] = tops, bottoms
        is_empty = ~rules.may_be_legal(rules.all, rows, lows, highs)[boxes]
        low[named] = np.where(is_empty[0], scale.following(tops), first).max(1, keepdims=True)
        high[named] = np.where(is_empty[1], scale.preceding(bottoms), last).min(1, keepdims=True)
        if np.any(low > high):  # nothing is left, which any box within will show
            return np.minimum(low, high), np.minimum(low, high)
        if np.array_equal(low[named], first) and np.array_equal(high[named], last):
            break
    return low, high
