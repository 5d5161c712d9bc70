"""The tuning runs that gave no cost, by reason and by instance."""

from collections import Counter
from typing import Any

from tuner.report.words import FAILURES
from tuner.results.stored_race import StoredRace

_MOST_ROWS = 8


def failures(race: StoredRace) -> dict[str, Any]:
    steps, broken = race.records.steps, [run for run in race.stored if run.status in FAILURES]
    tried = Counter(steps[run.step].instance for run in race.stored)
    instances = Counter(steps[run.step].instance for run in broken)
    reasons = Counter(run.detail("reason") or FAILURES[run.status] for run in broken)
    return {
        "reasons": reasons.most_common(_MOST_ROWS),
        "instances": [(name, n, tried[name]) for name, n in instances.most_common(_MOST_ROWS)],
    }
