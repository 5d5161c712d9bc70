"""The survivors, the last to leave and the baseline, each against the winner."""

from math import isfinite

import numpy as np

from tuner.report.html.axis import Axis
from tuner.report.html.exits import steps_survived
from tuner.report.html.folder import Folder
from tuner.report.html.runs import Runs
from tuner.report.words import Entry
from tuner.stats.failures import score_failures
from tuner.stats.means import mean_margin

_MOST_SURVIVORS = 10
_FEWEST_ROWS = 6  # filled up with runners-up: a winner alone shows no lead


def leaders(folder: Folder, runs: Runs) -> Entry:
    survivors = folder.result["survivors"]
    rows = [entry | {"has_left": False} for entry in survivors[:_MOST_SURVIVORS]]
    alive = {entry["id"]: entry for entry in survivors}
    latest = np.lexsort((-runs.counts, -steps_survived(folder, runs)))
    gone = [runs.ids[number] for number in latest.tolist() if runs.ids[number] not in alive]
    others = [id for id in gone if id not in folder.result["barred"]]
    others = others[: max(_FEWEST_ROWS - len(rows), 0)]
    baseline = folder.details["baseline"]
    if baseline in runs.numbers and baseline not in [*others, *(row["id"] for row in rows)]:
        others.append(baseline)
    rows += [
        (alive.get(id) or _runner_up(folder, runs, id)) | {"has_left": id not in alive}
        for id in others
    ]
    names = dict.fromkeys(name for row in rows for name in row["as_typed"])
    differing = [name for name in names if len({row["as_typed"].get(name) for row in rows}) > 1]
    return {
        "rows": rows,
        "axis": _axis(rows),
        "differing": differing,
        "shared": {k: v for k, v in rows[0]["as_typed"].items() if k not in differing},
        "more": max(len(survivors) - sum(not row["has_left"] for row in rows), 0),
        "is_uneven": len({row["runs"] for row in rows}) > 1,
    }


def _runner_up(folder: Folder, runs: Runs, id: str) -> Entry:
    """The figures that a result holds for its survivors."""
    costs = score_failures(runs.costs, runs.steps)
    own = runs.candidates == runs.numbers[id]
    winners = (runs.candidates == runs.numbers.get(folder.result["winner"]["id"])) & ~runs.capped
    _, ours, theirs = np.intersect1d(runs.steps[own], runs.steps[winners], return_indices=True)
    gaps = costs[own][ours] - costs[winners][theirs]
    margin = mean_margin(gaps, folder.result["confidence"])
    sign = -1 if folder.result["cost"]["maximised"] else 1
    return folder.candidate(id) | {
        "mean_cost": sign * float(costs[own].mean()) + 0.0,
        "runs": int(own.sum()),
        "capped": int(runs.capped[own].sum()),
        "shared_runs": len(gaps),
        "behind": float(gaps.mean()) if len(gaps) else None,
        "behind_margin": margin if isfinite(margin) else None,
    }


def _axis(rows: list[Entry]) -> Axis:
    """One far-off row must not squeeze the others into a dot; it runs off the edge instead."""
    gaps = [(r["behind"], r["behind_margin"] or 0) for r in rows[1:] if r["behind"] is not None]
    ends = [gap + side * margin for gap, margin in gaps for side in (-1, 1)]
    reaches = [abs(gap) + margin for gap, margin in gaps if gap or margin]
    limit = 4 * float(np.median(reaches or [0]))
    return Axis.around(min(max(end, -limit), limit) for end in ends)
