"""Random rules mean the same for one candidate, for arrays of points, and for boxes."""

from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from spaces import space_of

from tuner.errors import InputError
from tuner.space.boxes import list_all
from tuner.space.expression import parse_expression
from tuner.space.space import Space
from tuner.space.values import typed

PARAMETERS = {
    "m": ["x", "off", 2],
    "a": {"values": [-2, 0, 0.5, 3], "when": "m != x"},
    "b": {"values": [0, 1, 2**64 - 1], "when": "a >= 0 or m == x"},
    "c": [-1, 0.1, 2],
}
SIGNS = ["+", "-", "*", "/", "%", "**", "<", ">=", "==", "!=", "and", "or"]
FUNCTIONS = ["-", "not ", "abs", "floor", "round", "active"]
terms = st.recursive(
    st.sampled_from(["a", "b", "c", "m", "0", "2", "0.3", "m == x", "m in [off, 2]"]),
    lambda inner: st.one_of(
        st.builds("({}) {} ({})".format, inner, st.sampled_from(SIGNS), inner),
        st.builds("{}({})".format, st.sampled_from(FUNCTIONS), inner),
        st.builds("max(({}), ({}))".format, inner, inner),
        st.builds("({}) not in [1, ({})]".format, inner, inner),
    ),
    max_leaves=5,
)


def keys(candidates):
    return {frozenset(candidate.items()) for candidate in candidates}


@settings(max_examples=70, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(forbidden=terms, keep=st.lists(terms, max_size=1))
def test_grid_boxes_and_repair_agree_with_single_candidates(forbidden, keep):
    try:
        space = space_of(PARAMETERS, forbidden, keep=keep)
    except InputError:
        assume(False)
    every = product(*(parameter.values for parameter in space.parameters))
    candidates = [space.without_inactive(dict(zip(PARAMETERS, row, strict=True))) for row in every]
    legal = keys(filter(space.allows, candidates))
    assert keys(space.decode_all(space.grid)) == legal
    assert space.has_points == bool(legal)

    listed = list_all(space._rules, np.arange(4), 1000, np.random.default_rng(0))
    assert keys(space.decode_all(space._points(listed))) == legal
    mended = space.decode_all(space.repair(Space(space.parameters).grid))
    assert keys(mended) == legal and len(mended) == len(keys(candidates)) * bool(legal)


@pytest.mark.parametrize(
    ("text", "given_values", "truth"),
    [
        ("a == 18446744073709551615", {"a": "18446744073709551615"}, True),
        ("a == 18446744073709551615", {"a": "18446744073709551614"}, False),
        ("a + 1 == 2 ** 64", {"a": "18446744073709551615"}, True),
        ("a * a % 10 == 9", {"a": "4294967293"}, True),
        ("a == 1e19", {"a": "10000000000000000000"}, True),
        ("a ** a > 1", {"a": "18446744073709551615"}, None),
        ("a + b == 0.3", {"a": "0.1", "b": "0.2"}, True),
        ("a + b > 0.3", {"a": "0.1", "b": "0.2"}, False),
        ("a % 0.1 == 0", {"a": "0.3"}, True),
        ("a / b > 1", {"a": "1", "b": "0"}, None),
        ("a > 1 and b > 1", {"a": "2"}, None),
        ("a > 1 and b > 1", {"a": "0"}, False),
        ("a > 1 or b > 1", {"a": "2"}, True),
        ("b in [1, 2]", {}, False),
        ("b not in [1, 2]", {}, True),
        ("b ** 0 == 1", {}, None),
        ("m == '1.0'", {"m": "1"}, False),
        ("m == 1.0", {"m": "1"}, True),
        ("m != 1", {"m": "auto"}, True),
        ("m > 0", {"m": "auto"}, None),
        ("(m == auto) + (a > 0) == 2", {"m": "auto", "a": "1"}, True),
    ],
)
def test_meanings(text, given_values, truth):
    listed = {"a": [], "b": [], "m": [typed("1"), typed("1.0"), typed("auto")]}
    values = {name: typed(value) for name, value in given_values.items()}
    assert parse_expression(text, listed).truth(values) is truth


def test_the_longest_sum_is_evaluated():
    space = space_of({"a": [0, 1]}, "+".join("a" * 5000) + " > 1")
    assert space.decode_all(space.grid) == [{"a": "0"}]
