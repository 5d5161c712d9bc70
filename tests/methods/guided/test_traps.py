"""Small, noise-free problems on which a smooth model is tempted to name the wrong winner."""

import numpy as np
import pytest

import tuner
from tuner.methods.protocol import Setup
from tuner.methods.specs import SPECS
from tuner.space.candidates import CandidateSet
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import from_python
from tuner.study.replay import replay


def winner(costs, runs, seed, one_pass=False):
    space = Space([Parameter("x", tuple(map(from_python, range(costs.shape[1]))))])
    pool = CandidateSet(space)
    pool.add(space.grid)
    setup = Setup(pool, len(costs) if one_pass else None, runs, seed=seed)
    method = SPECS["guided"].create(setup)
    return replay(method, setup, costs, np.arange(max(runs, len(costs))) % len(costs)).winner


@pytest.mark.parametrize("seed", range(8))
def test_a_huge_cost_for_infeasible_does_not_blur_the_others(seed):
    costs = (np.arange(10.0) - 3) ** 2
    costs[9] = 999_999
    assert winner(costs[None], 150, seed) == 3


@pytest.mark.parametrize("seed", range(4))
def test_a_needle_is_found_when_the_budget_covers_the_grid_many_times(seed):
    costs = 50 + (np.arange(30.0) - 5) ** 2
    costs[27] = 0
    assert winner(costs[None], 1000, seed) == 27


@pytest.mark.parametrize("seed", range(20))
def test_the_best_mean_wins_when_the_whole_table_is_known(seed):
    costs = np.random.default_rng(seed).uniform(0, 100, (5, 6))
    assert winner(costs, 30, seed, one_pass=True) == costs.mean(axis=0).argmin()


def test_the_winner_of_a_continuous_space_has_runs_of_its_own():
    rng, own_runs = np.random.default_rng(0), []
    for seed in range(3):
        race = tuner.Race({name: {"range": [0, 1]} for name in "xyz"}, budget=250, seed=seed)
        while run := race.ask():
            race.tell(run, (run.parameters["x"] - 0.3) ** 2 + rng.normal(0, 0.03))
        own_runs.append(race.result().winner.runs)
    assert np.median(own_runs) >= 4


def test_an_audit_on_an_odd_instance_does_not_outweigh_all_others():
    """On every tenth instance the slope is reversed, and steep."""
    rng, slope = np.random.default_rng(0), np.linspace(0, 2, 200)
    costs = 10 + np.where(np.arange(500)[:, None] % 10, slope, -4 * slope)
    costs += rng.normal(0, 0.5, costs.shape)
    assert max(winner(costs, 2000, seed) for seed in range(4)) < 40


def on_table(project, costs, seed, **keys):
    """The id of the winner. `costs` has a row for each instance."""
    ids = [f"c{n}" for n in range(costs.shape[1])]
    rows = [["instance", *ids], *([f"i{n}", *map(str, row)] for n, row in enumerate(costs))]
    project.write("table/costs.csv", "\n".join(map(",".join, rows)))
    project.write(
        "table/candidates.csv", "\n".join(["candidate,kind", *(f"{i},k{i}" for i in ids)])
    )
    scenario = {"solver": {"table": "table", "cost": "time"}, "time_limit": 1000} | keys
    return tuner.run(scenario, seed=seed, output=None).data["winner"]["id"]


def test_the_only_one_that_solves_the_hard_instances_wins_under_capping(project):
    costs = np.random.default_rng(0).uniform(3, 4, (400, 12))
    costs[::4], costs[1::4, 3] = 10_000, 8
    costs[::4, 3] = 400
    winners = [on_table(project, costs, seed, budget={"solver_time": 200_000}) for seed in range(4)]
    assert winners.count("c3") >= 3


def test_a_whole_pass_is_judged_with_the_weights_of_its_subdomains(project):
    costs = np.array([[10, 11]] * 18 + [[14, 10]] * 2, dtype=float)
    names = [f"i{n}" for n in range(20)]
    groups = {"subdomains": {"many": names[:18], "few": names[18:]}}
    assert on_table(project, costs, 1, budget=100, instances=groups) == "c1"
