"""A range of numbers, and how it maps to the axis from 0 to 1 that methods work on."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from tuner.space.scale import Scale, make_scale
from tuner.space.values import Value, from_python

_EXACT = 10**15  # up to here, a float holds every whole number and the halves between them


@dataclass(frozen=True)
class Range:
    """Maps positions from 0 to 1 to rounded numbers, and back."""

    low: int | float
    high: int | float
    log: bool = False
    integer: bool = False

    def value_at(self, position: float) -> Value:
        return self.value(self.number(float(self.scale.marks(np.array([position]))[0])))

    def position_of(self, number: float) -> float:
        """A number outside the range lies at the nearer end."""
        return float(self.scale.positions(np.array([float(number - self.shift)]))[0])

    def number(self, mark: float) -> int | float:
        """Exactly, where a float only comes close to a whole number of over 15 digits."""
        ends = {self.scale.low: self.low, self.scale.high: self.high}
        if self.is_vast and mark in ends:
            return ends[mark]
        digits = Decimal(f"{mark:.15g}")
        return self.shift + int(digits) if self.integer else float(digits)

    def value(self, number: float) -> Value:
        is_whole = self.integer or (type(number) is int and abs(number) > _EXACT)
        return from_python(int(number) if is_whole else float(number))

    @cached_property
    def is_vast(self) -> bool:
        """Floats cannot tell all its whole numbers apart, so these are rounded like reals."""
        return max(-self.low, self.high) > _EXACT

    @cached_property
    def is_short_and_far(self) -> bool:
        return self.is_vast and (self.high - self.low) * 1000 < abs(self.low)

    @cached_property
    def shift(self) -> int:
        """A short range far from zero counts from its lower end. There a log scale is linear."""
        return int(self.low) if self.is_short_and_far else 0

    @cached_property
    def scale(self) -> Scale:
        """Its marks are the numbers, less the `shift`."""
        if self.shift:
            return Range(0, self.high - self.low, integer=True).scale
        return make_scale(self.low, self.high, self.log, self.integer, self.is_vast)
