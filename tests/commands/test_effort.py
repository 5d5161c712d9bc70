"""A value that the solver receives, raised as the race narrows."""

from collections import Counter, defaultdict

import pytest
from project import wait_until

import tuner

LEVELS = [10, 40, 160]
# Neighbouring values of x are close, so the field narrows slowly and the race lasts.
SOLVER = """
echo "$x $instance $seed $samples" >> calls.log
echo $((15 * x + (seed / (x + 7)) % 150))
"""
FUNCTION = """
def solve(params, instance, seed, time_limit):
    x = params["x"]
    with open("calls.log", "a") as log:
        print(x, instance, seed, params.get("samples", time_limit), file=log)
    return 15 * x + seed // (x + 7) % 150
"""
RACE = {"parameters": {"x": list(range(1, 17))}, "effort": {"samples": LEVELS}, "budget": 200}


def set_up(project, solver=None, **keys):
    project.solver(SOLVER)
    project.write("own.py", FUNCTION)
    project.scenario(solver, **RACE | keys)


def received(project):
    """What the solver was given, call by call."""
    return [float(line.split()[-1]) for line in project.lines()]


def efforts_by_step(project):
    efforts = defaultdict(set)
    for line in project.lines():
        _, instance, seed, effort = line.split()
        efforts[instance, seed].add(effort)
    return list(efforts.values())


@pytest.mark.parametrize(
    ("method", "solver"),
    [("f-race", None), ("guided", None), ("halving", {"python": "own.py:solve"})],
)
def test_the_solver_is_given_each_value_in_turn(project, method, solver):
    set_up(project, solver, method=method)
    result = project.race()
    assert received(project) == sorted(received(project))
    assert sorted(set(received(project))) == LEVELS
    assert all(len(efforts) == 1 for efforts in efforts_by_step(project))
    assert [float(run["effort"]) for run in project.runs()] == received(project)
    assert list(result["winner"]["parameters"]) == ["x"]


@pytest.mark.parametrize("starters", [2, 4])
def test_the_final_of_a_small_field_has_the_highest_value(project, starters):
    set_up(project, method="halving", parameters={"x": list(range(starters))}, budget=24)
    project.race()
    assert received(project)[-2:] == [160, 160]


def test_brute_force_narrows_nothing_and_uses_the_highest_value(project):
    set_up(project, budget=32)
    project.race(command="brute")
    assert received(project) == [160] * 32


@pytest.mark.parametrize("method", ["halving", "guided"])
def test_several_workers_repeat_their_result_and_resume_without_a_run(project, method):
    set_up(project, method=method, workers=4)
    first = project.race()
    calls = project.lines()
    assert first["runs"] == len(calls) <= 200
    assert sorted(set(received(project))) == LEVELS
    assert project.race()["survivors"] == first["survivors"]
    assert project.lines() == calls
    assert project.race("--output", "again")["survivors"] == first["survivors"]
    if method == "guided":
        assert sorted(project.lines()[len(calls) :]) == sorted(calls)


@pytest.mark.parametrize("method", ["f-race", "halving"])
def test_a_classic_race_compares_equal_efforts_with_any_number_of_workers(project, method):
    set_up(project, method=method, parameters={"x": [1, 3, 6, 9, 12, 15]}, budget=120)
    project.solver(SOLVER.replace("15 * x", "1000 * samples + 15 * x"))
    alone = project.race()
    assert project.race("--output", "many", "--workers", 4)["survivors"] == alone["survivors"]


@pytest.mark.parametrize("method", ["f-race", "guided"])
def test_a_killed_race_goes_on_at_the_value_it_had_reached(project, method):
    set_up(project, method=method)
    stall = "if [ $samples = 40 ] && [ ! -e go ]; then echo $$ >> pids; sleep 999; fi"
    project.solver(stall + SOLVER)
    process = project.start()
    wait_until(lambda: project.lines("pids"))
    process.kill()
    process.wait()
    wait_until(lambda: not project.living())
    project.write("go", "")
    assert project.race()["runs"] == len(project.lines())
    assert max(Counter(project.lines()).values()) == 1
    assert received(project) == sorted(received(project))
    assert received(project)[-1] == 160
    assert all(len(efforts) == 1 for efforts in efforts_by_step(project))


def test_the_guided_race_reaches_the_highest_value_in_one_pass(project):
    instances = [f"i{n}" for n in range(12)]
    set_up(project, method="guided", deterministic=True, instances=instances, budget=1000)
    project.race()
    assert max(received(project)) == 160
    assert all(len(efforts) == 1 for efforts in efforts_by_step(project))


@pytest.mark.parametrize("method", ["f-race", "guided"])
def test_validation_and_the_winners_command_use_the_highest_value(project, method):
    set_up(project, method=method, baseline={"x": 16}, test_instances=["t1", "t2", "t3"], budget=90)
    assert "samples=160" in project.tune("race", "scenario.yaml").stdout
    assert [line.split()[-1] for line in project.lines() if " t" in line] == ["160"] * 6


@pytest.mark.parametrize(
    "solver",
    [
        {"command": "./solve instance={instance} seed={seed} samples={time_limit} {params}"},
        {"python": "own.py:solve"},
    ],
    ids=["command", "function"],
)
def test_the_time_limit_may_be_what_rises(project, solver):
    set_up(project, solver, method="halving", effort={"time_limit": ["500ms", 2, "1m"]}, budget=64)
    project.race()
    assert list(dict.fromkeys(received(project))) == [0.5, 2, 60]


def test_a_rising_time_limit_is_enforced(project):
    keys = {"effort": {"time_limit": ["100ms", "60s"]}, "clock": "wall", "budget": 8}
    set_up(
        project,
        {"on_timeout": "last_cost"},
        method="halving",
        **keys,
        parameters={"x": [1, 2, 3, 4]},
    )
    project.solver("echo $x; sleep 0.5")
    project.race()
    statuses = {(float(run["effort"]), run["status"]) for run in project.runs()}
    assert statuses == {(0.1, "timeout"), (60, "ok")}


def test_ask_and_tell_passes_the_value_among_the_parameters():
    given = []
    with tuner.Race(**RACE, method="halving") as race:
        while run := race.ask():
            given.append(run.parameters["samples"])
            race.tell(run, run.parameters["x"])
    assert list(dict.fromkeys(given)) == LEVELS


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"effort": {"samples": [40, 10]}}, "must rise"),
        ({"effort": {"samples": []}}, "must rise"),
        ({"effort": {"samples": ["few", "many"]}}, "number"),
        ({"effort": {"samples": [1], "depth": [2]}}, "one value"),
        ({"effort": {"x": [1, 2]}}, "already"),
        ({"effort": {"seed": [1, 2]}}, "placeholder"),
        ({"solver": {"options": {"samples": 5}}}, "already"),
        ({"solver": {"command": "./solve x={x}"}}, "samples"),
        ({"solver": {"cost": "time"}, "effort": {"time_limit": [1, 2]}}, "must stay fixed"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(project, keys, message):
    set_up(project, **keys)
    refusal = project.refusal()
    assert message in refusal
    assert "scenario.yaml:" in refusal
    assert not project.lines()
