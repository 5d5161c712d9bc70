import enum
import json
import random
from datetime import timedelta

import pytest

import tuner

SPACE = {"x": [0, 1, 2, 3], "kind": ["a", "b"]}


def cost(params, seed):
    return abs(params["x"] - 2) + (params["kind"] == "a") + random.Random(seed).random()


def test_run_shares_its_results_with_the_command(project):
    project.solver()
    project.scenario()
    result = tuner.run("scenario.yaml", budget=80)
    assert result.winner.parameters == {"x": 1}
    assert "Winner: c0" in str(result)
    assert project.race("--budget", 80) == result.data


def test_tune_takes_a_closure(project):
    best = 2
    result = tuner.tune(
        lambda params, instance, seed, limit: -abs(params["x"] - best),
        SPACE,
        range(20),
        budget=60,
        maximize=True,
        baseline={"x": 0, "kind": "a"},
        test_instances=0.25,
    )
    assert result.winner.parameters["x"] == best
    assert result.validation["accepted"]
    assert not list(project.folder.iterdir())


def test_forked_runs_do_not_share_numpys_random_numbers(project):
    project.write("f.py", "from numpy.random import rand\ndef f(*_): return rand()")
    project.scenario({"python": "f:f"}, budget=20)
    tuner.run("scenario.yaml")
    assert len({run["cost"] for run in project.runs()}) == 20


def test_mistakes_and_total_failure_raise():
    with pytest.raises(tuner.InputError, match="Did you mean 'workers'"):
        tuner.tune(print, SPACE, budget=9, worker=2)
    with pytest.raises(tuner.TuneError, match="ZeroDivisionError"):
        tuner.tune(lambda *_: 1 / 0, SPACE, budget=99, workers=1)


@pytest.mark.parametrize("method", ["guided", "f-race"])
@pytest.mark.parametrize("workers", [1, 5])
def test_ask_and_tell_in_any_order(method, workers):
    race, told = tuner.Race(SPACE, budget=120, method=method, workers=workers), 0
    while runs := list(iter(race.ask, None)):
        assert len(runs) <= workers
        for run in reversed(runs):
            told += 1
            race.tell(run, None if told == 3 else cost(run.parameters, run.seed))
    assert race.is_over
    assert race.result().winner.parameters == {"x": 2, "kind": "b"}
    assert race.result().runs == told <= 120


def test_ask_and_tell_resumes(tmp_path):
    made = []
    for length in (15, 999):
        with tuner.Race(SPACE, budget=60, method="f-race", output=tmp_path) as race:
            while len(made) < length and (run := race.ask()):
                made.append((run.candidate, run.seed))
                race.tell(run, cost(run.parameters, run.seed))
                last = run
    assert len(set(made)) == len(made) == race.result().runs
    for kind in (tuner.InputError, ValueError):
        with pytest.raises(kind, match="told already"):
            race.tell(last, 1)


def test_a_race_that_is_closed_early_is_over_and_keeps_its_leader():
    with tuner.Race(SPACE, budget=60, method="f-race") as race:
        for _ in range(16):
            race.tell(run := race.ask(), cost(run.parameters, run.seed))
        with pytest.raises(tuner.InputError, match="not a number"):
            race.tell(race.ask(), "3")
    assert race.is_over and race.ask() is None
    result = race.result()
    assert (result.stop_reason, result.runs) == ("interrupted", 16)
    assert result.winner.parameters == {"x": 2, "kind": "b"}


def test_any_object_can_be_a_value_and_is_stored_as_its_text(tmp_path):
    values = [enum.Enum("Move", {"SWAP": object()}).SWAP, b"bytes", float("inf"), timedelta(1)]
    race = tuner.Race({"v": values}, budget=20, method="f-race", output=tmp_path)
    while run := race.ask():
        race.tell(run, 1)
    assert [each.parameters["v"] for each in race.result().survivors] == values
    stored = json.loads((tmp_path / "result.json").read_text())["survivors"]
    texts = ["Move.SWAP", "b'bytes'", "inf", "1 day, 0:00:00"]
    assert [entry["parameters"]["v"] for entry in stored] == texts
