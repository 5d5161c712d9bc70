"""Fitting the model: the posterior, the noise of each candidate and the kernel, in turn."""

from dataclasses import dataclass

import numpy as np

from tuner.methods.guided.care import care_for
from tuner.methods.guided.kernel import Embedding, Kernel
from tuner.methods.guided.posterior import Estimates, Posterior
from tuner.methods.guided.runs import Runs
from tuner.methods.guided.scores import Scores, nearby_sums, score_runs
from tuner.methods.protocol import Setup
from tuner.stats.arrays import Floats, Ints

FIRST_NOISE = 0.6
LEAST_NOISE = 1e-6
NOISE_PRIOR_RUNS = 20.0
NOISE_WINDOW = 0.5
NOISE_TRUST = 0.7  # a candidate that has been steady so far may only have been lucky


@dataclass(frozen=True)
class Model:
    runs: Runs
    posterior: Posterior
    kernel: Kernel  # this and the noise are for the next fit
    noise: Floats
    kernel_runs: int  # how many runs the kernel was fitted to


def fit_afresh(runs: Runs, setup: Setup, embedding: Embedding) -> Model:
    """A fit that depends on the runs alone, not on the fits before it."""
    scores, effort = score_runs(runs, setup), care_for(setup.field).kernel_effort
    model = _fit(runs, scores, setup, embedding, None, 0)
    for kernel_effort in (2 * effort, effort, 0):
        model = _fit(runs, scores, setup, embedding, model, kernel_effort)
    return model


def fit_again(runs: Runs, setup: Setup, embedding: Embedding, last: Model | None) -> Model:
    """One turn of the fit, starting from the last."""
    care = care_for(setup.field)
    is_due = last is not None and len(runs.costs) >= care.kernel_growth * last.kernel_runs
    effort = care.kernel_effort if is_due else 0
    return _fit(runs, score_runs(runs, setup), setup, embedding, last, effort)


def _fit(
    runs: Runs, scores: Scores, setup: Setup, embedding: Embedding, last: Model | None, effort: int
) -> Model:
    points = setup.field.points[runs.candidates]
    places = embedding.of(runs.candidates)
    care = care_for(setup.field)
    kernel = last.kernel if last else Kernel.prior(embedding)
    noise = _carry_noise(last, runs)
    anchors = _representatives(runs, points, care.anchors)
    posterior = Posterior(kernel, runs, scores, places, noise, anchors)

    means = posterior.tried.means
    weights = scores.says / noise[runs.columns]
    residuals = scores.says * runs.contrasts(scores.values - means[runs.columns], weights)
    freedom = runs.column_sums(scores.says * (1 - weights / runs.row_sums(weights)[runs.rows]))
    noise = _estimate_noise(runs, posterior.tried, residuals, freedom, noise)
    kernel_runs = last.kernel_runs if last else len(runs.costs)
    if effort:
        sample = _representatives(runs, points, care.kernel_sample)
        evidence = freedom[sample] + 1e-6
        observed = means[sample] + runs.column_sums(residuals)[sample] / evidence
        kernel = kernel.fitted(places[sample], observed, noise[sample] / evidence, effort)
        kernel_runs = len(runs.costs)
    return Model(runs, posterior, kernel, noise, kernel_runs)


def _carry_noise(last: Model | None, runs: Runs) -> Floats:
    """The last fit's noise; a newcomer is as noisy as the typical candidate."""
    if last is None:
        return np.full(len(runs.candidates), FIRST_NOISE)
    noise = np.full(len(runs.candidates), np.median(last.noise))
    noise[np.searchsorted(runs.candidates, last.runs.candidates)] = last.noise
    return noise


def _representatives(runs: Runs, points: Floats, count: int) -> Ints:
    """The most-run columns, and as many others scattered by a hash of their points."""
    salt = np.sqrt(np.arange(points.shape[1]) + np.pi)
    scatter = (1e3 * (np.nan_to_num(points, nan=-1.0) * salt).sum(axis=1)) % 1.0
    most_run, others = np.split(np.lexsort((scatter, -runs.column_counts)), [count // 2])
    return np.concatenate([most_run, others[np.argsort(scatter[others])[: count // 2]]])


def _estimate_noise(
    runs: Runs, tried: Estimates, residuals: Floats, freedom: Floats, noise: Floats
) -> Floats:
    """Each candidate's own residual variance, shrunk to that of candidates about as good."""
    information = freedom / noise
    average = information @ tried.loadings / max(information.sum(), 1e-12)
    leverage = np.minimum(information * tried.variances_from(average), 1.0)
    freedom = np.maximum(freedom - leverage, 0.0)
    squares = runs.column_sums(residuals**2)
    pooled = (squares.sum() + 3 * FIRST_NOISE) / (freedom.sum() + 3)
    order = np.argsort(tried.means)
    peers = np.empty(len(order))
    peers[order] = (nearby_sums(squares[order], NOISE_WINDOW, 8) + 5 * pooled) / (
        nearby_sums(freedom[order], NOISE_WINDOW, 8) + 5
    )
    own = (squares + NOISE_PRIOR_RUNS * peers) / (freedom + NOISE_PRIOR_RUNS)
    return np.maximum(pooled * (own / pooled) ** NOISE_TRUST, LEAST_NOISE)
