"""The baseline and the defaults as a place in the space, and "not passed" as a value."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.commands.plan import make_plan
from tuner.journal.records import Records
from tuner.scenario.load import build_scenario
from tuner.scenario.node import python_node

NAN = np.nan
REAL = {"range": [0, 1]}


def plan_of(parameters, command="echo {params}", stored=(), **keys):
    document = {"solver": {"command": command}, "parameters": parameters, "instances": ["i"]}
    scenario = build_scenario(python_node(document | {"budget": 99} | keys), Path.cwd())
    records = Records()
    records.candidates.update(stored)
    return make_plan(scenario, records)


def passed(plan, *point):
    [number] = plan.candidates.add(plan.candidates.repair(np.array([point], dtype=float)))
    return plan.candidates.candidates[number]


def test_without_a_baseline_or_defaults_there_is_no_origin():
    plan = plan_of({"x": REAL})
    assert plan.candidates.origin is None and passed(plan, NAN) == {"x": "0.5"}


def test_what_the_baseline_leaves_out_is_not_passed_until_it_is_changed():
    plan = plan_of({"x": REAL, "y": REAL | {"default": 0.123456789}}, baseline={})
    assert plan.candidates.optional.tolist() == [True, False]
    assert passed(plan, 0.25, plan.candidates.origin[1]) == {"x": "0.25"}
    assert passed(plan, NAN, 0.75) == {"y": "0.75"}


@pytest.mark.parametrize("default", [-1, 0, "auto"])
def test_a_default_beside_the_axis_is_a_choice_of_its_own(default):
    plan = plan_of({"n": {"range": [1, 100], "log": True, "default": default}, "x": REAL})
    assert plan.candidates.optional.tolist() == [True, True]
    assert passed(plan, NAN, 0.5)["n"].data == default and passed(plan, 0, NAN) == {"n": "1"}


def test_a_grid_keeps_its_size_and_its_point_at_the_defaults_is_the_baseline():
    grid = {"a": {"values": [1, 2], "default": 2}, "b": {"values": ["x", "y"], "default": "x"}}
    plan = plan_of(grid, baseline={})
    assert len(plan.candidates) == 4 and plan.candidates.candidates[plan.baseline] == {}
    assert plan.candidates.origin.tolist() == [0.75, 0.25] and not plan.candidates.optional.any()


@pytest.mark.parametrize("command", ["echo {x} {y}", "echo --both={x},{y}", "sh -c 'echo {x} {y}'"])
def test_a_value_that_the_command_needs_is_always_passed(command):
    plan = plan_of({"x": REAL, "y": REAL | {"default": 0.25}}, command)
    assert plan.baseline is None and not plan.candidates.optional.any()
    assert passed(plan, *plan.candidates.origin) == {"x": "0.5", "y": "0.25"}


def test_a_condition_sees_a_default_that_is_not_passed():
    mode = {"values": ["a", "b"], "default": "auto"}
    plan = plan_of({"mode": mode, "x": REAL | {"when": "mode != a"}}, baseline={})
    assert passed(plan, NAN, 0.5) == {"x": "0.5"} and passed(plan, 0.25, 0.5) == {"mode": "a"}


def test_a_child_of_an_unknown_value_is_passed_only_if_the_baseline_passes_it():
    parameters = {"mode": ["a", "b"], "x": REAL | {"when": "mode == b"}}
    assert passed(plan_of(parameters, baseline={}), NAN, 0.5) == {}
    plan = plan_of(parameters, baseline={"x": 0.1})
    assert passed(plan, NAN, 0.5) == {"x": "0.5"} and passed(plan, 0.25, 0.5) == {"mode": "a"}


def test_changes_leave_out_what_equals_a_default():
    parameters = {"a": REAL | {"default": 0.5}, "b": REAL | {"default": 0.5}, "c": REAL, "d": REAL}
    listed = [{"a": 0.50, "c": 1}]
    scenario = plan_of(parameters, baseline={"b": 0.25, "d": 0}, candidates=listed).scenario
    assert scenario.changes(scenario.baseline) == {}
    assert scenario.changes(scenario.candidates[0]) == {"b": "0.5", "c": "1"}
    assert scenario.left_out(scenario.candidates[0]) == ["d"]


KINDS = [
    ({"values": [1, 2, 4]}, [1, 3, 4, -1, "auto"]),
    ({"values": ["a", "b", 1]}, ["a", 1, "auto"]),
    ({"range": [0.1, 3]}, [0.3, 1, 0.1234567890123456, 0]),
    ({"range": [1, 2**64 - 1], "log": True, "integer": True}, [1, 2**63 + 1, 2**64 - 1, 0]),
]


@st.composite
def scenarios(draw):
    parameters, baseline = {"real": REAL}, {}
    for i in range(draw(st.integers(1, 4))):
        form, values = draw(st.sampled_from(KINDS))
        form = form | draw(st.fixed_dictionaries({}, optional={"default": st.sampled_from(values)}))
        if i and draw(st.booleans()):
            form["when"] = f"p{draw(st.integers(0, i - 1))} {draw(st.sampled_from(['==', '!=']))} 1"
        parameters[f"p{i}"] = form
        if draw(st.booleans()):
            baseline[f"p{i}"] = draw(st.sampled_from(values))
    command = draw(st.sampled_from(["echo {params}", "echo --p0 {p0} {params}"]))
    return {"parameters": parameters, "baseline": baseline, "command": command}


@given(scenarios())
def test_the_origin_is_the_baseline_and_every_candidate_rejoins_at_its_point(keys):
    plan = plan_of(**keys)
    everyone, rng = plan.candidates, np.random.default_rng(1)
    start = everyone.repair(everyone.origin[None])
    assert everyone.add(start).tolist() == [plan.baseline]
    np.testing.assert_array_equal(start[0], everyone.points[plan.baseline])
    shape = 30, len(everyone.origin)
    points = everyone.repair(np.where(rng.random(shape) < 0.5, everyone.origin, rng.random(shape)))
    np.testing.assert_array_equal(everyone.repair(points), points)
    assert not (np.isnan(points) & everyone.active(points) & ~everyone.optional).any()
    numbers = everyone.add(points)
    np.testing.assert_array_equal(everyone.points[numbers], points)
    texts = [{name: str(value) for name, value in c.items()} for c in everyone.candidates]
    again = plan_of(**keys, stored=zip(everyone.ids, texts, strict=True)).candidates
    assert (again.ids, again.candidates) == (everyone.ids, everyone.candidates)
    np.testing.assert_allclose(again.points, everyone.points, atol=1e-12)
