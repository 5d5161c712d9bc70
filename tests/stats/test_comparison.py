"""The comparison of two sides' costs: exact values, invariants, and a small simulation."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tuner.stats.comparison import compare, fewest_pairs
from tuner.stats.unseen import TimeLimit, limit_shown_by

STATISTICS = pytest.mark.parametrize("quantile", [None, 0.5, 0.9])


def log_normal(rng, n, sigma):
    return rng.lognormal(-(sigma**2) / 2, sigma, n)


def alike(rng, n):
    hardness = log_normal(rng, n, 1.5)
    return hardness * log_normal(rng, n, 0.3), hardness * log_normal(rng, n, 0.3)


def normal(rng, n):
    return rng.normal(100, 20, n), rng.normal(100, 10, n)


def par10(rng, n):
    return [np.where(times > 3, 30, times) for times in alike(rng, n)]


def erratic(rng, n):
    """It wins on most instances, and has the same mean."""
    hardness = log_normal(rng, n, 1)
    return hardness * log_normal(rng, n, 0.7), hardness * log_normal(rng, n, 0.2)


def unpaired(rng, n):
    return log_normal(rng, n, 1.5), log_normal(rng, n, 0.25)


def disasters(rng, n):
    return np.where(rng.random(n) < 0.1, 2.8, 0.8), np.ones(n)


@pytest.mark.parametrize(
    ("draw", "n", "quantile"),
    [
        (alike, 5, None),
        (alike, 10, 0.5),
        (normal, 10, None),
        (par10, 20, None),
        (erratic, 20, None),
        (unpaired, 5, None),
        (unpaired, 10, None),
        (disasters, 40, None),
    ],
)
def test_a_side_that_is_no_better_seldom_wins(draw, n, quantile):
    rng = np.random.default_rng(5)
    wins = sum(compare(*draw(rng, n), quantile=quantile).p_better < 0.05 for _ in range(120))
    assert wins <= 6


@pytest.mark.parametrize("n", [8, 20])
def test_a_side_whose_rare_timeouts_undo_its_gain_seldom_wins(n):
    rng, limit = np.random.default_rng(5), TimeLimit(3, 30)

    def draw(size):
        times = np.array([0.55 * log_normal(rng, size, 1), log_normal(rng, size, 0.3)])
        return np.where(times > limit.seconds, limit.penalty, times)

    assert np.subtract(*draw(100_000).mean(axis=1)) == pytest.approx(0, abs=0.1)
    assert sum(compare(*draw(n), limit=limit).p_better < 0.05 for _ in range(120)) <= 6


@pytest.mark.parametrize("limit", [None, TimeLimit(10, 100)])
def test_one_timeout_does_not_outweigh_twelve_that_were_avoided(limit):
    theirs = np.r_[[100.0] * 15, np.linspace(1, 9, 35)]
    ours = np.r_[[100.0] * 3, np.linspace(4, 9, 12), theirs[15:-1] / 2, 100]
    assert compare(ours, theirs, limit=limit).p_better < 0.05


def test_runs_that_became_trivial_are_no_sign_of_a_long_tail():
    theirs = log_normal(np.random.default_rng(9), 20, 0.5)
    assert compare(theirs * np.tile([0, 0.9], 10), theirs).p_better < 0.05


def test_twice_as_fast_wins_and_the_interval_holds_it():
    rng, wins, held = np.random.default_rng(6), 0, 0
    for _ in range(50):
        ours, theirs = alike(rng, 20)
        found = compare(ours / 2, theirs)
        wins += found.p_better < 0.05
        held += found.ratio_interval[0] < 0.5 < found.ratio_interval[1]
    assert wins >= 42 and held >= 45


@STATISTICS
@pytest.mark.parametrize("n", [1, 3, 4, 5, 8])
def test_winning_all_is_as_sure_as_a_coin_allows(n, quantile):
    theirs = log_normal(np.random.default_rng(n), n, 2)
    found = compare(0.95 * theirs, theirs, quantile=quantile)
    assert (found.p_better, found.ratio) == (0.5**n, pytest.approx(0.95))
    assert found.ratio_interval == pytest.approx((0.95, 0.95) if n >= 5 else (0, np.inf))


def test_the_fewest_pairs_that_can_prove_a_win():
    assert [fewest_pairs(risk) for risk in (0.5, 0.0625, 0.05, 0.025, 0.01)] == [2, 5, 5, 6, 7]


def test_a_fixed_saving_wins_however_the_instances_differ_in_size():
    ours = np.geomspace(1, 1000, 8)
    assert compare(ours, ours + 5).difference_interval[1] == pytest.approx(-5)


def test_it_is_never_surer_than_the_exact_sign_flip_test():
    rng = np.random.default_rng(7)
    signs = np.array(list(itertools.product([-1, 1], repeat=9)))
    for _ in range(20):
        ours, theirs = rng.integers(1, 30, 9) * 1.0, rng.integers(10, 40, 9) * 1.0
        exact = np.mean(signs @ (ours - theirs) <= (ours - theirs).sum())
        assert compare(ours, theirs).p_better >= exact


def test_ties_are_no_evidence_and_no_obstacle():
    theirs = np.array([10.0] * 8 + [300.0] * 40)
    for wins, is_proven in ((4, False), (8, True)):
        ours = np.where(np.arange(48) < wins, 5, theirs)
        assert (compare(ours, theirs).p_better < 0.05) == is_proven


def test_each_statistic_has_its_own_answer():
    ours, theirs = np.tile([1.0, 1, 1, 100], 25), np.full(100, 2.0)
    found = {quantile: compare(ours, theirs, quantile=quantile) for quantile in (None, 0.5, 0.9)}
    assert [each.cost for each in found.values()] == [25.75, 1, 100]
    assert max(found[None].p_worse, found[0.5].p_better, found[0.9].p_worse) < 0.01


@STATISTICS
def test_weights_count_like_repeated_instances(quantile):
    ours, weights = np.repeat([1.0, 9.0], 20), np.repeat([4.0, 1.0], 20)
    found = compare(ours, np.full(40, 4.0), quantile=quantile, weights=weights)
    assert found.cost == pytest.approx({None: 2.6, 0.5: 1, 0.9: 9}[quantile])
    assert (found.p_better < 0.05) == (quantile != 0.9)


@pytest.mark.parametrize("quantile", [None, 0.5])
def test_on_many_instances_it_is_the_usual_interval(quantile):
    ours, theirs = np.random.default_rng(8).normal([[99], [100]], 10, (2, 100_000))
    low, high = compare(ours, theirs, quantile=quantile).difference_interval
    error = stats.sem(ours - theirs) * (1.2533 if quantile else 1)
    assert low < -1 < high
    assert (high - low) / 2 == pytest.approx(1.96 * error, rel=0.25)


def test_maximised_values_have_the_ratio_of_their_sizes():
    theirs = -np.arange(1.0, 11)
    found = compare(3 * theirs, theirs, quantile=0.9)
    assert found.cost == pytest.approx(np.quantile(3 * theirs, 0.9))
    assert (found.ratio, *found.ratio_interval) == pytest.approx((3, 3, 3))
    assert found.p_better == 0.5**10


costs = st.integers(0, 12).map(float) | st.floats(1e-9, 1e9) | st.just(1e100)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(costs, costs), min_size=1, max_size=16),
    st.sampled_from([(1, 1, 0), (0.01, 1, 0), (-1, -1, 0), (-9, -1, 0), (0.01, 1, -5)]),
    st.sampled_from([None, 0.5, 0.9]),
    st.sampled_from([0.05, 0.25, 0.5]),
)
def test_the_interval_agrees_with_the_evidence_from_either_side(pairs, form, quantile, risk):
    ours, theirs = (np.array(pairs) * form[:2] + form[2]).T
    found = compare(ours, theirs, risk, quantile)
    low, high = found.difference_interval
    assert low <= found.difference <= high
    assert (found.p_better < risk, found.p_worse < risk) == (high < 0, low > 0)
    if found.ratio:
        assert 0 <= found.ratio_interval[0] <= found.ratio_interval[1]
        assert not (found.ratio_interval[0] < 1 < found.ratio_interval[1] and not low < 0 < high)
    assert compare(ours[::-1], theirs[::-1], risk, quantile) == found
    assert compare(theirs, ours, risk, quantile).difference == -found.difference


def test_a_long_race_shows_that_error_rates_have_no_long_tail():
    rng, proven = np.random.default_rng(3), np.zeros(2)
    for _ in range(10):
        theirs = rng.beta(0.7, 2.5, 330)
        ours = theirs * rng.beta(0.6, 0.6, 330)
        limit = limit_shown_by(theirs, theirs[:30])
        proven += [compare(ours[:30], theirs[:30], limit=c).p_better < 0.05 for c in (None, limit)]
    assert proven[0] < proven[1] == 10


def test_a_race_says_nothing_of_costs_above_its_own_and_reveals_a_penalty():
    race = np.linspace(1, 9, 300)
    assert limit_shown_by(race, np.array([10.0])) is None
    assert limit_shown_by(race[-50:], race[:5]) is None
    assert limit_shown_by(np.append(race[:50], 100), race[:5]) == (10, 100)
