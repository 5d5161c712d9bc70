"""How the field narrowed, and who the budget went to."""

import numpy as np

from tuner.journal.records import TUNING
from tuner.report.html.axis import Axis
from tuner.report.html.exits import steps_survived
from tuner.report.html.folder import Folder
from tuner.report.html.runs import Runs
from tuner.report.words import Entry
from tuner.stats.arrays import Ints

_LANES = 8
_LOG_SCALE_FROM = 20  # times as many candidates at the start as half-way
_MOST_COLUMNS = 1000  # finer than a screen shows


def profile(folder: Folder, runs: Runs) -> Entry:
    steps = runs.step_count
    left = np.cumsum(np.bincount(steps_survived(folder, runs), minlength=steps + 1))[:steps]
    in_play = len(runs.ids) - left
    is_log = in_play[0] >= _LOG_SCALE_FROM * max(float(np.median(in_play)), 1)
    heights, ticks = _heights(in_play, is_log)
    across = Axis(0, steps)
    return {
        "outline": _staircase(heights, across),
        "is_log": is_log,
        "count_ticks": ticks,
        "step_ticks": [(across.at(tick), round(tick)) for tick in across.ticks(6, least_step=1)],
        "tried": len(runs.ids),
        "runs": min(len(folder.records.runs_of(TUNING)), folder.result["runs"]),
        "lanes": [_lane(folder, runs, id, across) for id in _lane_owners(folder, runs)],
    }


def _heights(counts: Ints, is_log: bool) -> tuple[list[float], list[tuple[float, int]]]:
    most = max(int(counts.max()), 1)
    if is_log:
        axis, scaled = Axis(-0.3, np.log10(most) + 0.1), np.log10(np.maximum(counts, 0.1))
        ticks = [(axis.at(power), 10**power) for power in range(int(axis.high) + 1)]
    else:
        axis, scaled = Axis(0, 1.08 * most), counts * 1.0
        ticks = [(axis.at(tick), round(tick)) for tick in axis.ticks(6, least_step=1)]
    return [axis.at(value) for value in scaled.tolist()], ticks


def _staircase(heights: list[float], across: Axis) -> str:
    """An SVG path, in a box of 100 by 100 whose origin is at the top."""
    changes = np.flatnonzero(np.diff(heights)) + 1
    corners = {across.at(step): heights[step] for step in changes.tolist()}
    moves = "".join(f"H{x}V{100 - height:.1f}" for x, height in corners.items())
    return f"M0 {100 - heights[0]:.1f}{moves}H100"


def _lane_owners(folder: Folder, runs: Runs) -> list[str]:
    """The winner, those with the most runs, and the baseline."""
    winner, baseline = folder.result["winner"], folder.details["baseline"]
    busiest = [runs.ids[number] for number in np.argsort(-runs.counts, kind="stable")[:_LANES]]
    first = [entry["id"] for entry in folder.result["survivors"][:3]] if winner else []
    owners = [id for id in dict.fromkeys(first + busiest) if id in runs.numbers][:_LANES]
    return owners + [baseline] * (baseline in runs.numbers and baseline not in owners)


def _lane(folder: Folder, runs: Runs, id: str, across: Axis) -> Entry:
    steps = runs.steps[runs.candidates == runs.numbers[id]]
    columns = min(runs.step_count, _MOST_COLUMNS)
    has_run = np.bincount(steps * columns // runs.step_count, minlength=columns) > 0
    edges = np.flatnonzero(np.diff(has_run, prepend=False, append=False)) * across.high / columns
    stretches = "".join(f"M{across.at(a)} 50H{across.at(b)}" for a, b in edges.reshape(-1, 2))
    return folder.candidate(id) | {"runs": len(steps), "stretches": stretches}
