"""The same runs give the same winner, whichever way they are raced."""

import json
import runpy

import numpy as np
import pytest

import tuner
from tuner.methods.protocol import Setup
from tuner.methods.specs import SPECS
from tuner.scenario.table import read_table
from tuner.study.replay import replay

# `y` is by far the best where it works, but crashes on 15 instances of 20. The baseline `x` ties
# with `2 * x`, which comes before it. All are formulas, so that `tune evolve` can race them too.
SOLVER = """
def solve(params, instance, seed, time_limit):
    number = int(instance[1:])
    if params["f"] == "y":
        return float("nan") if number % 4 else 1.0
    return 100.0 + number + (0 if params["f"] in ("x", "2 * x") else 0.01)
"""
VALUES, BASELINE = ["y", "2 * x", "x + y", "x"], {"f": "x"}
INSTANCES = [f"a{n}" for n in range(20)]
KEYS = {"baseline": BASELINE, "deterministic": True, "shuffle": False, "workers": 1, "budget": 400}
KEYS |= {"first_test": 10}  # by when the crashes have shown
METHODS = pytest.mark.parametrize("method", ["guided", "t-race"])


@pytest.fixture
def solve(project):
    return runpy.run_path(project.write("solver.py", SOLVER))["solve"]


def scenario(project, **keys):
    keys = {"parameters": {"f": VALUES}, "instances": INSTANCES, **KEYS, **keys}
    project.scenario({"python": "solver.py:solve"}, **keys)


def check(result):
    """The test is worth something only if both rules came into play.

    The guided race counts the crashes against `y` itself, so it need not come to a bar.
    """
    assert result["winner"]["parameters"] == BASELINE
    assert result["tie"] == ["c3", "c1"]
    assert list(result["barred"]) == ["c0"] or (result["method"], result["barred"]) == (
        "guided",
        {},
    )


@METHODS
def test_the_command_and_its_resume(project, solve, method):
    scenario(project, method=method)
    first = project.race()
    check(first)
    assert project.race() == first


def test_brute_force(project, solve):
    scenario(project)
    check(project.race(command="brute"))


@METHODS
def test_a_function(solve, method):
    check(tuner.tune(solve, {"f": VALUES}, INSTANCES, method=method, **KEYS).data)


@METHODS
def test_ask_and_tell_and_its_resume(project, solve, method):
    for _ in range(2):
        race = tuner.Race({"f": VALUES}, INSTANCES, method=method, output="out", **KEYS)
        while run := race.ask():
            race.tell(run, solve(run.parameters, run.instance, run.seed, None))
        check(race.result().data)
        check(json.loads((project.folder / "out/result.json").read_text()))


@pytest.mark.parametrize(("method", "runs"), [("guided", 85), ("t-race", 60)])
def test_ask_and_tell_when_left_early(project, solve, method, runs):
    with tuner.Race({"f": VALUES}, INSTANCES, method=method, output="out", **KEYS) as race:
        for _ in range(runs):
            run = race.ask()
            race.tell(run, solve(run.parameters, run.instance, run.seed, None))
        so_far = race.result()
    check(so_far.data)
    assert (so_far.stop_reason, so_far.runs) == ("running", runs)
    stored = json.loads((project.folder / "out/result.json").read_text())
    assert stored == so_far.data | {"stop_reason": "interrupted"}


@METHODS
def test_the_races_of_subdomains(project, solve, method):
    groups = {name: [f"{name}{n}" for n in range(20)] for name in "ab"}
    scenario(project, method=method, instances={"subdomains": groups}, specialise=True)
    result = project.race()
    check(result)
    assert [entry["winner"]["parameters"] for entry in result["specialists"].values()] == [
        BASELINE
    ] * 2


def test_evolve(project, solve):
    formulas = {"parameters": {"f": {"formula": ["x", "y"]}}, "method": None, "budget": 900}
    scenario(project, candidates=[{"f": value} for value in VALUES], **formulas)
    result = project.race(command="evolve")
    assert result["winner"]["parameters"] == BASELINE
    assert "y" in {run["f"] for run in project.runs(project.output.with_name("evolve"))}


@METHODS
def test_a_study(project, solve, method):
    rows = [[name, *(solve({"f": f}, name, 0, None) for f in VALUES)] for name in INSTANCES]
    costs = "\n".join(",".join(map(str, row)) for row in rows).replace("nan", "inf")
    project.write("t/costs.csv", f"instance,c0,c1,c2,c3\n{costs}")
    project.write(
        "t/candidates.csv", "candidate,f\n" + "".join(f"c{n},{f}\n" for n, f in enumerate(VALUES))
    )
    table = read_table(project.folder / "t")
    setup = Setup(table.candidate_set, len(INSTANCES), KEYS["budget"], baseline=3, first_test=10)
    replayed = replay(SPECS[method].create(setup), setup, table.costs, np.arange(20))
    project.scenario({"table": "t"}, parameters=None, instances=None, method=method, **KEYS)
    result = project.race()
    check(result)
    assert (replayed.winner, replayed.runs) == (3, result["runs"])
