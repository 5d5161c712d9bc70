"""Iterated local search, against recomputed costs and exhaustive search."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.problems.generators import generate
from tuner.problems.ils_qap import PARAMETERS, search, solve
from tuner.problems.ils_qap.assignment import new_problem, random_assignment, swap, swap_delta
from tuner.problems.ils_qap.local_search import LOCAL_SEARCHES, improve, new_memory
from tuner.problems.ils_qap.qaplib import read_qaplib
from tuner.problems.ils_qap.walk import accepts
from tuner.problems.meter import start_meter

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "configs/ils-qap.yaml").read_text())
CANDIDATES = [
    dict(zip(CONFIG["parameters"], values, strict=True))
    for values in itertools.product(*CONFIG["parameters"].values())
]


def cost_of(flow, distance, locations):
    return (flow * distance[np.ix_(locations, locations)]).sum()


def random_matrices(seed, size, symmetric=(False, False)):
    """With negative entries, and diagonals that are not zero."""
    matrices = np.random.default_rng(seed).integers(-9, 50, (2, size, size)).astype(float)
    return [m + m.T if mirror else m for m, mirror in zip(matrices, symmetric, strict=True)]


def write_instance(path, matrices):
    np.savetxt(path, np.vstack(matrices), "%d", header=str(len(matrices[0])), comments="")
    return str(path)


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    return str(generate("qap", 1, tmp_path_factory.mktemp("qap"), 1, (40, 40))[0])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 9), st.tuples(st.booleans(), st.booleans()))
def test_swap_deltas_equal_recomputed_costs(seed, size, symmetric):
    flow, distance = random_matrices(seed, size, symmetric)
    problem = new_problem(flow, distance)
    assignment = random_assignment(flow, distance, problem)
    for r, s in np.random.default_rng(seed).integers(size, size=(20, 2)):
        before = cost_of(flow, distance, assignment.locations)
        delta = swap_delta(problem, assignment, r, s)
        swap(problem, assignment, r, s, start_meter(1, None))
        assert before + delta == cost_of(flow, distance, assignment.locations) == assignment.cost[0]


@pytest.mark.parametrize("name", ["best", "first"])
def test_a_descent_ends_where_no_swap_improves(name):
    flow, distance = random_matrices(1, 15)
    problem = new_problem(flow, distance)
    assignment = random_assignment(flow, distance, problem)
    improve(LOCAL_SEARCHES[name], problem, assignment, new_memory(15), start_meter(1e6, None))
    for r, s in itertools.combinations(range(15), 2):
        neighbour = assignment.locations.copy()
        neighbour[[r, s]] = neighbour[[s, r]]
        assert cost_of(flow, distance, neighbour) >= assignment.cost[0]


def test_tabu_search_gets_past_local_optima():
    gains = []
    for seed in range(30):
        flow, distance = random_matrices(seed, 20)
        problem, meter = new_problem(flow, distance), start_meter(1e6, None)
        assignment = random_assignment(flow, distance, problem)
        improve(LOCAL_SEARCHES["best"], problem, assignment, new_memory(20), meter)
        local_optimum = assignment.cost[0]
        improve(LOCAL_SEARCHES["tabu6n"], problem, assignment, new_memory(20), meter)
        gains.append(local_optimum - assignment.cost[0])
    assert min(gains) >= 0
    assert np.median(gains) > 0


def test_acceptance_follows_the_metropolis_rule():
    assert accepts(99.0, 100.0, 0.0)
    assert not accepts(100.0, 100.0, 0.0)
    assert accepts(1e9, 0.0, math.inf)
    share = np.mean([accepts(101.0, 100.0, 0.01) for _ in range(20_000)])
    assert share == pytest.approx(math.exp(-1), abs=0.025)


@pytest.mark.parametrize("size", [1, 2, 3, 5, 7])
@pytest.mark.parametrize("local_search", LOCAL_SEARCHES)
def test_small_instances_reach_the_optimum_of_exhaustive_search(tmp_path, size, local_search):
    matrices = random_matrices(size, size)
    optimum = min(cost_of(*matrices, order) for order in itertools.permutations(range(size)))
    params = {"local_search": local_search, "acceptance": "restart_med", "work": 2000}
    assert solve(params, write_instance(tmp_path / "small.dat", matrices), 1, None) == optimum


def test_all_400_candidates_report_the_true_cost_of_a_permutation(tmp_path):
    matrices = random_matrices(1, 14)
    path = write_instance(tmp_path / "asymmetric.dat", matrices)
    assert len(CANDIDATES) == 400
    for seed, candidate in enumerate(CANDIDATES):
        cost, locations = search({**candidate, "work": 400}, path, seed, None)
        assert sorted(locations) == list(range(14))
        assert cost == cost_of(*matrices, locations)


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_value_of_a_parameter_searches_differently(instance, name):
    outcomes = {
        tuple(
            solve({"strength": 2, name: value, "work": 5000}, instance, seed, None)
            for seed in range(8)
        )
        for value in CONFIG["parameters"][name]
    }
    assert len(outcomes) == len(PARAMETERS[name].choices)


def test_fixed_work_repeats_whatever_the_time_limit(instance):
    costs = {solve({"work": 2000}, instance, 5, limit) for limit in (None, 1e-9, 100)}
    assert len(costs) == 1
    assert solve({"work": 20}, instance, 5, None) > costs.pop()


def test_a_time_limit_ends_the_search(instance):
    cost, locations = search({"local_search": "tabu6n"}, instance, 1, 0.1)
    assert cost == cost_of(*read_qaplib(instance), locations)
    assert cost < solve({}, instance, 1, 1e-9)


def test_the_defaults_are_the_baseline(instance):
    baseline = {**CONFIG["baseline"], "work": 3000}
    assert solve({"work": 3000}, instance, 1, None) == solve(baseline, instance, 1, None)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"strenght": 1}, "no parameter 'strenght'; use local_search"),
        ({"strength": 6}, "use one of 1, 2, 3, 4, 5"),
        ({"work": 0}, "above 0"),
        ({"work": "much"}, "finite number"),
    ],
)
def test_bad_parameters_are_refused(instance, params, message):
    with pytest.raises(ValueError, match=message):
        solve(params, instance, 1, None)
