"""Large spaces with defaults, uneven instances, crashes and constraints, through the Python API."""

import random
from collections import Counter

import numpy as np
import pytest

import tuner

INSTANCES = [str(number) for number in range(40)]


def raced(parameters, cost, budget, seed=1, instances=INSTANCES, **keys):
    """The result, and the parameters and instance of each run."""
    race, runs = tuner.Race(parameters, instances, budget=budget, seed=seed, **keys), []
    rng = np.random.default_rng(seed)
    while run := race.ask():
        runs.append((run.parameters, int(run.instance)))
        race.tell(run, cost(run.parameters, int(run.instance)) * rng.lognormal(0, 0.1))
    return race.result(), runs


def switches(count):
    return {f"p{n}": {"values": ["a", "b", "c"], "default": "a"} for n in range(count)}


def changes(parameters):
    return sum(value != "a" for value in parameters.values())


@pytest.mark.parametrize("seed", [1, 2])
def test_only_the_changes_that_pay_stay(seed):
    def cost(p, instance):
        return (1 + instance) * 0.6 ** ((p["p3"] == "b") + (p["p7"] == "c") + (p["p9"] != "a"))

    result, _ = raced(switches(60), cost, 500, seed)
    assert {"p3", "p7", "p9"} <= result.winner.changes.keys()
    assert len(result.winner.changes) <= 8
    assert result.advice.use == "winner"
    assert result.winner.runs >= 5


def test_the_search_stays_near_the_defaults_only_where_changes_hurt():
    def usual_changes(cost):
        _, runs = raced(switches(30), cost, 400)
        return np.median([changes(parameters) for parameters, _ in runs[60:160]])

    assert 2 * usual_changes(lambda p, _: 1.2 ** changes(p)) < usual_changes(lambda p, _: 1.0)


def test_the_defaults_win_where_nothing_is_better():
    results = [raced(switches(20), lambda p, _: 1.01 ** changes(p), 200, s)[0] for s in range(5)]
    assert sum(result.winner.changes == {} for result in results) >= 4
    assert all(result.advice.use != "winner" for result in results)


def test_a_change_is_found_from_defaults_that_are_not_known():
    parameters = {f"p{n}": {"range": [0, 1]} for n in range(25)}

    def cost(p, _):
        return 1.3 ** len(p.keys() - {"p4"}) * (0.3 + p.get("p4", 0.9))

    result, _ = raced(parameters, cost, 400, baseline={})
    assert list(result.winner.changes) == ["p4"]
    assert result.winner.changes["p4"] < 0.2


def test_a_vast_range_is_searched_near_its_small_default():
    parameters = {"n": {"range": [0, 2 * 10**9], "integer": True, "default": 100}}
    result, _ = raced(parameters, lambda p, _: 1 + np.log((p["n"] + 1) / 3000) ** 2, 200)
    assert 1500 < result.winner.parameters["n"] < 6000


def test_runs_go_to_the_instances_that_decide_the_mean():
    def cost(p, instance):
        return (1000 if instance % 10 == 0 else 1) * (1 + (p["x"] - 0.3) ** 2)

    _, runs = raced({"x": {"range": [0, 1]}}, cost, 600)
    counts = Counter(instance for _, instance in runs)
    assert len(counts) == 40
    assert sum(counts[hard] for hard in (0, 10, 20, 30)) > 0.4 * 600


@pytest.mark.parametrize("seed", range(3))
def test_the_best_mean_wins_though_it_is_far_slower_on_easy_instances(seed):
    def cost(p, instance):
        return (12, 3)[instance % 2] if p["c"] == "c7" else (20, 0.1)[instance % 2]

    result, _ = raced({"c": [f"c{n}" for n in range(20)]}, cost, 600, seed)
    assert result.winner.parameters == {"c": "c7"}


