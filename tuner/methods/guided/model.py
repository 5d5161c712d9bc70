"""The default `Surrogate`. It fits the posterior, each candidate's noise and the kernel in turn."""

import numpy as np

from tuner.methods.guided.kernel import Embedding, Kernel
from tuner.methods.guided.posterior import GaussianPosterior
from tuner.methods.guided.scores import Scores, nearby_sums, score_runs
from tuner.methods.guided.settings import GuidedSettings
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints


class Fit(GaussianPosterior):
    """A posterior, with the kernel and the noise that it suggests for the next one."""

    next_kernel: Kernel
    next_noise: Floats
    kernel_runs: int  # how many runs that kernel was fitted to


class GaussianProcess:
    """`fit` takes four turns from the prior, and `refit` one from the last fit."""

    def __init__(self, setup: Setup, settings: GuidedSettings) -> None:
        self._setup, self._settings = setup, settings
        self._prior = Kernel.prior(Embedding(setup.candidates, settings))

    def fit(self, runs: RunTable) -> Fit:
        scores, effort = score_runs(runs, self._setup, self._settings), self._settings.kernel_effort
        fit = self._turn(runs, scores, None, 0)
        for kernel_effort in (2 * effort, effort, 0):
            fit = self._turn(runs, scores, fit, kernel_effort)
        return fit

    def refit(self, runs: RunTable, last: Fit | None) -> Fit:
        is_due = last is not None and len(runs) >= self._settings.kernel_growth * last.kernel_runs
        effort = self._settings.kernel_effort if is_due else 0
        return self._turn(runs, score_runs(runs, self._setup, self._settings), last, effort)

    def _turn(self, runs: RunTable, scores: Scores, last: Fit | None, effort: int) -> Fit:
        settings, candidates = self._settings, runs.column_candidates
        points = self._setup.candidates.points[candidates]
        kernel, noise = self._prior, np.full(len(candidates), settings.first_noise)
        if last:  # a newcomer is as noisy as the typical candidate
            kernel, noise[:] = last.next_kernel, np.median(last.next_noise)
            noise[np.searchsorted(candidates, last.runs.column_candidates)] = last.next_noise
        fit = Fit(kernel, runs, scores, noise, _representatives(runs, points, settings.anchors))

        means, step_weights = fit.tried.means, scores.step_weights
        weights = step_weights / noise[runs.columns]
        residuals = step_weights * runs.contrasts(scores.values - means[runs.columns], weights)
        freedom = runs.column_sums(step_weights * (1 - weights / runs.row_sums(weights)[runs.rows]))
        fit.next_noise = noise = self._estimate_noise(fit, residuals, freedom, noise)
        fit.next_kernel, fit.kernel_runs = kernel, last.kernel_runs if last else len(runs)
        if effort:
            sample = _representatives(runs, points, settings.kernel_sample)
            evidence = freedom[sample] + 1e-6
            observed = means[sample] + runs.column_sums(residuals)[sample] / evidence
            places = kernel.embedding.of(candidates[sample])
            fit.next_kernel = kernel.fitted(places, observed, noise[sample] / evidence, effort)
            fit.kernel_runs = len(runs)
        return fit

    def _estimate_noise(
        self, fit: Fit, residuals: Floats, freedom: Floats, noise: Floats
    ) -> Floats:
        """Each candidate's own residual variance, shrunk to that of candidates about as good."""
        settings, tried, window = self._settings, fit.tried, self._settings.noise_window
        for_all, for_peers, for_one = settings.noise_prior_runs
        information = freedom / noise
        average = information @ tried.loadings / max(information.sum(), 1e-12)
        leverage = np.minimum(information * tried.variances_from(average), 1.0)
        freedom = np.maximum(freedom - leverage, 0.0)
        squares = fit.runs.column_sums(residuals**2)
        pooled = (squares.sum() + for_all * settings.first_noise) / (freedom.sum() + for_all)
        order = np.argsort(tried.means)
        peers = np.empty(len(order))
        peers[order] = nearby_sums(squares[order], *window) + for_peers * pooled
        peers[order] /= nearby_sums(freedom[order], *window) + for_peers
        own = (squares + for_one * peers) / (freedom + for_one)
        return np.maximum(pooled * (own / pooled) ** settings.noise_trust, settings.least_noise)


def _representatives(runs: RunTable, points: Floats, count: int) -> Ints:
    """The most-run columns, and as many others scattered by a hash of their points."""
    salt = np.sqrt(np.arange(points.shape[1]) + np.pi)
    scatter = (1e3 * (np.nan_to_num(points, nan=-1.0) * salt).sum(axis=1)) % 1.0
    most_run, others = np.split(np.lexsort((scatter, -runs.column_counts)), [count // 2])
    return np.concatenate([most_run, others[np.argsort(scatter[others])[: count // 2]]])
