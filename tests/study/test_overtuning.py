from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tuner.study.overtuning import chances_to_win, study_overtuning
from tuner.study.text import overtuning_text
from tuner.study.truth import TableFacts, truth_of


def study(costs, tuning_instances=1):
    facts = TableFacts("table", *costs.shape, 0)
    return study_overtuning(truth_of(costs), facts, tuning_instances, trials=300, seed=1)


def enumerated(costs, effort):
    """Figure 6.1 of the thesis over every pair of instances and every subset of candidates."""
    results = []
    for row, tuning in enumerate(costs):
        test = np.delete(costs, row, axis=0).mean(axis=0)
        for subset in map(np.array, combinations(range(len(tuning)), effort)):
            winners = subset[tuning[subset] == tuning[subset].min()]
            results.append([tuning[winners].mean(), test[winners].mean()])
    return np.mean(results, axis=0)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    arrays(np.int64, st.tuples(st.integers(2, 4), st.integers(2, 6)), elements=st.integers(-3, 3))
)
def test_the_curves_are_the_average_over_all_subsets(costs):
    result = study(costs.astype(float))
    for effort, tuning, test in zip(
        result.efforts, result.tuning_cost, result.test_cost, strict=True
    ):
        assert [tuning, test] == pytest.approx(enumerated(costs, effort), abs=1e-9)


@pytest.mark.parametrize("effort", [1, 2, 777, 20_000])
def test_the_winner_of_a_large_field_has_the_known_mean_place(effort):
    chances = chances_to_win(20_000, effort)
    assert chances.sum() == pytest.approx(1)
    assert chances @ np.arange(1, 20_001) == pytest.approx(20_001 / (effort + 1))


def erratic_few():
    """Five candidates are bad on average but so erratic that one of them wins most instances."""
    rng = np.random.default_rng(1)
    costs = rng.normal(size=300) + rng.normal(size=(200, 300))
    costs[:, :5] = 3 + 15 * rng.normal(size=(200, 5))
    return costs


def test_erratic_candidates_cause_overtuning():
    result = study(erratic_few())
    assert 2 < result.best_effort < 50
    assert (np.diff(result.tuning_cost) < 0).all()
    assert "\nOver-tuning: the test cost is lowest" in overtuning_text(result)


def test_more_tuning_instances_move_the_turn_to_the_right():
    assert study(erratic_few(), 40).best_effort > study(erratic_few()).best_effort


def test_there_is_no_overtuning_when_one_instance_tells_all():
    result = study(np.add.outer(np.arange(5) * 1e6, np.arange(30) * 0.1))
    assert result.test_regret_percent[-1] == pytest.approx(0, abs=1e-4)
    assert "No over-tuning" in overtuning_text(result)


def test_pure_noise_is_seldom_called_overtuning():
    results = [study(np.random.default_rng(seed).normal(size=(40, 30))) for seed in range(100)]
    assert sum(result.rise > result.rise_margin for result in results) <= 10
