"""Whole numbers of any size, as positions and back."""

import numpy as np
from hypothesis import assume, example, given
from hypothesis import strategies as st

from tuner.space.range import Range

ENDS = st.integers(-(2**63), 2**64 - 1)


@given(ENDS, st.integers(1, 2**64), st.booleans())
@example(1024, 2**63 - 1024, True)
@example(0, 2**64 - 1, False)
@example(-(2**63), 2**64 - 1, False)
@example(2**64 - 100, 99, True)
def test_whole_numbers_of_64_bits_are_exact_and_keep_their_position(low, span, log):
    high = low + span
    assume(max(-low, high) > 10**15)
    bounds = Range(low, high, log and low > 0, integer=True)
    positions = bounds.scale.positions(bounds.scale.marks(np.linspace(0, 1, 21)))
    numbers = [bounds.value_at(position).data for position in positions]
    assert {type(number) for number in numbers} == {int}
    assert (numbers[0], numbers[-1]) == (low, high) and numbers == sorted(numbers)
    assert len(set(numbers)) >= min(span + 1, 15)
    assert [bounds.value_at(bounds.position_of(n)).data for n in numbers] == numbers
    assert (bounds.scale.positions(bounds.scale.marks(positions)) == positions).all()


def test_a_short_range_far_from_zero_has_every_number():
    bounds = Range(2**64 - 50, 2**64 - 1, integer=True)
    found = {bounds.value_at(position).data for position in np.linspace(0, 1, 500)}
    assert found == set(range(2**64 - 50, 2**64))
