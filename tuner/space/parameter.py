"""One parameter, and how its values map to the axis from 0 to 1 that methods work on."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np

from tuner.errors import InputError
from tuner.formula import Formula
from tuner.space.expression import Expression
from tuner.space.range import Range
from tuner.space.scale import Scale, make_scale
from tuner.space.values import Value, typed


@dataclass(frozen=True)
class Parameter:
    """Has listed `values`, or a `range`, or is a formula over `variables`."""

    name: str
    values: tuple[Value, ...] = ()
    range: Range | None = None
    when: Expression | None = None
    flag: str | None = None
    variables: tuple[str, ...] = ()
    default: Value | None = None  # the solver's own value
    passes_default: bool = False  # if a candidate leaves it out, the solver is given the default
    origin: Value | None = None  # where a search starts: the baseline's value, or else the default
    may_be_left_out: bool = False  # it has no default, and the baseline shows that it needs none

    @cached_property
    def is_ordered(self) -> bool:
        return all(value.number is not None for value in self.values)

    @cached_property
    def is_whole(self) -> bool:
        return self.range.integer if self.range else all(type(v.data) is int for v in self.values)

    @cached_property
    def magnitude(self) -> float:
        """How far from zero its numbers reach."""
        ends = (self.range.low, self.range.high) if self.range else ()
        return max(map(abs, [*ends, *(value.number or 0 for value in self.values)]), default=0)

    @cached_property
    def named_values(self) -> tuple[Value, ...]:
        """What a condition may compare it with: also a default that is not listed."""
        if self.default is None or self.default in self.values:
            return self.values
        if not self.range:
            return (*self.values, self.default)
        # The end shows that it is a number all the same.
        return (self.range.value(self.range.low), self.default) * (self.default.number is None)

    @cached_property
    def origin_position(self) -> float:
        """NaN unless the origin is one of the values, or a number that lies between them."""
        if self.origin is None or self.origin in self._positions:
            return self._positions.get(self.origin, np.nan)
        position = self._nearest_position(self.origin)
        if self.range and self.origin.number is not None:
            return position if self.range.low <= self.origin.number <= self.range.high else np.nan
        return np.nan if position in self._positions.values() else position

    @cached_property
    def is_optional(self) -> bool:
        """Whether its origin is a choice of its own beside the axis, such as not being passed."""
        return self.may_be_left_out or (self.origin is not None and isnan(self.origin_position))

    @cached_property
    def scale(self) -> Scale:
        """The marks of listed values are their places in `axis`."""
        if self.range:
            return self.range.scale
        return make_scale(0, max(len(self.values) - 1, 0), integer=True)

    @cached_property
    def axis(self) -> list[Value]:
        return sorted(self.values, key=lambda v: v.data) if self.is_ordered else list(self.values)

    @cached_property
    def origin_mark(self) -> float:
        """NaN unless rounding can reach the origin."""
        position = self.origin_position
        if isnan(position):
            return np.nan
        nearest = self.range.value_at(position) if self.range else None
        is_reached = nearest == self.origin or self.origin in self._positions
        return float(self.scale.marks(np.array([position]))[0]) if is_reached else np.nan

    def value_at(self, position: float) -> Value:
        if position == self.origin_position:
            return self.value_of(np.nan)
        return self.value_of(float(self.scale.marks(np.array([position]))[0]))

    def value_of(self, mark: float) -> Value:
        """NaN is the origin."""
        if self.origin is not None and isnan(mark):
            return self.origin
        return self.range.value(self.range.number(mark)) if self.range else self.axis[int(mark)]

    def position_of(self, value: Value | None) -> float:
        return self.origin_position if value == self.origin else self._nearest_position(value)

    def spelled(self, value: Value) -> Value | None:
        """The parameter's own spelling of a value (`0.9` for `0.90`); None if it has none."""
        if value in self._positions:
            return self.axis[int(self._positions[value] * len(self.axis))]
        for own in (self.default, self.origin):
            if own is not None and _is_same(own, value):
                return own
        if value.number is None:
            same = [listed for listed in self.values if listed.lower() == value.lower()]
            return same[0] if len(same) == 1 else None
        if self.range:
            is_legal = not self.range.integer or value.number % 1 == 0
            is_inside = self.range.low <= value.number <= self.range.high
            return self.range.value(value.number) if is_legal and is_inside else None
        return next((listed for listed in self.values if listed.number == value.number), None)

    def formula(self, text: str) -> Value:
        return Value(text, Formula(text, self.variables))

    def read(self, text: str) -> Value:
        """A value from its stored text, exactly as it was passed."""
        if self.variables:
            with suppress(InputError):  # the scenario's variables may have changed since
                return self.formula(text)
        own = self.spelled(typed(text))
        return own if own is not None and own == text else typed(text)

    def _nearest_position(self, value: Value | None) -> float:
        """A number off the grid lies between its neighbours; any other value counts as unset."""
        if value in self._positions:
            return self._positions[value]
        if value is None or value.number is None or not self.is_ordered or self.variables:
            return np.nan
        if self.range:
            return self.range.position_of(value.number)
        known = [float(listed.data) for listed in self.axis]
        return float(np.interp(float(value.number), known, list(self._positions.values())))

    @cached_property
    def _positions(self) -> dict[Value | None, float]:
        return {value: (i + 0.5) / len(self.axis) for i, value in enumerate(self.axis)}


def _is_same(a: Value, b: Value) -> bool:
    return a == b or (a.number is not None and a.number == b.number)
