"""Reading `default`, and ends of 64 bits."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.errors import InputError
from tuner.scenario.load import load_scenario
from tuner.scenario.node import python_node
from tuner.scenario.read_space import read_parameters


@pytest.fixture
def load(tmp_path):
    def load(parameters, rest="", solver="command: 'echo {params}'"):
        text = f"solver: {{{solver}}}\ninstances: [i]\nparameters: {{{parameters}}}\n{rest}"
        (tmp_path / "s.yaml").write_text(text)
        return load_scenario(tmp_path / "s.yaml")

    return load


@pytest.mark.parametrize(
    ("form", "default", "passed"),
    [
        ("values: [1, 2]", "1.0", "1"),
        ("values: [0.5, 1]", "'0.50'", "0.5"),
        ("values: [true, false]", "True", "true"),
        ("values: [true, false]", "0", "false"),
        ("values: [0, 1]", "true", "1"),
        ("values: [on, off]", "no", "off"),
        ("values: [pos, neg]", "saved", "saved"),
        ("values: [pos, null]", "null", "null"),
        ("range: [1, 5000], integer: true", "1e3", "1000"),
        ("range: [1, 5000], integer: true", "2_000", "2000"),
        ("range: [1, 5000], integer: true", "-1", "-1"),
        ("range: [0, 1]", "0.1234567890123456", "0.1234567890123456"),
        ("range: [0, 1]", "auto", "auto"),
        ("range: [1, 18446744073709551615], integer: true", *["18446744073709547520"] * 2),
    ],
)
def test_the_defaults_are_the_baseline_in_the_parameters_spelling(load, form, default, passed):
    assert load(f"x: {{{form}, default: {default}}}").baseline == {"x": passed}


@pytest.mark.parametrize(
    ("form", "problem"),
    [
        ("range: [1, 100], integer: true, default: 2.5", "not a whole number"),
        ("range: [1, 5000], default: 2.000", "decimals or thousands"),
        ("range: [0, 1], default: '0,5'", "not a number"),
        ("values: [1, 2], default: [1, 2]", "a single value"),
        ("values: [fast, deep], default: fast.", "Did you mean 'fast'"),
        ("range: [0, 36893488147419103232], integer: true", "over 64 bits"),
        ("range: [9223372036854775807, 9223372036854775809]", "integer: true"),
    ],
)
def test_a_mistake_is_refused_with_its_line(load, form, problem):
    with pytest.raises(InputError, match=rf"(?s)s.yaml:3.*{re.escape(problem)}"):
        load(f"x: {{{form}}}")


def test_a_default_outside_its_parameter_is_refused(load):
    with pytest.raises(InputError, match=r"s.yaml:3.*belongs to no parameter"):
        load("x: {range: [0, 1]}, default: 0.5")
    assert "default" in load("x: [1, 2], default: [0.5]").space.by_name


TWO = "a: {values: [1, 2], default: 1}, b: {values: [3, 4], default: 3, when: a == 2}"


@pytest.mark.parametrize(
    ("solver", "rest", "baseline"),
    [
        ("command: 'echo {params}'", "", {"a": "1"}),
        ("command: 'echo {params}'", "baseline: none", None),
        ("command: 'echo {params}'", "baseline: defaults", {}),
        ("command: 'echo {params}'", "baseline: {a: 2}", {"a": "2"}),
        ("command: 'echo {params}'", "baseline: {b: 4}", {}),
        ("command: 'echo {params} {b}'", "baseline: {a: 2}", {"a": "2", "b": "3"}),
        ("command: 'echo {params}', flag: '{value}'", "baseline: {}", {"a": "1"}),
        ("python: 'math:sin'", "baseline: {a: 2}", {"a": "2", "b": "3"}),
    ],
)
def test_a_default_is_passed_where_the_solver_may_need_it(load, solver, rest, baseline):
    assert load(TWO, rest, solver).baseline == baseline


@pytest.mark.parametrize("null", ["null", "~"])
def test_null_is_none_to_a_function_and_no_argument_to_a_command(load, null):
    form = f"depth: {{range: [1, 99], integer: true, default: {null} }}"
    assert load(form, solver="python: 'math:sin'").baseline["depth"].data is None
    assert load(form).baseline == {}


def test_defaults_that_a_rule_forbids_are_no_baseline(load):
    with pytest.raises(InputError, match=r"(?s)s.yaml:3.*forbidden by `a == 1`.*drop"):
        load(TWO, "forbidden: [a == 1]")
    with pytest.raises(InputError, match="with the default of b"):
        load(TWO, "forbidden: [b == 3]\nbaseline: {a: 2}")
    assert load(TWO, "forbidden: [a == 1]\nbaseline: {a: 2}").baseline == {"a": "2"}


def test_a_condition_may_name_a_default_that_is_not_listed(load):
    scenario = load(
        "n: {range: [1, 9], default: auto}, m: {values: [a, b], default: c}, "
        "x: {values: [1, 2], default: 1, when: n == auto and m == c}, "
        "y: {values: [1, 2], default: 1, when: n > 3}"
    )
    assert scenario.baseline == {"n": "auto", "m": "c", "x": "1"}


def listed(**form):
    [parameter] = read_parameters(python_node({"x": form})).parameters
    return [value.data for value in parameter.values]


@given(st.integers(-(2**63), 2**63), st.integers(1, 2**60), st.integers(2, 8), st.booleans())
def test_steps_of_64_bits_are_exact(low, step, count, integer):
    numbers = [low + i * step for i in range(count)]
    is_short = step * count * 2000 < abs(low)
    ends = {"range": [low, numbers[-1]], "integer": integer or is_short}
    assert listed(**ends, step=step) == numbers
    assert listed(**ends | {"integer": True}, steps=count) == numbers


def test_log_steps_of_64_bits_are_exact():
    assert listed(range=[1, 2**63], integer=True, log=True, steps=64) == [2**n for n in range(64)]


@pytest.mark.parametrize(("high", "text"), [(2**64 - 1, str(2**64 - 1)), (1e20, "1" + "0" * 20)])
def test_a_vast_range_of_reals_reaches_its_end_and_no_further(high, text):
    [parameter] = read_parameters(python_node({"x": {"range": [1, high], "log": True}})).parameters
    assert (parameter.value_at(0), parameter.value_at(1)) == ("1", text)
