"""Forbidden points move to legal ones nearby."""

from itertools import combinations

import numpy as np
import pytest
from spaces import REAL, alike, changes, names, numbers, points_of, space_of, total, values, whole

from tuner.space.space import Space
from tuner.space.stacks import Stack


def repaired(space, row, times=60):
    points = space.repair(points_of(space, [row]).repeat(times, axis=0))
    assert len(points) == times
    return values(space, points)


def pairs(rng, parameters, count, spell):
    chosen = rng.permutation(list(combinations(parameters, 2)))[:count]
    return [f"{a} == {rng.choice(spell)} and {b} == {rng.choice(spell)}" for a, b in chosen]


def test_either_parameter_gives_way_just_to_the_edge():
    space = space_of({"a": whole(1, 256), "b": whole(1, 256), "c": REAL}, "a * b > 1200")
    found = {tuple(row.values()) for row in repaired(space, {"a": 30, "b": 60, "c": 0.25})}
    assert found == {(20, 60, 0.25), (30, 40, 0.25)}


@pytest.mark.parametrize(
    ("definition", "rule", "start", "ends"),
    [
        (REAL, "x > 0.3", 0.9, {0.3}),
        (REAL, "x >= 0.3", 0.9, {0.299}),
        ({"range": [1e-30, 1], "log": True}, "x < 3e-25", 1e-28, {3e-25}),
        (whole(0, 10**9), "x != 123456789", 5, {123456789}),
        (whole(1, 10**6, log=True), "x % 4096 != 0", 43000, {40960, 45056}),
        (whole(1, 2**64 - 1, log=True), "x % 1048576 != 0", 3_000_000, {2097152, 3145728}),
        (whole(0, 2**64 - 1), "x > 1000", 10**19, {1000}),
        (whole(0, 2**64 - 1), "x <= 18446744073709551614", 5, {2**64 - 1}),
        (whole(2**64 - 500, 2**64 - 1), "x > 18446744073709551610", 2**64 - 1, {2**64 - 6}),
        ([1, 2, 4, 8, 16], "x > 5", 16, {4}),
        (list("abcde"), "x in [a, b, e]", "a", {"c", "d"}),
    ],
)
def test_one_parameter_lands_on_the_nearest_legal_value(definition, rule, start, ends):
    space = space_of({"x": definition}, rule)
    assert {row["x"] for row in repaired(space, {"x": start})} == ends


def test_any_share_may_give_way_to_keep_a_sum():
    space, start = space_of(alike(4, REAL), f"{total(4)} != 1"), [0.1, 0.2, 0.3, 0.45]
    found = {
        tuple(row.values()) for row in repaired(space, dict(zip(names(4), start, strict=True)))
    }
    assert found == {
        (0.05, 0.2, 0.3, 0.45),
        (0.1, 0.15, 0.3, 0.45),
        (0.1, 0.2, 0.25, 0.45),
        (0.1, 0.2, 0.3, 0.4),
    }


def test_a_change_is_not_always_undone_where_two_others_can_follow():
    space = space_of(alike(3, whole(0, 100, default=5)), "p0 != p1", "p1 != p2")
    found = {tuple(row.values()) for row in repaired(space, {"p0": 9})}
    assert found == {(5, 5, 5), (9, 9, 9)}


def test_a_switch_can_be_turned_on_though_little_is_legal_with_it():
    shares = alike(6, whole(0, 100, when="mode == mixed", default=50))
    space = space_of(
        {"mode": {"values": ["plain", "mixed"], "default": "plain"}, **shares}, f"{total(6)} != 20"
    )
    mixed = [row for row in repaired(space, {"mode": "mixed"}) if row["mode"] == "mixed"]
    assert len(mixed) >= 5
    assert {sum(row[name] for name in names(6)) for row in mixed} == {20}


def test_a_child_gives_way_sooner_than_a_parent_of_many():
    children = alike(20, {"values": ["on", "off"], "default": "on", "when": "mode == deep"})
    parameters = {"mode": {"values": ["deep", "flat"], "default": "deep"}, **children}
    space = space_of(parameters, "p0 == off and p1 == off")
    rows = repaired(space, {"p0": "off", "p1": "off"})
    assert sum(row["mode"] == "flat" for row in rows) < 5


def test_a_parent_gives_way_where_a_rule_needs_its_child():
    parameters = {"mode": list("abcdefgh"), "x": REAL | {"when": "mode == g"}, "y": REAL}
    space = space_of(parameters, keep=["x > 0.8"])
    rows = repaired(space, {"mode": "a", "y": 0.5})
    assert {(row["mode"], row["x"] > 0.8, row["y"]) for row in rows} == {("g", True, 0.5)}


RNG = np.random.default_rng(0)
AROUND_DEFAULTS = {
    "pairs": (
        alike(74, {"values": list("abcd"), "default": "a"}),
        pairs(RNG, names(74), 400, list("bcd")),
    ),
    "switches": (alike(100, {"values": [0, 1], "default": 0}), [f"{total(100)} > 2"]),
    "sum": (alike(40, whole(0, 100, default=3)), [f"{total(40)} != 120"]),
    "shares": (alike(40, REAL | {"default": 0.025}), [f"{total(40)} != 1"]),
    "order": (
        {name: whole(0, 100, default=2 * n) for n, name in enumerate(names(40))},
        [f"not ({' < '.join(names(40))})"],
    ),
    "product": (
        alike(30, whole(1, 1000, default=10)),
        [f"p{n} * p{n + 1} != 100" for n in range(29)],
    ),
}


