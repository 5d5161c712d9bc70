"""Which parameters matter, and what each value costs.

A race runs good candidates often and bad ones only on its first steps, so plain averages mislead.
This fits a linear mixed model instead:

    cost = the step's level + one effect for each of the candidate's values + its own part + noise

Only differences within a step are used, which removes the instances. The candidate's own part is
a random effect: it holds what values do in combination, and keeps one candidate with many runs
from speaking for all that share a value with it.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import fdtrc, stdtrit

from tuner.stats.arrays import Floats, Ints

INACTIVE = -1
_BISECTIONS = 7  # finds the ratio of the two variances to within 11%
_SOLVER_WORK = 5e7  # runs x columns x iterations; a very large race gets a rougher solution
_PRIOR_VARIANCE = 100.0  # of an effect, in squares of the largest difference seen: very vague
_ROUNDING = 1e-12  # a variance, in the same unit, that is only an error of arithmetic
_WIDEST_RATIO = 1e3  # between the two variances; beyond it the equations are hard to solve


@dataclass(frozen=True)
class Effect:
    """One parameter. The arrays have an entry for each of its `values`."""

    values: Ints  # those whose effects the runs can tell from the other parameters'
    gaps: Floats  # the extra cost over its best value
    margins: Floats  # half the width of each gap's interval
    share: float  # of the variance between candidates
    is_separable: bool  # False if the runs cannot tell it from another parameter, or from noise
    is_clear: bool  # whether its values differ by more than chance and combinations explain


@dataclass(frozen=True)
class Effects:
    """The fitted model, with an `Effect` for each parameter."""

    parameters: list[Effect]
    candidates: Floats  # each one's estimated cost, up to a constant
    combined_share: float  # the variance that no single parameter explains


def fit_effects(
    steps: Ints, candidates: Ints, costs: Floats, values: Ints, confidence: float = 0.95
) -> Effects | None:
    """The first three have an entry for each run; costs are finite, and lower is better.

    `values` has a row for each candidate and a column for each parameter. It numbers the values
    from 0 without gaps, or is INACTIVE. None if no two runs on one step differ in cost.
    """
    comparisons = _Comparisons(steps, candidates, len(values))
    contrasts = comparisons.centre(costs)
    scale = float(np.abs(contrasts).max(initial=0))
    if scale <= 1e-12 * np.abs(costs).max(initial=0):
        return None
    columns = [_value_columns(column) for column in values.T]
    design = np.hstack([np.empty((len(values), 0)), *columns])
    fit = _fit(comparisons, contrasts / scale, design)
    starts = np.cumsum([0, *(block.shape[1] for block in columns)])[:-1]
    parts = [
        start + _separable_values(fit, start, column)
        for start, column in zip(starts, values.T, strict=True)
    ]
    active_shares = (values != INACTIVE).mean(axis=0)
    variances = np.array([_variance(fit, part) for part in parts]) * active_shares
    total = float(variances.sum() + fit.own_variance) or 1.0
    effects = [
        _effect(fit, part, start, scale, float(variance / total), confidence)
        for part, start, variance in zip(parts, starts, variances, strict=True)
    ]
    return Effects(effects, fit.candidates * scale, fit.own_variance / total)


class _Comparisons:
    """Who ran on the same steps. As a matrix, this is the precision of the candidates' costs."""

    def __init__(self, steps: Ints, candidates: Ints, size: int) -> None:
        _, self.steps, self.step_runs = np.unique(steps, return_inverse=True, return_counts=True)
        self.candidates = candidates
        shape = len(self.step_runs), size
        self._ran = csr_array((np.ones(len(steps)), (self.steps, candidates)), shape=shape)
        self._runs = np.bincount(candidates, minlength=size)
        self.diagonal = np.bincount(candidates, 1 - 1 / self.step_runs[self.steps], size)

    def centre(self, costs: Floats) -> Floats:
        return costs - (np.bincount(self.steps, costs) / self.step_runs)[self.steps]

    def times(self, columns: Floats) -> Floats:
        step_means = self._ran @ columns / self.step_runs[:, None]
        return self._runs[:, None] * columns - self._ran.T @ step_means

    def freedom(self, ridge: float) -> float:
        """How many numbers the own parts amount to, once shrunk. Exact if all ran on all steps."""
        share = 1 - 1 / np.count_nonzero(self.diagonal)
        return float((share * self.diagonal / (self.diagonal + share * ridge)).sum())

    def solve(self, columns: Floats, ridge: float) -> Floats:
        """Iterative, because both the steps and the candidates may be too many for a matrix."""
        shape, square = columns.shape, (columns.size, columns.size)
        diagonal = np.repeat(self.diagonal + ridge, shape[1])
        matrix = LinearOperator(
            square, lambda flat: self.times(flat.reshape(shape)).ravel() + ridge * flat, dtype=float
        )
        scaling = LinearOperator(square, lambda flat: flat / diagonal, dtype=float)
        most = int(np.clip(_SOLVER_WORK / (len(self.steps) * shape[1]), 10, 200))
        return cg(matrix, columns.ravel(), rtol=1e-7, maxiter=most, M=scaling)[0].reshape(shape)


