"""The guided race's arithmetic agrees with slow, plain ways to the same numbers."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from tuner.methods.guided.capping import complete_capped
from tuner.methods.guided.kernel import Embedding, Kernel, _surprise
from tuner.methods.guided.posterior import GaussianPosterior
from tuner.methods.guided.scores import Scores
from tuner.methods.guided.settings import GuidedSettings
from tuner.methods.protocol import Setup
from tuner.runs import CAPPED, RunTable


def runs_of(steps, candidates, costs, capped=False):
    costs, status = np.array(costs, dtype=float), CAPPED * np.full(len(costs), capped)
    return RunTable.join([RunTable.of(np.array(steps), np.array(candidates), costs, status)])


@pytest.fixture
def kernel():
    points = np.random.default_rng(0).random((12, 3))
    points[::4, 1] = np.nan
    levels, ordered = np.array([0, 5, 3]), np.array([True, True, False])
    field = SimpleNamespace(points=points, levels=levels, ordered=ordered, is_open=False)
    return Kernel.prior(Embedding(field, GuidedSettings()))


def test_the_posterior_is_that_of_a_dense_gaussian_process(kernel):
    rng, tried = np.random.default_rng(1), np.arange(10)
    candidates = np.concatenate([rng.permutation(10)[:6] for _ in range(8)])
    runs = runs_of(np.repeat(np.arange(8), 6), candidates, rng.normal(size=48))
    weights, noise = rng.uniform(0.5, 2, 8)[runs.rows], rng.uniform(0.2, 1, 10)
    places = kernel.embedding.of(np.arange(12))
    posterior = GaussianPosterior(kernel, runs, Scores(runs.cost, weights), noise, tried)
    found = posterior.tried.joined(posterior.untried(np.arange(10, 12)))

    prior = kernel.between(places, places) + kernel.own * np.eye(12)
    cross = prior[:, runs.columns]
    unknown_levels = 1e7 * (runs.rows[:, None] == runs.rows)
    observed = cross[runs.columns] + unknown_levels + np.diag(noise[runs.columns] / weights)
    gain = np.linalg.solve(observed, cross.T).T
    assert found.means == pytest.approx(gain @ runs.cost, abs=1e-4)
    variances = np.diag(prior - gain @ cross.T)
    assert found.variances_from(np.zeros(10)) == pytest.approx(variances, abs=1e-4)


def test_gradients_match_finite_differences(kernel):
    rng, places = np.random.default_rng(2), kernel.embedding.of(np.arange(12))
    means, logs = rng.normal(size=12), kernel._logs() + rng.normal(size=len(kernel._logs()))

    def misfit(logs):
        return kernel._with_logs(logs)._misfit(places, means, np.full(12, 0.1))

    for function in (misfit, lambda logs: _surprise(logs, 1.3)):
        slopes = approx_fprime(logs, lambda x, f=function: f(x)[0], 1e-6)
        assert function(logs)[1] == pytest.approx(slopes, abs=1e-3)


def completed(steps, costs, capped, **settings):
    runs = runs_of(steps, range(len(costs)), costs, capped)
    setup = Setup(None, None, None, cap_limit_s=100.0, timeout_cost=1000.0)
    return complete_capped(runs, setup, GuidedSettings(**settings))


def test_a_capped_run_is_as_much_slower_as_slower_runs_were_on_their_steps():
    costs, capped = [1, 2, 10, 30, 20, 50], [False, True, False, False, False, True]
    # Past both caps lie a run of 3 times its step's best, and the imagined one of 6 times.
    # On the last step, 6 times the best is over the limit.
    expected = [1, (3 + 6) / 2, 10, 30, 20, (60 + 1000) / 2]
    assert completed([0, 0, 1, 1, 2, 2], costs, capped, slack=0) == pytest.approx(expected)


def test_a_hard_instance_does_not_set_the_price_of_a_cap_on_an_easy_one():
    costs, capped = [0.1, 0.2, 50, 60, 70], [False, True, False, False, False]
    assert 0.2 < completed([0, 0, 1, 1, 1], costs, capped)[1] < 2