@pytest.mark.parametrize("kind", AROUND_DEFAULTS)
def test_three_changes_of_the_defaults_stay_few(kind):
    parameters, rules = AROUND_DEFAULTS[kind]
    space, rng = space_of(parameters, *rules), np.random.default_rng(1)
    points = np.tile(space.origin, (100, 1))
    points[np.arange(100)[:, None], rng.integers(len(parameters), size=(100, 3))] = rng.random(
        (100, 3)
    )
    mended = space.repair(points)
    assert len(mended) == 100 and all(map(space.allows, space.decode_all(mended[:20])))
    assert changes(mended, space.origin).max() <= 10
    assert changes(mended, space.origin).mean() < 4


@pytest.mark.parametrize("kind", AROUND_DEFAULTS)
def test_random_points_are_mended_in_order_and_always_alike(kind):
    parameters, rules = AROUND_DEFAULTS[kind]
    space = space_of(parameters | {"free": REAL}, *rules)
    points = np.random.default_rng(2).random((30, len(parameters) + 1))
    given = points.copy()
    mended = space.repair(points)
    assert all(map(space.allows, space.decode_all(mended[:10])))
    assert np.array_equal(mended[:, -1], points[:, -1].round(3))
    assert np.array_equal(space.repair(points), mended) and np.array_equal(points, given)
    assert np.array_equal(space.repair(mended), mended)


def test_a_rule_sees_the_default_of_what_is_not_passed():
    parameters = {"a": whole(1, 100, default=200), "b": whole(1, 100, default=1)}
    space = space_of(parameters, "a * b > 1000")
    points = space.repair(np.tile([np.nan, 0.195], (40, 1)))
    assert {tuple(row.values()) for row in values(space, points)} >= {(200, 5), (50, 20)}
    assert all(a * b <= 1000 for a, b in numbers(space, points))


def test_what_is_left_to_the_solver_cannot_hide_a_broken_rule():
    space = space_of({"a": whole(1, 100), "b": whole(1, 100)}, "a * b > 1000", baseline={})
    assert repaired(space, {}, 1) == [{}]
    assert repaired(space, {"a": 10}, 1) == [{"a": 10}]  # no b is too large for it
    rows = repaired(space, {"a": 50})
    assert all(row.get("a", 100) * row.get("b", 100) <= 1000 or not row for row in rows)
    assert any(row.get("a") == 50 for row in rows)


def test_the_solvers_own_values_stay_legal_under_rules_on_inactive_parameters():
    parameters = {"m": ["a", "b"], "x": REAL | {"when": "m in [a]"}, "y": REAL, "z": REAL}
    space = space_of(parameters, "x + y > 0.7", baseline={})
    assert repaired(space, {"z": 0.5}, 1) == [{"z": 0.5}]


def test_shares_that_are_left_to_the_solver_are_passed_all_or_none():
    space = space_of(alike(5, whole(0, 100)), f"{total(5)} != 100", baseline={})
    assert {(len(row), sum(row.values())) for row in repaired(space, {"p0": 30})} == {
        (0, 0),
        (5, 100),
    }


@pytest.mark.parametrize(
    ("definition", "rule"),
    [(["on"], "a == on and b == on"), (["on", "off"], "active(a) + active(b) > 1")],
)
def test_of_two_options_that_exclude_each_other_one_is_left_out(definition, rule):
    space = space_of({"a": definition, "b": definition}, rule, baseline={})
    assert repaired(space, {"a": "on"}, 1) == [{"a": "on"}]
    assert {tuple(row) for row in repaired(space, {"a": "on", "b": "on"})} == {("a",), ("b",)}


def test_rows_that_nothing_can_mend_are_left_out():
    space = space_of(alike(2, REAL), "p0 + p1 < 3")
    assert space.repair(np.full((3, 2), 0.5)).shape == (0, 2)
    assert space.repair(np.empty((0, 2))).shape == (0, 2)


def test_hundreds_of_rules_and_conditions_run_as_a_few(monkeypatch):
    rng, runs, holds = np.random.default_rng(3), [], Stack.holds
    conditions = [f"p{n % 10} {['== a', '!= b', 'in [a, c]'][n % 3]}" for n in range(150)]
    parameters = alike(10, list("abc"))
    parameters |= {f"p{n}": {"values": list("abc"), "when": conditions[n]} for n in range(10, 150)}
    space = space_of(parameters, *pairs(rng, names(150), 300, list("abc")))
    legal = space.repair(rng.random((20, 150)))
    assert len(legal) == 20 and all(map(space.allows, space.decode_all(legal)))
    monkeypatch.setattr(Stack, "holds", lambda *given: runs.append(1) or holds(*given))
    assert np.array_equal(space.repair(legal), legal, equal_nan=True)
    assert len(runs) < 15


def test_conditions_agree_with_one_candidate_at_a_time():
    parameters = {"p0": [0, 1]} | {
        f"p{n}": {"values": [0, 1, 2], "when": f"p{n - 1} > 0"} for n in range(1, 8)
    }
    space = space_of(parameters)
    points = np.random.default_rng(4).random((200, 8))
    plain = Space([type(p)(p.name, p.values) for p in space.parameters])
    expected = [space.without_inactive(c) for c in plain.decode_all(plain.repair(points))]
    assert space.decode_all(space.repair(points)) == expected
