"""Say how often runs failed, and what the failing candidates have in common."""

from collections import Counter

import numpy as np

from tuner.engine.phase import PhaseRuns
from tuner.journal.records import RunRecord
from tuner.results.types import FailedRun, FailurePattern, Failures, FirstFailure
from tuner.runners.shell_line import shell_line
from tuner.space.candidates import CandidateSet
from tuner.stats.arrays import Bools
from tuner.stats.patterns import failure_patterns

_BROKEN = ("failed", "memout")
_MOST_LEVELS = 30  # a parameter with more is split at thresholds instead


def describe_failures(phase: PhaseRuns) -> Failures:
    counts = Counter(run.status for run in phase.records())
    rate = (counts["failed"] + counts["memout"]) / max(counts.total(), 1)
    failed, memout, timeout, capped = (counts[s] for s in (*_BROKEN, "timeout", "capped"))
    summary = Failures(failed, memout, timeout, capped, rate, counts.total(), None, [])
    runs, numbers = _repeatable(phase) if rate else [], phase.candidates.numbers_by_id
    if not (broken := [run for run in runs if run.status in _BROKEN]):
        return summary
    summary.example = _example(phase, broken[0])
    steps = phase.journal.records.steps
    # Where nothing has ever worked, a failure says nothing about the settings.
    working = {steps[run.step].instance for run in runs if run.status not in _BROKEN}
    unexplained = [run for run in broken if steps[run.step].instance not in working]
    if working:
        runs, broken = (
            [r for r in each if steps[r.step].instance in working] for each in (runs, broken)
        )
    tried, failures = (
        np.bincount([numbers[run.candidate] for run in group], minlength=len(numbers)).astype(float)
        for group in (runs, broken)
    )
    labels, conditions = setting_conditions(phase.candidates)
    for pattern in failure_patterns(conditions, failures, tried):
        inside = np.logical_and.reduce(conditions[pattern])
        example = _example(phase, next(run for run in broken if inside[numbers[run.candidate]]))
        settings = [labels[row] for row in sorted(pattern)]
        unexplained = [run for run in unexplained if not inside[numbers[run.candidate]]]
        summary.patterns.append(
            FailurePattern(settings, int(failures[inside].sum()), int(tried[inside].sum()), example)
        )
    reliable = {run.candidate for run in runs} - {run.candidate for run in broken}
    blamed = (steps[run.step].instance for run in unexplained if run.candidate in reliable)
    summary.broken_instances = list(dict.fromkeys(blamed))
    return summary


def has_only_failed(phase: PhaseRuns) -> bool:
    """Runs that were capped, or cut off by the budget, say nothing either way."""
    runs = [] if phase.has_success else [run for run in phase.records() if run.status != "capped"]
    return bool(runs) and all(run.cost is None for run in runs)


def first_failure(phase: PhaseRuns) -> FirstFailure | None:
    """None unless every run has failed."""
    for run in _repeatable(phase) if has_only_failed(phase) else []:
        if run.status != "capped":
            command = _example(phase, run).command
            reason = run.detail("reason") or f"its status was {run.status}"
            return FirstFailure(command, reason, run.detail("output"))
    return None


def _repeatable(phase: PhaseRuns) -> list[RunRecord]:
    """The runs whose candidate and instance are still in the scenario."""
    steps, numbers = phase.journal.records.steps, phase.candidates.numbers_by_id
    return [
        run
        for run in phase.records()
        if run.candidate in numbers and steps[run.step].instance in phase.instances
    ]


def setting_conditions(everyone: CandidateSet) -> tuple[list[str], Bools]:
    """Labels such as x=2 or y>0.5, each with the candidates that meet it."""
    labels, rows = [], []
    unset = [everyone.space.left_to_solver(candidate) for candidate in everyone.candidates]
    for parameter, column in zip(everyone.space.parameters, everyone.points.T, strict=True):
        name = parameter.name
        values = [candidate.get(name) for candidate in everyone.candidates]
        if (is_unset := np.array([name in names for names in unset])).any():
            labels += [f"{name} not passed", f"{name} passed"]
            rows += [is_unset, np.array([value is not None for value in values])]
        distinct = [value for value in dict.fromkeys(values) if value is not None]
        if len(distinct) <= _MOST_LEVELS or not parameter.is_ordered:
            texts = np.array([str(value) if value is not None else None for value in values])
            labels += [f"{name}={value}" for value in distinct[:500]]
            rows += [texts == str(value) for value in distinct[:500]]
        if parameter.is_ordered and len(distinct) > 2 and not np.isnan(column).all():
            for cut in np.unique(np.nanquantile(column, np.arange(1, 20) / 20, method="lower")):
                labels += [f"{name}{sign}{parameter.value_at(cut)}" for sign in ("<=", ">")]
                rows += [column <= cut, column > cut]
    return labels, np.array(rows, dtype=bool).reshape(len(rows), len(everyone))


def _example(phase: PhaseRuns, run: RunRecord) -> FailedRun:
    step = phase.journal.records.steps[run.step]
    job = phase.job(step, phase.candidates.numbers_by_id[run.candidate])
    command = shell_line(phase.scenario, job)
    return FailedRun(run.candidate, step.instance, run.detail("reason"), command, run.detail("log"))