@pytest.mark.parametrize("seed", range(3))
def test_rare_disasters_are_waited_for_and_then_count_in_full(seed):
    def cost(p, instance):
        return 10 if p["c"] == "steady" else 1000 if instance % 100 == 0 else 8

    instances = [str(number) for number in range(300)]
    result, _ = raced({"c": ["risky", "steady"]}, cost, 2000, seed, instances)
    assert result.winner.parameters == {"c": "steady"}


def test_few_runs_give_no_certainty():
    result, _ = raced({"c": ["good", "bad"]}, lambda p, _: 1 + 9 * (p["c"] == "bad"), 40)
    assert result.data["winner"]["chance_best"] == 0.95


def test_frequent_crashes_outweigh_a_gain():
    def cost(p, instance):
        return 100 if p["c"] != "fast" else np.nan if instance % 5 < 2 else 50

    result, _ = raced({"c": ["fast", "a", "b", "c"]}, cost, 400)
    assert result.winner.parameters != {"c": "fast"}


def test_a_constraint_steers_the_search_to_its_bound(project):
    project.solver("echo memory $((a + b)); echo $((300 - a - 2 * b + seed % 3))")
    project.scenario(
        {"measures": {"memory": {"regex": r"memory (\S+)"}}},
        parameters={name: {"range": [0, 100], "integer": True} for name in "ab"},
        constraints=["memory <= 30"],
        method="guided",
        budget=250,
    )
    winner = project.race()["winner"]
    assert winner["parameters"]["a"] + winner["parameters"]["b"] <= 30
    assert winner["parameters"]["b"] >= 24
    assert sum(float(run["memory"]) <= 30 for run in project.runs()) > 250 / 4
    assert project.race()["winner"] == winner


def test_crashes_do_not_make_the_instances_that_met_them_seem_hard():
    def cost(p, instance):
        return 1000 if p["p0"] == "b" else 0.01 * (1 + instance / 40) * 0.8 ** (p["p1"] == "c")

    _, runs = raced(switches(20), cost, 400)
    counts = Counter(instance for _, instance in runs)
    assert sum(count > 3 for count in counts.values()) >= 25


@pytest.mark.parametrize(
    ("disaster", "rate", "offset"), [(100, 0.1, 0), (100, 0.1, -50), (np.nan, 0.3, 0)]
)
def test_a_fast_region_with_disasters_is_left(disaster, rate, offset):
    parameters, winners = {name: {"range": [0, 1], "default": 0.9} for name in "xy"}, []
    for seed in range(5):
        race = tuner.Race(parameters, INSTANCES[:10], budget=800, seed=seed)
        while run := race.ask():
            x, y = run.parameters.values()
            luck = random.Random(f"{x} {y} {run.seed}")  # so that a retry crashes too
            cost = (1 + 3 * x + y) * luck.lognormvariate(0, 0.1)
            race.tell(run, offset + (disaster if x < 0.5 and luck.random() < rate else cost))
        winners.append(race.result().winner.parameters["x"])
    assert sum(x < 0.5 for x in winners) <= 1
    assert any(0.5 <= x < 0.8 for x in winners)


def test_a_named_candidate_that_is_unlike_its_neighbours_wins():
    parameters = {name: {"range": [0, 1], "default": 0.8} for name in "abcdef"}
    named = dict.fromkeys(parameters, 0.123)

    def cost(p, _):
        return 0.5 if p == named else 1 + 0.3 * sum((value - 0.8) ** 2 for value in p.values())

    assert raced(parameters, cost, 300, candidates=[named])[0].winner.parameters == named


@pytest.mark.parametrize("seed", range(10))
def test_a_search_does_not_give_up_where_the_defaults_crash(seed):
    parameters = {f"p{n}": {"range": [0, 1], "default": 0.9} for n in range(30)}
    result, _ = raced(parameters, lambda p, _: np.nan if p["p0"] > 0.5 else 1, 60, seed)
    assert result.stop_reason != "all_failed"
