"""The guided race's arithmetic agrees with slow, plain ways to the same numbers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.methods.guided.axes import Axes
from tuner.methods.guided.capping import FACTOR, SLACK, complete_capped
from tuner.methods.guided.estimates import Estimates
from tuner.methods.guided.features import Features
from tuner.methods.guided.regression import Evidence, Weights
from tuner.methods.guided.sparsity import FACTOR_ODDS, FACTORS, SIZES, STEP, Sites
from tuner.methods.protocol import Setup
from tuner.runs import CAPPED, RunTable


def runs_of(steps, candidates, costs, capped=False):
    costs, status = np.array(costs, dtype=float), CAPPED * np.full(len(costs), capped)
    return RunTable.join([RunTable.of(np.array(steps), np.array(candidates), costs, status)])


class Space:
    is_open = True

    def __init__(self, levels, origin=None):
        self.levels, self.origin = np.array(levels), origin and np.array(origin)
        self.ordered, self.optional = self.levels == 0, np.zeros(len(levels), dtype=bool)
        self.points = np.empty((0, len(levels)))


def test_the_weights_are_those_of_a_dense_regression_with_a_level_for_each_step():
    rng = np.random.default_rng(1)
    candidates = np.concatenate([rng.permutation(10)[:6] for _ in range(8)])
    runs = runs_of(np.repeat(np.arange(8), 6), candidates, rng.normal(size=48))
    inputs, precisions = rng.normal(size=(10, 5)), rng.uniform(0.5, 2, 48)
    variances, pulls = rng.uniform(0.1, 2, 5), rng.normal(size=5)
    weights = Weights(Evidence(runs, inputs, runs.cost, precisions), variances, pulls)

    design = np.hstack([inputs[runs.columns], np.eye(8)[runs.rows]])
    prior = np.diag([*1 / variances, *[0] * 8])
    covariance = np.linalg.inv(design.T @ (precisions[:, None] * design) + prior)
    means = covariance @ (design.T @ (precisions * runs.cost) + [*pulls, *[0] * 8])
    assert weights.means == pytest.approx(means[:5])
    assert weights.learned == pytest.approx(1 - np.diag(covariance)[:5] / variances)
    drawn = np.cov(weights.deviations(100_000, rng))
    assert drawn == pytest.approx(covariance[:5, :5], abs=0.03 * covariance[:5, :5].max())


@pytest.mark.parametrize("observed", [0.0, 0.3, -2.0])
def test_a_site_moves_to_the_exact_posterior_of_the_mixture(observed):
    features, precision = Features(Space([2])), 25.0
    first = Sites.first(features)
    total = first.precisions + precision
    moved = first.updated(features, precision * observed / total, precision / total)
    site = first.precisions + (moved.precisions - first.precisions) / STEP

    grid = np.linspace(-6, 6, 200_001)
    variances = np.outer(features.shares[0] * SIZES, FACTORS).ravel()
    odds = np.outer(first.frequencies, FACTOR_ODDS).ravel() / np.sqrt(variances)
    density = np.exp(-(grid[:, None] ** 2) / (2 * variances)) @ odds
    density *= np.exp(-precision * (grid - observed) ** 2 / 2)
    mean = (moved.pulls / STEP + precision * observed) / (site + precision)
    assert mean[0] == pytest.approx(np.average(grid, weights=density), abs=1e-4)


@pytest.mark.parametrize("effect", [0.5, -0.5])
def test_the_harm_of_leaving_the_defaults_is_learned(effect):
    features = Features(Space([3] * 30, [0.5] * 30))
    sites = first = Sites.first(features)
    for _ in range(10):
        total = sites.precisions + 100
        means = (sites.pulls + 100 * effect * features.is_change) / total
        sites = sites.updated(features, means, 100 / total)
    assert np.sign(effect) * sites.harm > 2 * first.harm


def test_chances_are_near_the_share_of_draws_that_each_wins():
    rng, means = np.random.default_rng(0), np.array([0.0, 0.3, 1.0, 2.0, 9.0])
    estimates = Estimates(means, np.zeros((5, 4000), np.float32), np.full(5, 0.5))
    wins = np.bincount(rng.normal(means, 0.5**0.5, (100_000, 5)).argmin(axis=1), minlength=5)
    assert estimates.chances(0, 1.0, rng) == pytest.approx(wins / 100_000, abs=0.02)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(default=st.floats(1e-12, 1 - 1e-9), position=st.floats(0, 1 - 1e-9))
def test_places_give_their_points_back_and_the_default_exactly(default, position):
    axes, points = Axes(Space([0], [default])), np.array([[position], [default]])
    back = axes.points(places := axes.places(points))
    assert ((places >= -1e-9) & (places <= 1 + 1e-9)).all()
    assert (back[0, 0], back[1, 0]) == (pytest.approx(position, abs=1e-9), default)


def completed(steps, costs, capped):
    runs = runs_of(steps, range(len(costs)), costs, capped)
    return complete_capped(runs, Setup(None, None, None, cap_limit_s=100.0, timeout_cost=1000.0))


def test_a_capped_run_is_as_much_slower_as_slower_runs_were_on_their_steps():
    costs, capped = [10, 20, 12, 36, 20, 50], [False, True, False, False, False, True]
    units = np.array([10, 12, 20]) + SLACK / FACTOR * 14
    # Past both caps lie the run of 36 s, and the imagined one that is twice as slow.
    # On the last step, that one is over the limit.
    slowness = 36 / units[1]
    expected = [10, 1.5 * slowness * units[0], 12, 36, 20, (slowness * units[2] + 1000) / 2]
    assert completed([0, 0, 1, 1, 2, 2], costs, capped) == pytest.approx(expected)


def test_a_hard_instance_does_not_set_the_price_of_a_cap_on_an_easy_one():
    costs, capped = [0.1, 0.2, 50, 60, 70], [False, True, False, False, False]
    assert 0.2 < completed([0, 0, 1, 1, 1], costs, capped)[1] < 2


def test_a_run_capped_where_none_has_finished_is_no_better_than_the_timeouts():
    assert completed([0, 0, 1, 1], [1000, 10, 1, 2], [False, True, False, False])[1] == 1000


def test_slowness_on_easy_instances_does_not_set_the_price_of_a_cap_on_a_hard_one():
    costs, capped = [0.1, 9, 0.1, 9, 12, 24], [False] * 5 + [True]
    assert completed([0, 0, 1, 1, 2, 2], costs, capped)[-1] == pytest.approx(48)
