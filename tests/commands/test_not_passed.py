"""Defaults, "not passed" and numbers of 64 bits, from the scenario to the solver and the files."""

import re

import pytest

import tuner

# Its own defaults are x=3, n=auto and kind=a. Only kind=b is better.
SOLVER = """
echo "$@" >> calls.log
case ${kind-a} in a) cost=50;; b) cost=10;; *) cost=90;; esac
echo $((cost + ${x-3} + seed % 3))
"""
SPACE = {
    "x": {"range": [3, 60], "integer": True, "default": 3},
    "n": {"range": [1, 100], "integer": True, "default": "auto"},
    "kind": ["a", "b", "c"],
    "depth": {"values": [1, 2], "when": "kind == c"},
}
LISTED = [{"kind": "b"}, {"kind": "c"}, {"kind": "c", "depth": 1}, {"x": 3, "n": "auto"}]
TOP = 2**64 - 1


def test_candidates_that_leave_values_out_keep_their_ids_on_resume(project):
    project.solver(SOLVER)
    project.scenario(parameters=SPACE, baseline={}, candidates=LISTED, method="guided", budget=40)
    project.race()
    before = project.runs()
    project.race("--budget", 60)
    settings = {(run["candidate"], *(run.get(name) for name in SPACE)) for run in project.runs()}
    assert project.runs()[: len(before)] == before
    assert len({each[1:] for each in settings}) == len(settings)
    values = {each[1:] for each in settings}
    assert ("", "", "", "") in values and ("3", "auto", "", "") not in values


def test_a_sample_races_beside_the_defaults_and_the_report_shows_what_was_not_passed(project):
    project.solver(SOLVER)
    listed = [*LISTED, {"x": 9}, {"n": 9}]
    project.scenario(
        parameters=SPACE, baseline={}, candidates=listed, sample=25, method="f-race", budget="5x"
    )
    assert project.race()["candidates"] == 25 + 5 + 1
    project.tune("report", project.output)
    page = (project.output / "report.html").read_text()
    cards = dict(re.findall(r'(?s)<h3>(\w+)[^\n]*\s*<table class="values">(.*?)</table>', page))
    rows = {name: re.findall(r'<td class="text">(.*)', card) for name, card in cards.items()}
    marked = {
        name: [row.split(" <")[0] for row in rows[name] if "baseline" in row] for name in rows
    }
    assert marked == {
        "x": ["3"],
        "n": ["auto"],
        "kind": ["(not passed)"],
        "depth": ["(not passed)"],
    }


def test_a_changed_default_moves_the_baseline_and_keeps_the_runs(project):
    project.solver(SOLVER)
    for default in (3, 5):
        project.scenario(parameters={"x": {"values": [3, 4, 5], "default": default}}, budget=30)
        result, calls = project.race(), project.lines()
        assert result["winner"]["is_baseline"] == (default == 3)
    assert len(calls) == len(set(calls))


def test_validate_takes_what_is_left_out_at_its_default(project):
    project.solver(SOLVER)
    parameters = {"x": SPACE["x"], "kind": {"values": ["a", "b"], "default": "a"}}
    project.scenario(parameters=parameters, test_instances=[f"t{n}" for n in range(8)])
    result = project.race("kind=b", command="validate")
    assert result["validation"]["candidate"]["parameters"] == {"x": 3, "kind": "b"}
    assert result["validation"]["baseline"]["parameters"] == {"x": 3, "kind": "a"}


@pytest.mark.parametrize("method", ["guided", "f-race"])
def test_whole_numbers_of_64_bits_reach_the_solver_and_the_files_exactly(project, method):
    project.solver('echo "$top $wide $size" >> calls.log; echo ${top#18446744073709551}')
    parameters = {
        "top": {"range": [TOP - 99, TOP], "integer": True, "default": TOP},
        "wide": {"range": [-(2**63), 2**63 - 1], "integer": True, "default": 2**63 - 2},
        "size": {"range": [1, TOP], "integer": True, "log": True, "default": 2**63 + 1},
    }
    project.write("more.csv", f"top,wide,size\n{TOP - 99},{1 - 2**63},{TOP - 1}\n")
    sample = 5 if method == "f-race" else None
    project.scenario(
        parameters=parameters, candidates=["more.csv"], method=method, sample=sample, budget=35
    )
    project.race()
    winner = project.race("--budget", 50)["winner"]["parameters"]
    project.tune("report", project.output)
    stored = {tuple(int(run[name]) for name in parameters) for run in project.runs()}
    assert stored == {tuple(map(int, line.split())) for line in project.lines()}
    assert {(TOP, 2**63 - 2, 2**63 + 1), (TOP - 99, 1 - 2**63, TOP - 1)} <= stored
    assert tuple(winner.values()) in stored
    assert len(stored) == len({run["candidate"] for run in project.runs()})
    for column, form in zip(zip(*stored, strict=True), parameters.values(), strict=True):
        assert form["range"][0] <= min(column) < max(column) <= form["range"][1]


def test_python_gets_its_defaults_as_they_were_given():
    parameters = {
        "depth": {"range": [1, 99], "integer": True, "default": None},
        "limit": {"range": [1, TOP], "integer": True, "log": True, "default": float("inf")},
        "size": {"range": [0, TOP], "integer": True, "default": TOP - 1},
    }
    race, asked = tuner.Race(parameters, budget=20), []
    while run := race.ask():
        asked.append(run.parameters)
        race.tell(run, run.parameters["size"] / TOP)
    assert {"depth": None, "limit": float("inf"), "size": TOP - 1} in asked
    assert {type(values["size"]) for values in asked} == {int}


def test_a_solver_that_needs_a_value_is_blamed_on_its_absence(project):
    project.solver("echo $((${x?} + ${y-0}))")
    listed = [{"y": y} for y in range(1, 7)]
    parameters = {"x": [1, 2, 3], "y": list(range(1, 7))}
    project.scenario(parameters=parameters, baseline={}, candidates=listed, budget="5x")
    [pattern] = project.race()["failures"]["patterns"]
    assert pattern["settings"] == ["x not passed"]


def test_runs_have_a_column_for_each_parameter_in_the_scenarios_order(project):
    project.solver(SOLVER)
    project.scenario(parameters=SPACE, baseline={}, test_instances=[f"t{n}" for n in range(8)])
    project.race("kind=b", command="validate")
    folder = next(project.folder.glob("results/scenario/*/runs.csv")).parent
    assert list(project.runs(folder)[0])[-len(SPACE) :] == list(SPACE)
