"""Races among few legal candidates, and the message when there is none."""

from itertools import combinations

import pytest
from spaces import REAL, alike, names, total, whole

START = """\
solver: {command: "expr 1 {params}"}
instances: [one]
budget: 20
parameters:
"""


def refusal(project, rest):
    project.write("scenario.yaml", START + rest)
    return project.refusal()


@pytest.mark.parametrize("keys", [{"method": "guided", "baseline": {}}, {}])
def test_a_race_runs_many_legal_candidates_and_no_others(project, keys):
    project.solver('echo "$p0 $p1 $p2 $p3 $p4" >> calls.log; echo $((1 + ${p0:-50}))')
    parameters, rule = alike(5, whole(0, 100)), f"{total(5)} != 30"
    project.scenario(parameters=parameters, forbidden=[rule], budget=150, **keys)
    project.race()
    tried = {tuple(map(int, line.split())) for line in project.lines()} - {()}
    assert len(tried) >= 8
    assert {(len(shares), sum(shares)) for shares in tried} == {(5, 30)}


@pytest.mark.parametrize("baseline", ["none", "{}"])
@pytest.mark.parametrize("values", ["[1, 2, 3]", "{range: [1, 3]}"])
def test_the_one_rule_that_forbids_all_is_named(project, values, baseline):
    rules = "forbidden:\n  - a == 1\n  - a < 10\n  - a == 3\n"
    message = refusal(project, f"  a: {values}\n{rules}baseline: {baseline}\n")
    assert "scenario.yaml:8: forbidden: no candidate is left by the rule `a < 10`" in message
    assert "a == " not in message


def test_rules_that_contradict_only_together_are_named_with_their_lines(project):
    parameters = "".join(f"  {name}: {{range: [0, 500], integer: true}}\n" for name in "abcd")
    rules = "forbidden:\n  - a >= b\n  - d > 5\ndrop: b >= c\nkeep:\n  - d != 1\n  - c < a\n"
    message = refusal(project, parameters + rules)
    assert "no candidate is left by these 3 rules together" in message
    for line in ("yaml:10: forbidden: a >= b", "yaml:12: drop: b >= c", "yaml:15: keep: c < a"):
        assert line in message
    assert "d > 5" not in message and "d != 1" not in message


def test_two_rules_are_found_among_hundreds(project):
    pairs = [f"{a} == x and {b} == x" for a, b in combinations(names(25), 2)]
    rules = [*pairs[:100], "p7 != z", *pairs[100:], "p7 == z and r >= 0"]
    project.solver()
    project.scenario(parameters=alike(25, ["x", "w", "z"]) | {"r": REAL}, forbidden=rules)
    message = project.refusal()
    assert "these 2 rules together" in message and "p7 != z" in message and "r >= 0" in message


def test_without_a_proof_it_says_only_that_none_was_found(project):
    parameters = "".join(f"  {name}: {{range: [0, 1e9], integer: true}}\n" for name in "ab")
    message = refusal(project, parameters + "forbidden: [a <= b, a > 5e8, b <= a]\n")
    assert "the search found no candidate that is allowed by these 2 rules" in message
    assert "no candidate is left" not in message


def table_scenario(project, **keys):
    project.write(
        "table/costs.csv", "instance,a,b,c,d\n" + "".join(f"i{n},1,2,3,4\n" for n in range(9))
    )
    project.write("table/candidates.csv", "candidate,x,z\na,1,1\nb,2,2\nc,3,3\nd,4,4\n")
    project.scenario({"table": "table"}, parameters=None, instances=None, **keys)


@pytest.mark.parametrize("x", [1, 2, 3, 4])
def test_a_sample_of_a_table_finds_what_the_rules_leave(project, x):
    table_scenario(project, sample=2, keep=f"x == {x}")
    assert project.race()["winner"]["parameters"]["x"] == x


def test_a_table_names_the_rule_that_leaves_none_of_its_candidates(project):
    table_scenario(project, drop=["x == 1", "x == z"])
    assert "no candidate is left by the rule `x == z`" in project.refusal()
