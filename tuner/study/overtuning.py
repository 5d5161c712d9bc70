"""The over-tuning curves of thesis 6.1.4: pick the best of k random candidates, then test it.

The thesis draws the k candidates 10^9 times. Here the chance that each one wins is computed, which
gives the average over all subsets exactly.
"""

from dataclasses import dataclass

import numpy as np

from tuner.errors import InputError
from tuner.stats.arrays import Floats, Ints
from tuner.stats.means import mean_margin
from tuner.study.comparison import CONFIDENCE
from tuner.study.truth import TableFacts, Truth

CURVE_POINTS = 200


@dataclass(frozen=True)
class Overtuning:
    """The fields are the keys of the JSON. Each list has one value for each effort."""

    table: TableFacts
    tuning_instances: int
    tuning_sets: int
    seed: int
    regret_scale: str
    efforts: list[int]
    tuning_cost: list[float]
    test_cost: list[float]
    test_regret_percent: list[float]
    best_effort: int
    rise: float  # of the test cost, from the best effort to the largest
    rise_margin: float


def study_overtuning(
    truth: Truth, facts: TableFacts, tuning_instances: int, trials: int, seed: int
) -> Overtuning:
    instances, candidates = truth.costs.shape
    sets = tuning_sets(instances, tuning_instances, trials, seed)
    efforts = _efforts(candidates)
    chances = np.array([chances_to_win(candidates, effort) for effort in efforts])
    curves = np.array([_by_place(truth, rows) @ chances.T for rows in sets])
    tuning_cost, test_cost = truth.means.mean() + curves.mean(axis=0)
    best = _last_lowest(test_cost, truth)
    rises = curves[:, 1, -1] - curves[:, 1, best]
    return Overtuning(
        facts,
        tuning_instances,
        len(sets),
        seed,
        truth.regret_scale,
        efforts.tolist(),
        tuning_cost.tolist(),
        test_cost.tolist(),
        truth.regret_percent(test_cost).tolist(),
        int(efforts[best]),
        float(rises.mean()),
        _margin(rises, instances // tuning_instances),
    )


def tuning_sets(instances: int, size: int, trials: int, seed: int) -> list[Ints]:
    """Every instance once if a set is one instance; otherwise `trials` random sets."""
    if instances == 1:
        problem = "the table has one instance, so none is left to test on"
        raise InputError(problem, "Measure more instances.")
    if size >= instances:
        problem = f"{size} leaves none of the table's {instances} instances to test on"
        raise InputError(problem, f"Give at most {instances - 1}.", key="--tuning-instances")
    if size == 1:
        return list(np.arange(instances)[:, None])
    rng = np.random.default_rng(seed)
    return [rng.choice(instances, size, replace=False) for _ in range(trials)]


def chances_to_win(candidates: int, effort: int) -> Floats:
    """For each place in an order, the chance that it is the first of `effort` random places."""
    remaining = np.arange(candidates, 0, -1)
    none_so_far = np.cumprod(np.maximum(1 - effort / remaining, 0.0))
    return -np.diff(none_so_far, prepend=1.0)


def _efforts(candidates: int) -> Ints:
    if candidates <= CURVE_POINTS:
        return np.arange(1, candidates + 1)
    spread = np.geomspace(1, candidates, CURVE_POINTS).round().astype(np.int64)
    return np.union1d(spread, 2 ** np.arange(candidates.bit_length()))


def _by_place(truth: Truth, rows: Ints) -> Floats:
    """Tuning and test costs of the candidates, best on `rows` first, each around its own mean.

    Taking out the mean keeps the luck of drawing cheap instances out of the curves.
    """
    instances, size = len(truth.costs), len(rows)
    tuning = truth.costs[rows].mean(axis=0)
    test = (truth.means * instances - tuning * size) / (instances - size)
    levels, tie, tie_sizes = np.unique(tuning, return_inverse=True, return_counts=True)
    test_of_tie = np.bincount(tie, test - test.mean()) / tie_sizes  # a tie is broken at random
    return np.repeat([levels - tuning.mean(), test_of_tie], tie_sizes, axis=1)


def _last_lowest(test_cost: Floats, truth: Truth) -> int:
    """On a flat stretch, rounding must not pass for a rise."""
    rounding = 1e-12 * float(np.abs(truth.means).max())
    return int(np.flatnonzero(test_cost <= test_cost.min() + rounding)[-1])


def _margin(rises: Floats, disjoint_sets: int) -> float:
    """Random sets overlap: they are worth no more than as many sets as fit side by side."""
    if disjoint_sets < 2:
        return float("inf")
    return mean_margin(rises, CONFIDENCE) * max(len(rises) / disjoint_sets, 1.0) ** 0.5
