import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from tuner.stats import generalization as wah

# Table 3 of Wah et al.: mean, deviation, and the average probability of win for 5, 10, 30 samples.
TABLE_3 = [
    (0.336, 1.231, [0.652, 0.725, 0.849]),
    (-0.129, 0.222, [0.202, 0.097, 0.012]),
    (0.514, 0.456, [0.940, 0.991, 1.000]),
]


@pytest.mark.parametrize(("mean", "deviation", "published"), TABLE_3)
def test_interval_analysis_reproduces_table_3(mean, deviation, published):
    rng = np.random.default_rng(0)
    for n, expected in zip((5, 10, 30), published, strict=True):
        chances = [wah.win_by_interval(row) for row in rng.normal(mean, deviation, (3000, n))]
        assert np.mean(chances) == pytest.approx(expected, abs=0.025)


def test_the_papers_example_of_symmetric_speedups():
    gains = wah.symmetric_improvement(np.array([1.0, 5.0]), np.array([5.0, 1.0]))
    assert gains.tolist() == [4, -4]


def test_maximised_values_compare_by_their_ratio():
    assert wah.symmetric_improvement(np.array([-30.0]), np.array([-10.0])).tolist() == [2]


costs = st.integers(-50, 50).map(float) | st.just(np.inf)


@given(st.lists(st.tuples(costs, costs), min_size=1))
def test_gains_are_finite_antisymmetric_and_have_the_right_sign(pairs):
    a, b = both = np.array(pairs).T
    gains = wah.symmetric_improvement(a, b, wah.difference_scale(both))
    assert np.isfinite(gains).all()
    assert (gains == -wah.symmetric_improvement(b, a, wah.difference_scale(both))).all()
    assert (np.sign(gains) == (a < b) * 1 - (a > b)).all()


def test_bayes_and_the_likeliest_mean_agree_with_integrating_the_posterior():
    sample, prior = np.array([0.1, -0.3, 0.5, 0.2, 0.4]), wah.Prior(-0.1, 0.3)

    def density(mu):
        return stats.norm.pdf(sample.mean(), mu, stats.sem(sample)) * stats.norm.pdf(mu, *prior)

    total = integrate.quad(density, -3, 3)[0]
    assert wah.win_by_bayes(sample, prior) == pytest.approx(
        integrate.quad(density, 0, 3)[0] / total
    )
    mean = integrate.quad(lambda mu: mu * density(mu), -3, 3)[0] / total
    assert wah.likeliest_mean(sample, prior) == pytest.approx(mean)


def test_lilliefors_has_the_critical_distance_of_table_2():
    rng = np.random.default_rng(1)
    results = [wah.lilliefors(rng.gamma(4, size=30)) for _ in range(400)]
    assert min(distance for distance, p in results if p < 0.01) == pytest.approx(0.19, abs=0.01)
    sample = rng.normal(size=40)
    fitted = stats.norm(sample.mean(), sample.std(ddof=1))
    assert wah.lilliefors(sample)[0] == pytest.approx(stats.kstest(sample, fitted.cdf).statistic)


def test_only_subdomains_that_look_alike_can_merge():
    a, b, c = np.random.default_rng(2).normal([[0], [0], [1.5]], 1, (3, 40))
    assert wah.can_merge(a, b)
    assert not wah.can_merge(a, c)
