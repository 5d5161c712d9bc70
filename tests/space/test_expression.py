"""Any text ends in a condition or in one message, and in little time."""

import pytest
from fuzzing import REPEATED, edited, edits, expressions
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.errors import InputError
from tuner.space.expression import MAX_DEPTH, MAX_LENGTH, parse_expression
from tuner.space.values import typed

LISTED = {"a": [typed("x"), typed("1")], "b": [], "c": []}


@settings(max_examples=300)
@given(text=expressions | st.builds(edited, expressions, edits), number=st.sampled_from("012"))
def test_random_expressions(text, number):
    try:
        expression = parse_expression(text, LISTED)
    except InputError as error:
        assert error.remedy
    else:
        assert expression.truth({"a": typed("x"), "b": typed(number)}) in (True, False, None)


@pytest.mark.parametrize("form", ["({}) in [7, 8, 9]", "0 <= ({}) <= 1"])
def test_nesting_does_not_multiply_the_work(form):
    class Counting(dict):
        def get(self, name):
            reads.append(name)
            assert len(reads) == 1
            return typed("1")

    text, reads = "b", []
    for _ in range(MAX_DEPTH - 1):
        text = form.format(text)
    assert parse_expression(text, LISTED).truth(Counting()) is not None


@pytest.mark.parametrize("unit", REPEATED)
def test_long_lines(unit):
    with pytest.raises(InputError):
        parse_expression(unit * (MAX_LENGTH // len(unit) - 50) + "z", LISTED)
