import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.stats.disasters import Runs, chance_of_rate_over, find_disasters
from tuner.stats.unseen import TimeLimit

LIMIT = TimeLimit(10, 100)


def found_in(costs, cap=np.inf):
    """A row for each step. The first column is the winner, whose mean is 1."""
    steps, candidates = np.indices(costs.shape).reshape(2, -1)
    runs = Runs(steps, candidates, np.minimum(costs, cap).ravel(), costs.ravel() > cap)
    found = find_disasters(runs, 0, 1.0, LIMIT)
    return found.losses.reshape(costs.shape)


def test_only_a_sudden_timeout_of_a_fast_candidate_is_a_disaster():
    costs = np.random.default_rng(0).lognormal(0, 0.2, (30, 4)) * [1, 1, 1, 4]
    costs[3, 1] = costs[4, 3] = 100
    costs[5] = 100  # too hard for all
    costs[6] = 9, 100, 8, 100  # close to the limit anyway
    losses = found_in(costs)
    assert np.argwhere(losses).tolist() == [[3, 1]] and losses[3, 1] == 99


def test_capped_runs_count_only_if_such_runs_are_not_seen_to_end():
    costs = np.random.default_rng(0).lognormal(0, 0.1, (50, 4))
    costs[:4, 1] = 100
    assert np.count_nonzero(found_in(costs, cap=5) == 99) == 4
    costs[4:6, 2] = 4
    assert not found_in(costs, cap=5).any()


def test_a_large_factor_on_a_trivial_instance_is_none():
    costs = np.ones((20, 3))
    costs[0] = 0.001, 0.1, 0.001
    assert not found_in(costs).any()


def test_the_chance_is_true_of_the_luckiest_of_many():
    """All have disasters in 2% of their runs, and the winner is the one that was spared longest."""
    rng, cleared = np.random.default_rng(1), 0
    for _ in range(100):
        first = np.sort(rng.geometric(0.02, 12))[::-1]
        struck, tried = (first <= 60).astype(int), np.minimum(first, 60)
        cleared += struck.any() and chance_of_rate_over(0.005, struck, tried, 0) <= 0.05
    assert cleared <= 5


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(5, 80)), min_size=1, max_size=8))
def test_enough_clean_runs_clear_the_winner(others):
    struck, tried = np.array([(0, 0), *others]).T
    chances = []
    for tried[0] in (5, 100, 5000):
        chances.append(chance_of_rate_over(0.005, struck, tried, 0))
    assert (
        chances[0] > 0.05 and chances[1] <= chances[0] and chances[2] == pytest.approx(0, abs=1e-6)
    )
