"""A range of numbers, and how it maps to the axis from 0 to 1 that methods work on."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import floor, log10

import numpy as np

from tuner.space.values import Value, from_python
from tuner.stats.arrays import Floats

DIGITS = 4  # finer than any tuning can resolve, and short enough to read
_EXACT = 10**15  # up to here, a float holds every whole number and the halves between them


@dataclass(frozen=True)
class Range:
    """Maps positions from 0 to 1 to rounded numbers, and back."""

    low: int | float
    high: int | float
    log: bool = False
    integer: bool = False

    def snap(self, positions: Floats) -> Floats:
        """The nearest positions of rounded numbers."""
        if offsets := self._offsets:
            return offsets.snap(positions)
        return self._positions(self.numbers(positions))

    def numbers(self, positions: Floats) -> Floats:
        """As floats, which only come close to a whole number of over 15 digits."""
        if offsets := self._offsets:
            return float(self.low) + offsets.numbers(positions)
        low, high = self._ends
        numbers = low + positions * (high - low)
        rounded = self._round(np.exp(numbers) if self.log else numbers)
        if self.is_vast:  # an end such as 2^63 often means "no limit", so it must be in reach
            first, last = self._round(np.array([self.low, self.high], dtype=float))
            rounded = np.select([rounded <= first, rounded >= last], [-np.inf, np.inf], rounded)
        return np.clip(rounded, float(self.low), float(self.high))

    def value_at(self, position: float) -> Value:
        if offsets := self._offsets:
            return self.value(self.low + offsets.value_at(position).data)
        number = float(self.numbers(np.array([position]))[0])
        ends = {float(self.low): self.low, float(self.high): self.high}
        if self.is_vast and number in ends:
            return self.value(ends[number])
        digits = Decimal(f"{number:.15g}")
        return self.value(int(digits) if self.integer else float(digits))

    def position_of(self, number: float) -> float:
        """A number outside the range lies at the nearer end."""
        if offsets := self._offsets:
            return offsets.position_of(number - self.low)
        return float(self._positions(np.array([float(number)]))[0])

    def value(self, number: float) -> Value:
        is_whole = self.integer or (type(number) is int and abs(number) > _EXACT)
        return from_python(int(number) if is_whole else float(number))

    def _positions(self, numbers: Floats) -> Floats:
        low, high = self._ends
        numbers = np.clip(numbers, float(self.low), float(self.high))
        return ((np.log(numbers) if self.log else numbers) - low) / (high - low)

    @cached_property
    def is_vast(self) -> bool:
        """Floats cannot tell all its whole numbers apart, so these are rounded like reals."""
        return max(-self.low, self.high) > _EXACT

    @cached_property
    def is_short_and_far(self) -> bool:
        return self.is_vast and (self.high - self.low) * 1000 < abs(self.low)

    @cached_property
    def _offsets(self) -> "Range | None":
        """A short range far from zero counts from its lower end. There a log scale is linear."""
        return Range(0, self.high - self.low, integer=True) if self.is_short_and_far else None

    @cached_property
    def _ends(self) -> tuple[float, float]:
        margin = 0.5 if self.integer else 0.0  # so that both ends are as likely as the rest
        ends = np.array([self.low - margin, self.high + margin])
        low, high = np.log(ends) if self.log else ends
        return low, high

    def _round(self, numbers: Floats) -> Floats:
        if self.integer and not self.is_vast:
            return np.round(numbers)
        magnitude = floor(log10(self.high - self.low))
        if self.log:
            unit = 10.0 ** (np.minimum(np.floor(np.log10(numbers)), magnitude) - DIGITS + 1)
        else:
            unit = 10.0 ** (magnitude - DIGITS + 1)
        if self.integer:
            unit = np.maximum(unit, 1.0)
        return np.round(numbers / unit) * unit
