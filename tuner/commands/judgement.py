"""What the runs of a candidate and a baseline on shared steps prove: costs first, then failures."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from math import isfinite
from typing import NamedTuple

import numpy as np

from tuner.engine.checks.answers import same_answer
from tuner.engine.checks.constraints import excess
from tuner.engine.phase import PhaseRuns
from tuner.journal.records import Step
from tuner.results.types import CostComparison, Verdict
from tuner.scenario.model import Scenario
from tuner.stats.arrays import Bools, Floats
from tuner.stats.comparison import Interval, compare
from tuner.stats.means import sign_test
from tuner.stats.pairs import Pairs
from tuner.stats.unseen import TimeLimit, limit_shown_by


class Judgement(NamedTuple):
    verdict: Verdict
    comparison: CostComparison | None  # None if there is nothing to compare
    fails_more: bool
    crashed_on: list[str]  # the instances on which only the candidate gave no result, by a crash
    disasters: int = 0  # in the race, if they alone keep it from winning


def allowed_risk(scenario: Scenario) -> float:
    """Of accepting a candidate that is no better. Over a half would accept a worse one."""
    return min(round(1 - scenario.tau, 15), 0.5)


def judge(
    runs: PhaseRuns,
    candidate: int,
    baseline: int,
    positions: Sequence[int],
    risk: float,
    race: PhaseRuns | None = None,
) -> Judgement:
    """`risk` is the chance of a false win. Both must have run on the steps at `positions`.

    The `race` that chose the candidate shows how high a cost can get.
    """
    steps = [runs.steps[position] for position in positions]
    ids = [runs.candidates.ids[number] for number in (candidate, baseline)]
    costs = runs.table().matrix([candidate, baseline], positions)
    statuses = np.array([[step.runs[id].status for step in steps] for id in ids], dtype=str)
    retried = np.array([[id in step.retried for step in steps] for id in ids], dtype=bool)
    failed = statuses != "ok"
    # When cost is time, a timeout is a slow run, which its penalty prices. A crash is not.
    crashed = failed & ~((statuses == "timeout") & np.isfinite(costs))
    usable = ~(failed.all(axis=0) & crashed.any(axis=0))
    if not usable.any():
        return Judgement("unproven", None, fails_more=False, crashed_on=[])
    comparison = _compare(runs, costs[:, usable], list(compress(positions, usable)), risk, race)
    alone = _alone(crashed, failed)
    # A retry hides a crash. One may be the machine's doing, so these count only when clear.
    ours, theirs = _alone(crashed | retried, failed | retried).sum(axis=1)
    clearly_fails_more = bool(ours > theirs and sign_test(ours, theirs) / 2 < risk)
    fails_more = clearly_fails_more or bool(alone[0].sum() > alone[1].sum())
    verdict: Verdict = "wins" if comparison.p_better < risk and not fails_more else "unproven"
    if clearly_fails_more or comparison.p_worse < risk:
        verdict = "loses"
    crashed_on = [step.instance for step in compress(steps, alone[0])]
    return Judgement(verdict, comparison, fails_more, crashed_on)


def broken_constraints(
    scenario: Scenario, steps: Sequence[Step], id: str, baseline_id: str
) -> list[str]:
    """Those that the candidate breaks on average."""
    return [
        constraint.text
        for constraint in scenario.constraints
        if sum(excess(constraint, step, id, baseline_id) or 0.0 for step in steps) > 0
    ]


def contradictions(steps: Sequence[Step], id: str, baseline_id: str) -> list[str]:
    """The instances on which the two gave different answers."""
    answers = [
        (s.instance, *(s.runs[i].detail("answer") for i in (id, baseline_id))) for s in steps
    ]
    return [name for name, a, b in answers if a and b and not same_answer(a, b)]


def time_limit(scenario: Scenario) -> TimeLimit | None:
    seconds, penalty = scenario.limits.time_s, scenario.timeout_cost
    return TimeLimit(seconds, penalty) if seconds and penalty else None


def _alone(crashed: Bools, failed: Bools) -> Bools:
    """For each side: where it crashed, while the other side gave a result."""
    return crashed & ~failed[::-1]


def _compare(
    runs: PhaseRuns, costs: Floats, positions: list[int], risk: float, race: PhaseRuns | None
) -> CostComparison:
    """A subdomain weighs as it does in the race, however many instances and seeds it has here."""
    scenario, sign = runs.scenario, runs.scoring.shown_sign
    instances = [runs.stream[position][0] for position in positions]
    seeds = Counter(instances)
    sizes = Counter(instance.subdomain for instance in seeds)
    usual = sum(scenario.weights.values()) / len(scenario.weights)
    shares = np.array(
        [scenario.weights.get(i.subdomain, usual) / sizes[i.subdomain] for i in instances]
    )
    weights, both_ran = shares / [seeds[i] for i in instances], np.isfinite(costs).all(axis=0)
    ours, theirs = _priced(costs, for_quantile=scenario.quantile is not None)
    limit = time_limit(scenario)
    if race and not limit:
        known = race.table().cost
        limit = limit_shown_by(known[np.isfinite(known)], np.append(ours, theirs))
    found = compare(ours, theirs, risk, scenario.quantile, weights, limit)
    ran = Pairs(ours[both_ran], theirs[both_ran], weights[both_ran], scenario.quantile)
    return CostComparison(
        instances=len(positions),
        cost=sign * found.cost + 0.0,
        baseline_cost=sign * found.baseline_cost + 0.0,
        difference=sign * found.difference + 0.0,
        difference_interval=_as_stored(found.difference_interval, sign),
        ratio=found.ratio,
        ratio_interval=found.ratio_interval and _as_stored(found.ratio_interval),
        level=round(1 - 2 * risk, 12),
        p_better=found.p_better,
        p_worse=found.p_worse,
        priced_failures=int(np.isinf(costs).sum()),
        where_both_ran=[sign * cost + 0.0 for cost in ran.statistics()] if len(ran) else None,
        is_weighted=not np.allclose(shares / shares[0], 1),
    )


def _priced(costs: Floats, for_quantile: bool) -> Floats:
    """A failure is twice as bad as the other side's cost, or, for a quantile, as the worst cost.

    It is worse by at least a typical cost, or failing on an easy instance would hardly count.
    """
    finite = costs[np.isfinite(costs)]
    other = np.full(costs.shape[1], finite.max()) if for_quantile else costs.min(axis=0)
    if finite.max() < 0:
        return np.where(np.isinf(costs), other / 2, costs)
    typical = float(np.median(np.abs(finite))) or float(np.abs(finite).max()) or 1.0
    return np.where(np.isinf(costs), other + np.maximum(np.abs(other), typical), costs)


def _as_stored(interval: Interval, sign: int = 1) -> list[float | None]:
    return [sign * end + 0.0 if isfinite(end) else None for end in interval[::sign]]
