import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from tuner.stats import means, ranks
from tuner.stats.failures import score_failure_rows

shapes = st.tuples(st.integers(2, 12), st.integers(3, 7))
matrices = arrays(float, shapes, elements=st.integers(0, 5), fill=st.nothing())


def sums(costs):
    ranked = ranks.rank_rows(costs)
    return ranked.sum(axis=0), (ranked**2).sum(), len(costs)


@pytest.mark.parametrize(
    ("rows", "statistic", "p", "difference"),
    [
        ("123 123 132 213 123", 6.4, 0.040762, 4.891773),
        ("113 123 122 213 123", 7.444444, 0.024180, 3.910020),
        ("123 123 123 123 132", 8.4, 0.014996, 3.261182),
        ("123 123 123 123 123", 10, 0.006738, 0),
    ],
)
def test_friedman_and_conover_give_the_values_of_iraces_formulas(rows, statistic, p, difference):
    costs = np.array([list(row) for row in rows.split()], dtype=float)
    assert ranks.friedman(*sums(costs)) == pytest.approx((statistic, p), abs=1e-6)
    assert ranks.conover_difference(*sums(costs), 0.05) == pytest.approx(difference, abs=1e-6)


@pytest.mark.parametrize(
    ("differences", "p"),
    [
        ([-2, -3, -4, -5, 1], 0.125),
        ([-2, -3, -4, -5, -6, -7, 1], 0.03125),
        ([-2, -2, -3, -4, -5, -6, 1, 0], 0.034288),
        ([0, 0, 0], 1),
    ],
)
def test_wilcoxon_check_values(differences, p):
    assert ranks.wilcoxon(np.array(differences, dtype=float)) == pytest.approx(p, abs=1e-6)


@given(matrices)
def test_ranks_and_friedman_agree_with_scipy(costs):
    assert (ranks.rank_rows(costs) == stats.rankdata(costs, axis=1)).all()
    assume(np.ptp(costs, axis=1).any())
    assert ranks.friedman(*sums(costs)) == pytest.approx(tuple(stats.friedmanchisquare(*costs.T)))


@given(st.lists(st.integers(-200, 200), min_size=3, max_size=70))
def test_wilcoxon_agrees_with_scipy(numbers):
    assume(any(numbers))
    is_exact = (
        len(numbers) < 50 and 0 not in numbers and len(set(map(abs, numbers))) == len(numbers)
    )
    expected = stats.wilcoxon(numbers, correction=True, method="exact" if is_exact else "approx")
    assert ranks.wilcoxon(np.array(numbers, dtype=float)) == pytest.approx(expected.pvalue)


def test_paired_t_agrees_with_scipy():
    d = np.random.default_rng(0).normal(0.3, 1, (12, 5))
    p = means.paired_t(d.sum(axis=0), (d * d).sum(axis=0), 12)
    assert p == pytest.approx(stats.ttest_1samp(d, 0).pvalue)


def test_corrections_and_bounds():
    p = np.array([0.04, 0.01, 0.03, 1.0])
    assert means.holm(p) == pytest.approx([0.09, 0.04, 0.09, 1])
    assert means.bonferroni(p) == pytest.approx([0.16, 0.04, 0.12, 1])
    assert means.hoeffding_margin(2, 50, 0.05) == pytest.approx(0.384129, abs=1e-6)
    assert means.sign_test(np.array([2]), np.array([9]))[0] == pytest.approx(
        stats.binomtest(2, 11).pvalue
    )


@given(arrays(float, shapes, elements=st.floats(-1e15, 1e15) | st.just(np.inf)))
def test_a_failure_never_beats_a_success_on_its_step(costs):
    scored = score_failure_rows(costs)
    assert np.isfinite(scored).all()
    for raw, row in zip(costs, scored, strict=True):
        ran = np.isfinite(raw)
        assert (row[ran] == raw[ran]).all()
        assert (row[~ran] > raw[ran].max(initial=-np.inf)).all()
