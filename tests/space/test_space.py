"""Candidates as values and as points."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tuner.space.parameter import Parameter
from tuner.space.range import Range
from tuner.space.space import Space


@given(st.floats(1e-9, 1e6), st.floats(1.001, 1e6), st.booleans())
def test_sampled_values_are_plain_decimals_that_keep_their_point(low, ratio, log):
    space = Space([Parameter("p", range=Range(low, low * ratio, log))])
    for point in space.repair(np.linspace(0, 1, 9)[:, None]):
        candidate = space.decode(point)
        assert low * (1 - 1e-14) <= float(candidate["p"]) <= low * ratio * (1 + 1e-14)
        assert "e" not in candidate["p"]
        assert space.decode(space.encode(candidate)) == candidate
