"""MAX-MIN Ant System, against recomputed lengths, exhaustive search and the thesis' equations."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.problems.generators import generate
from tuner.problems.meter import start_meter
from tuner.problems.mmas_tsp import search, solve
from tuner.problems.mmas_tsp.distances import nearest_neighbours
from tuner.problems.mmas_tsp.local_search import LOCAL_SEARCHES, Problem, improve
from tuner.problems.mmas_tsp.tour import new_tour
from tuner.problems.mmas_tsp.trails import build_tour, new_trails, update_trails
from tuner.problems.mmas_tsp.tsplib import read_tsplib

seeded = settings(derandomize=True, deadline=None, max_examples=150)
seeds = st.integers(0, 10**6)
real_numbers = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-2, 6)


def length_of(distances, cities):
    return distances[cities, np.roll(cities, 1)].sum()


def random_problem(seed, size, longest=1000):
    """Distances with no triangle inequality, and every other city as a neighbour."""
    upper = np.triu(np.random.default_rng(seed).integers(0, longest, (size, size), np.int32), 1)
    return Problem(upper + upper.T, nearest_neighbours(upper + upper.T, size - 1))


def run_local_search(name, problem, tour):
    return improve(LOCAL_SEARCHES[name], problem, tour, start_meter(1e5, None))


def reconnections(cities, cuts):
    """Every tour that is made by dropping `cuts` edges and joining the paths again."""
    for places in itertools.combinations(range(len(cities)), cuts):
        head, *paths, tail = np.split(cities, places)
        for order in itertools.permutations(paths):
            for turned in itertools.product(*[(path, path[::-1]) for path in order]):
                yield np.concatenate([head, *turned, tail])


def insertions(cities):
    for old, new in itertools.permutations(range(len(cities)), 2):
        yield np.insert(np.delete(cities, old), new, cities[old])


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    return str(generate("tsp", 1, tmp_path_factory.mktemp("tsp"), 1, (120, 120))[0])


@pytest.mark.parametrize("name", LOCAL_SEARCHES)
@seeded
@given(seeds, st.integers(1, 30), st.sampled_from([3, 1000]))
def test_gains_equal_recomputed_lengths(name, seed, size, longest):
    problem, tour = random_problem(seed, size, longest), new_tour(size)
    before = length_of(problem.distances, tour.cities)
    saved = run_local_search(name, problem, tour)
    assert tour.positions[tour.cities].tolist() == list(range(size))
    assert before - saved == length_of(problem.distances, tour.cities)


@pytest.mark.parametrize(("name", "cuts"), [("2-opt", 2), ("2.5-opt", 2), ("3-opt", 3)])
def test_a_search_that_finds_nothing_has_missed_no_move(name, cuts):
    for seed in range(15):
        problem, tour = random_problem(seed, 11), new_tour(11)
        while run_local_search(name, problem, tour):
            pass
        lengths = [length_of(problem.distances, t) for t in reconnections(tour.cities, cuts)]
        assert min(lengths) == length_of(problem.distances, tour.cities)


def test_two_and_a_half_opt_adds_insertions_to_two_opt():
    improved = 0
    for seed in range(40):
        problem, tour = random_problem(seed, 12), new_tour(12)
        while run_local_search("2-opt", problem, tour):
            pass
        length = length_of(problem.distances, tour.cities)
        best_insertion = min(length_of(problem.distances, t) for t in insertions(tour.cities))
        if run_local_search("2.5-opt", problem, tour):
            improved += 1
            assert best_insertion < length
    assert improved > 0


@seeded
@given(seeds, st.integers(2, 40), st.sampled_from([1, 5, 2**31 - 1]))
def test_neighbours_are_the_nearest_cities(seed, size, longest):
    distances, count = random_problem(seed, size, longest).distances, min(5, size - 1)
    nearest = np.argsort(distances + np.diag([np.inf] * size), kind="stable")[:, :count]
    assert (nearest_neighbours(distances, count) == nearest).all()


def test_trails_follow_equation_5_2_within_their_limits():
    size, alpha, rho, quality = 8, 1.5, 0.4, 0.9
    problem, rng = random_problem(1, size), np.random.default_rng(1)
    trails, expected = new_trails(problem, 2.0), np.ones((size, size))
    for _ in range(30):
        cities = rng.permutation(size).astype(np.uint32)
        update_trails(problem, trails, cities, quality, alpha, rho, start_meter(1, None))
        expected *= 1 - rho
        for shift in (1, -1):
            expected[cities, np.roll(cities, shift)] += rho * quality
        expected = expected.clip(1 / (2 * size), 1)
        assert trails.levels == pytest.approx(np.take_along_axis(expected, problem.neighbours, 1))
        assert trails.pulls == pytest.approx(trails.levels**alpha)


def test_ants_choose_by_equation_5_1():
    size, ants, beta = 4, 20_000, 1.5
    problem, tour, meter = random_problem(3, size), new_tour(size), start_meter(1, None)
    trails = new_trails(problem, beta)
    trails.pulls[:] = [0.2, 1.0, 0.6]
    first_steps = np.zeros((size, size))
    for _ in range(ants):
        build_tour(problem, trails, tour, meter)
        first_steps[tour.cities[0], tour.cities[1]] += 1 / ants
    weights = trails.pulls / np.take_along_axis(problem.distances, problem.neighbours, 1) ** beta
    expected = weights / weights.sum(axis=1, keepdims=True) / size
    observed = np.take_along_axis(first_steps, problem.neighbours, 1)
    assert observed == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("size", [3, 4, 6, 8])
@pytest.mark.parametrize("name", LOCAL_SEARCHES)
def test_small_instances_reach_the_optimum_of_exhaustive_search(tmp_path, size, name):
    path = str(generate("tsp", 1, tmp_path, size, (size, size))[0])
    distances = read_tsplib(path)
    optimum = min(length_of(distances, [0, *t]) for t in itertools.permutations(range(1, size)))
    assert solve({"local_search": name, "work": 500}, path, 1, None) == optimum


@seeded
@given(real_numbers, real_numbers, real_numbers, real_numbers, st.sampled_from([*LOCAL_SEARCHES]))
def test_any_real_values_give_a_tour_and_its_true_length(instance, alpha, beta, rho, ants, name):
    params = {"alpha": alpha, "beta": beta, "rho": rho, "ants": ants, "local_search": name}
    length, cities = search({**params, "work": 1000}, instance, 1, None)
    assert sorted(cities) == list(range(120))
    assert length == length_of(read_tsplib(instance), cities)


def test_pheromone_shortens_the_tours(instance):
    def mean_length(alpha):
        params = {"alpha": alpha, "beta": 1, "ants": 5, "local_search": "2-opt", "work": 10_000}
        return np.mean([solve(params, instance, seed, None) for seed in range(5)])

    assert mean_length(1) < mean_length(0)


def test_fixed_work_repeats_and_the_seed_matters(instance):
    lengths = [solve({"work": 200}, instance, seed, None) for seed in (1, 1, 2)]
    assert lengths[0] == lengths[1] != lengths[2]


def test_a_time_limit_ends_the_search(instance):
    assert solve({}, instance, 1, 0.1) < solve({}, instance, 1, 1e-9)
