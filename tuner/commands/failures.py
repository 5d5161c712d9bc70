"""Say how often runs failed, and what the failing candidates have in common."""

from collections import Counter
from typing import Any

import numpy as np

from tuner.engine.phase import PhaseRuns
from tuner.journal.records import RunRecord
from tuner.runners.protocol import Job
from tuner.runners.requests import RequestBuilder
from tuner.space.candidates import CandidateSet
from tuner.space.values import typed
from tuner.stats.arrays import Bools
from tuner.stats.patterns import failure_patterns

_BROKEN = ("failed", "memout")
_MOST_LEVELS = 30  # a parameter with more is split at thresholds instead


def describe_failures(ledger: PhaseRuns, runs: list[RunRecord]) -> dict[str, Any]:
    counts = Counter(run.status for run in runs)
    summary: dict[str, Any] = {status: counts[status] for status in (*_BROKEN, "timeout", "capped")}
    summary["rate"] = (counts["failed"] + counts["memout"]) / max(len(runs), 1)
    summary |= {"runs": len(runs), "example": None, "patterns": []}
    if not summary["rate"]:
        return summary
    numbers = ledger.pool.numbers_by_id
    names = {instance.name for instance in ledger.scenario.instances}
    steps = ledger.journal.records.steps
    runs = [run for run in runs if run.candidate in numbers and steps[run.step].instance in names]
    broken = [run for run in runs if run.status in _BROKEN]
    if not broken:
        return summary
    summary["example"] = _example(ledger, broken[0], numbers)
    tried, failed = (
        np.bincount([numbers[run.candidate] for run in group], minlength=len(numbers)).astype(float)
        for group in (runs, broken)
    )
    labels, conditions = _conditions(ledger.pool)
    for pattern in failure_patterns(conditions, failed, tried):
        inside = np.logical_and.reduce(conditions[pattern])
        example = next(run for run in broken if inside[numbers[run.candidate]])
        summary["patterns"].append(
            {
                "settings": [labels[row] for row in sorted(pattern)],
                "failed": int(failed[inside].sum()),
                "runs": int(tried[inside].sum()),
                "example": _example(ledger, example, numbers),
            }
        )
    return summary


def _conditions(pool: CandidateSet) -> tuple[list[str], Bools]:
    labels, rows = [], []
    for parameter, column in zip(pool.space.parameters, pool.points.T, strict=True):
        name = parameter.name
        values = [candidate.get(name) for candidate in pool.candidates]
        distinct = [value for value in dict.fromkeys(values) if value is not None]
        if len(distinct) <= _MOST_LEVELS or not parameter.is_ordered:
            texts = np.array([str(value) if value is not None else None for value in values])
            labels += [f"{name}={value}" for value in distinct[:500]]
            rows += [texts == str(value) for value in distinct[:500]]
        if parameter.is_ordered and len(distinct) > 2 and not np.isnan(column).all():
            for cut in np.unique(np.nanquantile(column, np.arange(1, 20) / 20, method="lower")):
                labels += [f"{name}{sign}{parameter.value_at(cut)}" for sign in ("<=", ">")]
                rows += [column <= cut, column > cut]
    return labels, np.array(rows, dtype=bool).reshape(len(rows), len(pool))


def _example(ledger: PhaseRuns, run: RunRecord, numbers: dict[str, int]) -> dict[str, Any]:
    step = ledger.journal.records.steps[run.step]
    instance = next(i for i in ledger.scenario.instances if i.name == step.instance)
    candidate = ledger.pool.candidates[numbers[run.candidate]]
    job = Job(
        run.candidate, candidate, instance, step.seed, typed(step.effort) if step.effort else None
    )
    return {
        "candidate": run.candidate,
        "instance": step.instance,
        "reason": run.detail("reason"),
        "command": RequestBuilder(ledger.scenario).shell_line(job),
        "log": run.detail("log"),
    }
