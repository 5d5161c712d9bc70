"""The rounded numbers that a parameter can take, its marks, and their positions from 0 to 1."""

from math import floor, inf, log10
from typing import Any, NamedTuple

import numpy as np

from tuner.stats.arrays import Floats

DIGITS = 4  # finer than any tuning can resolve, and short enough to read
FINEST = 1e12  # a position still tells whole numbers apart up to here, also on a log scale
_LAST_EXACT_POWER = 22  # of ten, in a float
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])


class Scale(NamedTuple):
    """Of one parameter, or with arrays as fields, of many at once."""

    low: Any
    high: Any
    log: Any
    start: Any  # what position 0 stands for, on a log scale as its logarithm
    width: Any
    most_exponent: Any  # marks lie a power of ten apart: at most this one,
    least_exponent: Any  # and down to this one among small numbers
    whole_below: Any  # each whole number below this is a mark
    first: Any = -inf  # marks up to here stand for the lower end
    last: Any = inf

    def marks(self, positions: Floats) -> Floats:
        numbers = self.start + positions * self.width
        if np.any(self.log):
            np.exp(numbers, out=numbers, where=self.log)
        return self.nearest(numbers)

    def nearest(self, numbers: Floats) -> Floats:
        marks = self._rounded(numbers)
        if np.any(self.last < inf):
            marks = np.select([marks <= self.first, marks >= self.last], [-inf, inf], marks)
        return np.minimum(np.maximum(marks, self.low), self.high)

    def positions(self, marks: Floats) -> Floats:
        marks = np.minimum(np.maximum(marks, self.low), self.high)
        if np.any(self.log):
            np.log(marks, out=marks, where=self.log)
        return (marks - self.start) / self.width

    def following(self, marks: Floats) -> Floats:
        """The next larger ones."""
        return self.nearest(marks + self._gaps(marks + np.abs(marks) * 1e-9))

    def preceding(self, marks: Floats) -> Floats:
        """The next smaller ones."""
        return self.nearest(marks - self._gaps(marks - np.abs(marks) * 1e-9))

    def widths(self, marks: Floats) -> Floats:
        """How much of the axis each stands for."""
        return self._gaps(marks) / (self.width * np.where(self.log, marks, 1.0))

    def volumes(self, low: Floats, high: Floats) -> Floats:
        """How much of the axis the marks from `low` to `high` stand for."""
        inner = self.positions(high) - self.positions(low)
        return inner + (self.widths(low) + self.widths(high)) / 2

    def _gaps(self, marks: Floats) -> Any:
        return 10.0 ** self._exponents(marks)

    def _rounded(self, numbers: Floats) -> Floats:
        exponents = self._exponents(numbers)
        # No negative power of ten, so that the result is the very float of its decimals.
        up, down = _POWERS.take(exponents, mode="clip"), _POWERS.take(-exponents, mode="clip")
        marks = np.floor(numbers * (down / up) + 0.5) * up / down
        if np.any(exponents < -_LAST_EXACT_POWER):
            is_tiny = np.broadcast_to(exponents < -_LAST_EXACT_POWER, marks.shape)
            marks[is_tiny] = [float(f"{mark:.15g}") for mark in marks[is_tiny].tolist()]
        return marks

    def _exponents(self, numbers: Floats) -> Any:
        if np.all(self.least_exponent == self.most_exponent):
            return self.most_exponent
        sizes = np.fmax(np.abs(numbers), 1e-300)
        exponents = np.floor(np.log10(sizes)).astype(np.int64) - (DIGITS - 1)
        exponents *= sizes >= self.whole_below
        return np.minimum(np.maximum(exponents, self.least_exponent), self.most_exponent)


def make_scale(
    low: float, high: float, log: bool = False, integer: bool = False, is_vast: bool = False
) -> Scale:
    """A vast one has more whole numbers than floats can tell apart, so large ones are rounded."""
    margin = 0.5 if integer else 0.0  # so that both ends are as likely as the rest
    ends = np.array([low - margin, high + margin])
    start, end = np.log(ends) if log else ends
    most = 0 if integer and not is_vast else floor(log10(high - low)) - DIGITS + 1
    least = 0 if integer else -len(_POWERS) if log else most
    whole_below = FINEST if integer and is_vast else 0.0
    scale = Scale(float(low), float(high), log, start, end - start, most, least, whole_below)
    if not is_vast:
        return scale
    # An end such as 2^63 often means "no limit", so it must be in reach.
    first, last = scale._rounded(np.array([low, high], dtype=float))
    return scale._replace(first=first, last=last)
