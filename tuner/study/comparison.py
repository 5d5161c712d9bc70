"""The statistics of a study of methods. The fields of `Comparison` are the keys of its JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tuner.scenario.table import Table
from tuner.space.values import as_python
from tuner.stats.arrays import Floats, Ints
from tuner.stats.means import holm, mean_margin
from tuner.stats.ranks import signed_rank_sum, wilcoxon
from tuner.study.plan import Entry, Plan
from tuner.study.trials import Trial
from tuner.study.truth import TableFacts, Truth, truth_of

CONFIDENCE = 0.95
BEST_LISTED = 20
_PERCENTILES = {"min": 0, "p5": 5, "q1": 25, "median": 50, "q3": 75, "p95": 95, "max": 100}


@dataclass(frozen=True)
class CurvePoint:
    """A method at one budget, averaged over the trials."""

    budget_runs: int
    mean_runs: float
    regret_percent: float
    regret_margin: float  # half the width of the interval over trials


@dataclass(frozen=True)
class MethodResult(CurvePoint):
    method: str
    test_cost: dict[str, float]
    normalised_cost: dict[str, float]
    share_best: float
    share_best_percent: float  # of trials whose winner is in the best 1% of candidates
    share_out_of_instances: float  # of trials that used up the tuning instances, with budget left
    wins_by_rank: list[int]
    profile: list[float]  # the mean number of runs on each step


@dataclass(frozen=True)
class Pair:
    """Wilcoxon's test between two methods."""

    methods: tuple[str, str]
    better: str | None  # None unless `p_holm` is significant
    p_holm: float  # as in the thesis: one pair of costs for each test run
    p_holm_by_trial: float  # one pair for each trial, whose test runs share their winners


@dataclass(frozen=True)
class Comparison:
    table: TableFacts
    budget_runs: int
    trials: int
    test_instances: int
    with_replacement: bool
    seed: int
    regret_scale: str
    methods: dict[str, MethodResult]
    wilcoxon: list[Pair]
    curves: dict[str, list[CurvePoint]]
    best_candidates: list[dict[str, object]]


def compare(table: Table, facts: TableFacts, plan: Plan, trials: Sequence[Trial]) -> Comparison:
    truth = truth_of(table.costs)
    test_rows = np.array([trial.test_rows for trial in trials])
    winners = np.array([_winners(trials, entry) for entry in plan.compared.values()])
    test_costs = truth.costs[test_rows, winners[:, :, None]]  # method, trial, test instance
    normalised = normalise(test_costs, test_rows)
    methods = {
        name: _method_result(entry, plan, trials, truth, test_costs[i], normalised[i])
        for i, (name, entry) in enumerate(plan.compared.items())
    }
    curves: dict[str, list[CurvePoint]] = {result.method: [] for result in methods.values()}
    for entry in plan.entries:
        curves[entry.method].append(_curve_point(entry, trials, truth))
    return Comparison(
        facts,
        plan.budget_runs,
        plan.trials,
        plan.test_instances,
        plan.with_replacement,
        plan.seed,
        truth.regret_scale,
        methods,
        pairwise_tests(dict(zip(methods, test_costs, strict=True))),
        curves,
        _best_candidates(table, truth),
    )


def normalise(test_costs: Floats, test_rows: Ints) -> Floats:
    """0 is the lowest cost that any method had on that instance in any trial, 1 the highest."""
    lowest, highest = np.full(test_rows.max() + 1, np.inf), np.full(test_rows.max() + 1, -np.inf)
    np.minimum.at(lowest, test_rows, test_costs.min(axis=0))
    np.maximum.at(highest, test_rows, test_costs.max(axis=0))
    spread = highest[test_rows] - lowest[test_rows]
    return (test_costs - lowest[test_rows]) / np.where(spread > 0, spread, 1.0)


def pairwise_tests(test_costs: dict[str, Floats]) -> list[Pair]:
    """Each method's costs have one row for each trial."""
    names = list(combinations(test_costs, 2))
    by_run = holm(np.array([wilcoxon((test_costs[a] - test_costs[b]).ravel()) for a, b in names]))
    by_trial = holm(np.array([wilcoxon((test_costs[a] - test_costs[b]).sum(1)) for a, b in names]))
    pairs = []
    for (a, b), p_by_run, p_by_trial in zip(names, by_run, by_trial, strict=True):
        better = None
        if p_by_run < 1 - CONFIDENCE:
            better = a if signed_rank_sum((test_costs[a] - test_costs[b]).ravel()) < 0 else b
        pairs.append(Pair((a, b), better, float(p_by_run), float(p_by_trial)))
    return pairs


def _winners(trials: Sequence[Trial], entry: Entry) -> Ints:
    return np.array([trial.results[entry].winner for trial in trials])


def _curve_point(entry: Entry, trials: Sequence[Trial], truth: Truth) -> CurvePoint:
    regrets = truth.regret_percent(truth.means[_winners(trials, entry)])
    mean_runs = float(np.mean([trial.results[entry].runs for trial in trials]))
    return CurvePoint(
        entry.runs, mean_runs, float(regrets.mean()), mean_margin(regrets, CONFIDENCE)
    )


def _method_result(
    entry: Entry,
    plan: Plan,
    trials: Sequence[Trial],
    truth: Truth,
    test_costs: Floats,
    normalised: Floats,
) -> MethodResult:
    instances, candidates = truth.costs.shape
    ranks = truth.ranks[_winners(trials, entry)]
    profiles = [trial.results[entry].runs_by_step for trial in trials]
    steps = None if plan.with_replacement else instances - plan.test_instances
    ran_out = [len(runs) == steps and runs.sum() + runs[-1] <= entry.runs for runs in profiles]
    return MethodResult(
        **vars(_curve_point(entry, trials, truth)),
        method=entry.method,
        test_cost=_distribution(test_costs),
        normalised_cost=_distribution(normalised),
        share_best=float(np.mean(ranks == 1)),
        share_best_percent=float(np.mean(ranks <= best_percent_size(candidates))),
        share_out_of_instances=float(np.mean(ran_out)),
        wins_by_rank=np.bincount(ranks)[1:].tolist(),
        profile=_mean_profile(profiles),
    )


def best_percent_size(candidates: int) -> int:
    """How many candidates the best 1% are."""
    return max(round(candidates / 100), 1)


def _distribution(values: Floats) -> dict[str, float]:
    percentiles = np.percentile(values, list(_PERCENTILES.values())).tolist()
    return {"mean": float(values.mean()), **dict(zip(_PERCENTILES, percentiles, strict=True))}


def _mean_profile(profiles: list[Ints]) -> list[float]:
    total = np.zeros(max(map(len, profiles)))
    for runs in profiles:
        total[: len(runs)] += runs
    return (total / len(profiles)).tolist()


def _best_candidates(table: Table, truth: Truth) -> list[dict[str, object]]:
    return [
        {
            "id": table.ids[number],
            "parameters": as_python(table.candidates[number]),
            "mean_cost": float(truth.means[number]),
        }
        for number in truth.means.argsort(kind="stable")[:BEST_LISTED]
    ]
