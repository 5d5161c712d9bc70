from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.stats.effects import INACTIVE, fit_effects

TRUTH = [np.array([0, 1, 3, 6.0]), np.array([2, 0, 1.0]), np.zeros(5)]
GRID = np.array(list(product(range(4), range(3), range(5))))
MEANS = sum(effects[column] for effects, column in zip(TRUTH, GRID.T, strict=True))


def race(means, seed, noise=1.0):
    """A race that keeps the lucky and the good, on instances that get ever harder."""
    rng = np.random.default_rng(seed)
    alive, totals, runs = np.arange(len(means)), np.zeros(len(means)), []
    for step in range(60):
        costs = 10.0 * step + means[alive] + rng.normal(0, noise, len(alive))
        runs.append((np.full(len(alive), step), alive, costs))
        totals[alive] += costs
        alive = alive[np.argsort(totals[alive])][: max(len(alive) * 2 // 3, 4)]
    return [np.concatenate(column) for column in zip(*runs, strict=True)]


def test_effects_are_recovered_where_plain_averages_point_the_wrong_way():
    steps, candidates, costs = race(MEANS, seed=1, noise=0.3)
    averages = [costs[GRID[candidates, 0] == value].mean() for value in range(4)]
    assert np.argmax(averages) == 0  # the best value looks the worst

    fitted = fit_effects(steps, candidates, costs, GRID)
    for effect, truth in zip(fitted.parameters, TRUTH, strict=True):
        assert effect.gaps == pytest.approx(truth, abs=0.25)
    variances = np.array([truth.var() for truth in TRUTH])
    shares = [effect.share for effect in fitted.parameters]
    assert shares == pytest.approx(variances / variances.sum(), abs=0.03)
    assert fitted.candidates - fitted.candidates.mean() == pytest.approx(
        MEANS - MEANS.mean(), abs=0.4
    )


def test_intervals_cover_the_truth_and_a_useless_parameter_is_rarely_called_clear():
    covered, false_alarms = [], []
    for seed in range(100):
        own_parts = np.random.default_rng(1000 + seed).normal(0, 0.5, len(GRID))
        first, _, useless = fit_effects(*race(MEANS + own_parts, seed), GRID).parameters
        assert first.is_clear
        gaps = first.gaps - first.gaps[0]
        covered += list(np.abs(gaps - TRUTH[0])[1:] <= first.margins[1:])
        false_alarms.append(useless.is_clear)
    assert 0.9 <= np.mean(covered) <= 0.99
    assert np.mean(false_alarms) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 100)


def test_one_much_run_candidate_does_not_speak_for_its_values():
    means = MEANS.copy()
    means[7] -= 4  # only this combination is special, and the race runs it 60 times
    useless = fit_effects(*race(means, seed=2, noise=0.1), GRID).parameters[2]
    assert useless.gaps.max() == pytest.approx(4 / 12, abs=0.1)  # its weight in the whole grid
    assert not useless.is_clear


def test_values_that_were_mostly_tried_together_are_told_apart():
    rng = np.random.default_rng(3)
    harmful = rng.integers(0, 2, 400)
    bystander = np.where(rng.random(400) < 0.9, harmful, 1 - harmful)
    steps = np.arange(400) // 8
    costs = 100.0 * steps + 2 * harmful + rng.normal(0, 0.2, 400)
    values = np.column_stack([harmful, bystander])
    first, second = fit_effects(steps, np.arange(400), costs, values).parameters
    assert first.gaps == pytest.approx([0, 2], abs=0.1)
    assert second.gaps.max() < 0.1
    assert second.share < 0.01


def test_a_conditional_parameter_is_judged_where_it_is_active():
    values = np.array([[0, INACTIVE], [1, 0], [1, 1], [1, 2]])
    parent, child = fit_effects(*race(np.array([0, 1, 2, 6.0]), 4, noise=0), values).parameters
    assert parent.gaps == pytest.approx([0, 3], abs=1e-4)
    assert child.gaps == pytest.approx([0, 1, 5], abs=1e-4)


def test_a_pure_interaction_is_credited_to_no_parameter():
    fitted = fit_effects(*race(3.0 * ((GRID[:, 0] + GRID[:, 1]) % 2 - 0.5), 5, 0.1), GRID)
    assert fitted.combined_share > 0.9
    assert not fitted.parameters[1].is_clear


def test_parameters_that_always_change_together_are_not_separable():
    values = np.array([[0, 0], [1, 1]])
    for effect in fit_effects(*race(np.array([0, 5.0]), 6), values).parameters:
        assert not effect.is_separable and not effect.is_clear


def test_equal_costs_have_no_effects():
    assert fit_effects(*race(np.full(len(GRID), 0.1), 7, noise=0), GRID) is None


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 40), st.sampled_from([1e-9, 1e3, 1e12]))
def test_instance_levels_and_units_change_nothing(seed, size, unit):
    rng = np.random.default_rng(seed)
    steps, candidates = np.divmod(rng.choice(5 * 12, size, replace=False), 12)
    costs, values = rng.normal(size=size), GRID[::5, :2]
    plain = fit_effects(steps, candidates, costs, values)
    moved = fit_effects(steps, candidates, (costs + 50 * steps) * unit, values)
    assert (plain is None) == (moved is None) == (len(set(steps)) == size)
    if plain:
        for ours, theirs in zip(plain.parameters, moved.parameters, strict=True):
            assert np.isfinite(ours.margins).all()
            assert theirs.gaps / unit == pytest.approx(ours.gaps, abs=1e-3)


@pytest.mark.parametrize("own_deviation", [0, 2])
def test_noise_is_not_taken_for_combinations(own_deviation):
    values = np.tile(GRID, (40, 1))
    own_parts = np.random.default_rng(8).normal(0, own_deviation, len(values))
    means = np.tile(MEANS, 40) + own_parts
    fitted = fit_effects(*race(means, seed=9, noise=10), values)
    assert fitted.combined_share == pytest.approx(own_parts.var() / means.var(), abs=0.12)


def test_values_that_only_the_baseline_has_do_not_hide_the_others():
    grid = [(a, b if a else INACTIVE, c) for a in (0, 1) for b in (0, 1) for c in (0, 1, 2)]
    values = np.array([*dict.fromkeys(grid), (1, 2, 3)])
    truth = 3.0 * values[:, 0] + values[:, 2]
    steps, candidates = np.divmod(np.arange(20 * len(values)), len(values))
    costs = truth[candidates] + np.random.default_rng(1).normal(0, 0.1, len(steps))
    parent, child, other = fit_effects(steps, candidates, costs, values).parameters
    assert (child.values.tolist(), other.values.tolist()) == ([0, 1], [0, 1, 2])
    assert parent.gaps == pytest.approx([0, 3], abs=0.1) and parent.margins.max() < 0.1
    assert other.gaps == pytest.approx([0, 1, 2], abs=0.1) and other.is_clear
