"""Solvers that crash, print junk or lie."""

import subprocess

import pytest

pytestmark = pytest.mark.parametrize("method", ["f-race", "guided"])


def test_junk_never_wins(project, method):
    project.solver("echo $x")
    project.scenario(parameters={"x": ["nan", "-inf", 5]}, method=method)
    assert project.race()["winner"]["parameters"] == {"x": 5}


def test_when_everything_fails_the_race_stops_early_and_a_mended_one_starts_anew(project, method):
    project.solver("echo >> calls.log; echo 'no licence' >&2; exit 3")
    project.scenario(parameters={"x": list(range(100))}, budget=5000, method=method, workers=2)
    text = project.tune("race", "scenario.yaml", status=1).stdout
    for part in ("No winner", "no licence", "solve instance="):
        assert part in text
    assert len(project.lines()) < 80
    project.solver("echo $x")
    assert project.race("--budget", 500)["failures"]["failed"] == 0


def test_a_broken_first_instance_does_not_stop_the_race(project, method):
    project.solver("[ $instance = i0 ] && exit 1; echo $x")
    project.scenario(parameters={"x": list(range(15))}, shuffle=False, budget=200, method=method)
    assert project.race()["winner"]["id"] == "c0"


def test_random_crashes_are_retried_and_the_best_still_wins(project, method):
    project.solver("""
        echo >> calls.log
        [ $(($(wc -l < calls.log) % 10)) = 1 ] && exit 1
        echo $((100 * x + (seed / (x + 7)) % 150))
    """)
    project.scenario(method=method)
    result = project.race()
    assert (result["winner"]["id"], result["winner"]["failures"]) == ("c0", 0)
    assert result["failures"]["failed"] >= 2
    assert result["failures"]["patterns"] == []
    assert result["runs"] <= 100
    assert len(project.lines()) - result["runs"] in (0, 1)  # the first crash may need a check


def test_the_settings_that_failures_share_are_named(project, method):
    project.solver("[ $a$b = 2x ] && exit 7; echo $((a + c + seed % 5))")
    parameters = {"a": [1, 2, 3], "b": ["x", "y"], "c": [1, 2]}
    project.scenario(parameters=parameters, method=method, budget=300)
    [pattern] = project.race()["failures"]["patterns"]
    assert pattern["settings"] == ["a=2", "b=x"]
    assert subprocess.run(pattern["example"]["command"], shell=True, cwd="/").returncode == 7
    assert "status 7" in (project.output / pattern["example"]["log"]).read_text()


def test_a_wrong_answer_cannot_win(project, method):
    project.solver("[ $x$instance = 1i2 ] && echo s UNSAT || echo s SAT; echo $x")
    project.scenario({"answer": r"^s (\w+)"}, shuffle=False, method=method)
    result = project.race()
    assert result["winner"]["id"] == "c1"
    assert [wrong["candidate"] for wrong in result["wrong_answers"]] == ["c0"]
    assert [run["instance"] for run in project.runs() if run["status"] == "failed"] == ["i2"]
    assert project.race()["winner"]["id"] == "c1"


def test_an_effort_count_from_a_killed_solver_never_wins(project, method):
    project.solver("[ $x = 1 ] && { echo 0; while :; do :; done; }; echo $x")
    project.scenario(parameters={"x": [1, 2]}, time_limit=0.05, budget=12, method=method)
    assert project.race()["winner"]["id"] == "c1"


def test_a_bug_that_all_leaders_share_is_still_outvoted(project, method):
    project.solver("""
        case $m$instance in fasti2|fasti4) echo s UNSAT;; *) echo s SAT;; esac
        [ $m = fast ] && echo $((x + seed / (x + 7) % 9)) || echo $((50 + x))
    """)
    parameters = {"m": ["fast", "b", "c"], "x": list(range(4))}
    keys = {"parameters": parameters, "shuffle": False, "baseline": {"m": "b", "x": 3}}
    project.scenario({"answer": r"^s (\w+)"}, budget="20x", method=method, **keys)
    result = project.race()
    assert result["winner"]["parameters"]["m"] != "fast"
    assert {wrong["answer"] for wrong in result["wrong_answers"]} == {"UNSAT"}


def test_failing_as_a_rule_cannot_win(project, method):
    project.solver("[ $x != 1 ] && echo $((100 + x)) || { [ $((seed % 5)) = 0 ] && echo 1; }")
    project.scenario(method=method, budget=150)
    assert project.race()["winner"]["parameters"] == {"x": 2}


def test_the_only_candidate_that_works_is_found(project, method):
    project.solver("[ $x = 17 ] && echo 1")
    project.scenario(parameters={"x": list(range(30))}, method=method, budget=330)
    assert project.race()["winner"]["parameters"] == {"x": 17}