@dataclass(frozen=True)
class _Fit:
    effects: Floats
    covariance: Floats
    candidates: Floats
    own_variance: float
    noise: float  # a variance too
    freedom: float  # the degrees of freedom that are left to estimate the noise


def _value_columns(values: Ints) -> Floats:
    """Centred, so that the parameter which switches this one off is credited with its average.

    A value of a single candidate stays out of that average, since its effect may be unknown.
    """
    holders = np.bincount(values[values != INACTIVE], minlength=1)
    is_common = holders >= min(int(holders.max()), 2)
    is_active = values[:, None] != INACTIVE
    return is_active * ((values[:, None] == np.arange(len(holders))) - is_common / is_common.sum())


def _separable_values(fit: _Fit, start: int, values: Ints) -> Ints:
    """Those that can be compared with the commonest. `start` is the first one's column.

    Not so a value that comes only with one of another parameter, as the baseline's may.
    """
    holders = np.bincount(values[values != INACTIVE], minlength=1)
    own, usual = start + np.arange(len(holders)), start + holders.argmax()
    covariance = fit.covariance
    errors = covariance[own, own] + covariance[usual, usual] - 2 * covariance[own, usual]
    return np.flatnonzero(errors < _PRIOR_VARIANCE / 100)


def _fit(comparisons: _Comparisons, contrasts: Floats, design: Floats) -> _Fit:
    """Find the ratio of the two variances that the fit itself confirms (restricted likelihood).

    By bisection: simply repeating the fit takes dozens of rounds on the runs of a race.
    """
    low, high = 1 / _WIDEST_RATIO, _WIDEST_RATIO
    for _ in range(_BISECTIONS):
        ratio = sqrt(low * high)
        fit = _fit_with(ratio, comparisons, contrasts, design)
        low, high = (ratio, high) if fit.noise > ratio * fit.own_variance else (low, ratio)
    return fit


def _fit_with(ratio: float, comparisons: _Comparisons, contrasts: Floats, design: Floats) -> _Fit:
    """Henderson's equations, if the noise has `ratio` times the variance of the own parts."""
    totals = np.bincount(comparisons.candidates, contrasts, len(design))
    known = np.column_stack([comparisons.times(design), totals])
    solved = comparisons.solve(known, ratio)
    # The last term is zero for an exact solution, and cancels most of the error of a rough one.
    shortfall = known - comparisons.times(solved) - ratio * solved
    equations = ratio * design.T @ solved + (design - solved[:, :-1]).T @ shortfall
    strengths, directions = np.linalg.eigh(equations[:, :-1])
    is_seen = strengths > max(1e-7 * strengths.max(initial=0), 1e-9)
    inverse = is_seen / np.where(is_seen, strengths, 1)
    effects = directions @ (inverse * (equations[:, -1] @ directions))
    own_parts = solved[:, -1] - solved[:, :-1] @ effects
    estimates = design @ effects + own_parts
    residuals = contrasts - comparisons.centre(estimates[comparisons.candidates])

    rank = int(is_seen.sum())
    taken = ratio * float(((solved[:, :-1] @ directions) ** 2).sum(axis=0) @ inverse)
    is_saturated = rank + 1 >= np.count_nonzero(comparisons.diagonal)
    own_freedom = 0.0 if is_saturated else max(comparisons.freedom(ratio) - taken, 0.0)
    freedom = len(contrasts) - len(comparisons.step_runs) - rank - own_freedom
    own_variance = float(own_parts @ own_parts) / own_freedom if own_freedom else 0.0
    noise = float(residuals @ residuals) / freedom if freedom > 1e-6 else _PRIOR_VARIANCE
    variances = np.where(is_seen, max(noise, ratio * own_variance) * inverse, _PRIOR_VARIANCE)
    covariance = directions * variances @ directions.T
    return _Fit(effects, covariance, estimates, own_variance, noise, max(freedom, 1))


def _variance(fit: _Fit, part: Ints) -> float:
    """Of one parameter's effects, less what their errors add: noise must not look important."""
    covariance = fit.covariance[np.ix_(part, part)]
    errors = covariance.diagonal().mean() - covariance.mean()
    return max(float(fit.effects[part].var() - errors), 0.0)


def _effect(
    fit: _Fit, part: Ints, start: int, scale: float, share: float, confidence: float
) -> Effect:
    effects = fit.effects[part]
    minus_best = np.eye(len(effects))
    minus_best[:, effects.argmin()] -= 1
    gaps = minus_best @ effects
    covariance = minus_best @ fit.covariance[np.ix_(part, part)] @ minus_best.T
    errors = np.sqrt(np.maximum(covariance.diagonal(), 0))
    is_separable = len(part) > 1
    others = max(len(effects) - 1, 1)
    wald = float(gaps @ np.linalg.solve(covariance + _ROUNDING * np.eye(len(gaps)), gaps))
    is_clear = is_separable and fdtrc(others, fit.freedom, wald / others) < 1 - confidence
    margins = stdtrit(fit.freedom, (1 + confidence) / 2) * errors
    return Effect(part - start, gaps * scale, margins * scale, share, is_separable, bool(is_clear))
