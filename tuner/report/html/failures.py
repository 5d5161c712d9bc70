"""The tuning runs that gave no cost, by status, by reason and by instance."""

from collections import Counter

from tuner.journal.records import TUNING
from tuner.report.html.folder import Folder
from tuner.report.words import Entry

_MOST_ROWS = 8
_LABELS = {"failed": "failed", "timeout": "timed out", "memout": "ran out of memory"}


def failures(folder: Folder) -> Entry:
    steps, stored = folder.records.steps, folder.result["failures"]
    runs = folder.records.runs_of(TUNING)[: folder.result["runs"]]
    broken = [run for run in runs if run.status in _LABELS]
    tried = Counter(steps[run.step].instance for run in runs)
    instances = Counter(steps[run.step].instance for run in broken)
    reasons = Counter(run.detail("reason") or _LABELS[run.status] for run in broken)
    return stored | {
        "kinds": [
            (label, stored[status], stored[status] / len(runs))
            for status, label in _LABELS.items()
            if stored[status]
        ],
        "reasons": reasons.most_common(_MOST_ROWS),
        "instances": [(name, n, tried[name]) for name, n in instances.most_common(_MOST_ROWS)],
    }
