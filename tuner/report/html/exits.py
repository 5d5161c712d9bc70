"""Why each candidate left."""

import re
from collections import Counter

import numpy as np

from tuner.report.html.folder import Folder
from tuner.report.html.parameters import Estimates
from tuner.report.html.runs import Runs
from tuner.report.words import Entry
from tuner.stats.arrays import Ints

_MOST_ROWS = 10_000
_MOST_REASONS = 8
_DATED = re.compile(r"after (\d+) instances?: ")
_NO_REASON = "outside the leading group"


def steps_survived(folder: Folder, runs: Runs) -> Ints:
    """For each candidate. Its last run may be later: workers run ahead of the tests."""
    steps = runs.last_steps + 1
    for id, reason in folder.details["exits"].items():
        if id in runs.numbers and (dated := _DATED.match(reason)):
            steps[runs.numbers[id]] = min(int(dated[1]), runs.step_count)
    alive = [runs.numbers[e["id"]] for e in folder.result["survivors"] if e["id"] in runs.numbers]
    steps[alive] = runs.step_count
    return steps


def exits(folder: Folder, runs: Runs, estimates: Estimates | None) -> Entry | None:
    result, reasons = folder.result, folder.details["exits"]
    alive = {entry["id"] for entry in result["survivors"]}
    ids = [id for id in runs.ids if id not in alive and (result["winner"] or id in reasons)]
    never_run = sum(
        id not in folder.records.candidates and id not in alive
        for id in folder.details["candidates"]
    )
    if not ids and not never_run:
        return None
    why = {id: _DATED.sub("", reasons.get(id, _NO_REASON), count=1) for id in ids}
    gaps = np.full(len(runs.ids), np.nan)
    if estimates and result["winner"]["id"] in runs.numbers:
        costs = estimates.effects.candidates
        gaps = costs - costs[runs.numbers[result["winner"]["id"]]]
    steps = steps_survived(folder, runs)
    order = [n for n in np.lexsort((gaps, -steps)).tolist() if runs.ids[n] in why]
    rows = [
        folder.candidate(runs.ids[number])
        | {
            "step": int(steps[number]),
            "runs": int(runs.counts[number]),
            "gap": estimates.text(float(gaps[number]))
            if estimates and gaps[number] < np.inf
            else "-",
            "reason": why[runs.ids[number]],
        }
        for number in order[:_MOST_ROWS]
    ]
    return {
        "rows": rows,
        "count": len(ids),
        "never_run": never_run,
        "reasons": Counter(why.values()).most_common(_MOST_REASONS),
    }
