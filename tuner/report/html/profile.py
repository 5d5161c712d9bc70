"""How the race narrowed, and who the budget went to."""

from typing import Any

import numpy as np

from tuner.report.html.axis import Axis
from tuner.results.stored_race import StoredRace
from tuner.stats.arrays import Ints

_LANES = 8
_LOG_SCALE_FROM = 20  # times as many candidates at the start as half-way
_MOST_COLUMNS = 1000  # finer than a screen shows


def profile(race: StoredRace) -> dict[str, Any]:
    steps = race.step_count
    left = np.cumsum(np.bincount(race.steps_survived, minlength=steps + 1))[:steps]
    in_play = len(race.ids) - left
    is_log = in_play[0] >= _LOG_SCALE_FROM * max(float(np.median(in_play)), 1)
    heights, ticks = _heights(in_play, is_log)
    across = Axis(0, steps)
    return {
        "outline": _staircase(heights, across),
        "is_log": is_log,
        "count_ticks": ticks,
        "step_ticks": [(across.at(tick), round(tick)) for tick in across.ticks(6, least_step=1)],
        "tried": len(race.ids),
        "runs": len(race.stored),
        "lanes": [_lane(race, race.numbers[id], across) for id in _lane_owners(race)],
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


def _lane_owners(race: StoredRace) -> list[str]:
    """The winner, those with the most runs, and the baseline."""
    busiest = [race.ids[number] for number in np.argsort(-race.counts, kind="stable")[:_LANES]]
    first = [entry.id for entry in race.result.survivors[:3]]
    owners = [id for id in dict.fromkeys(first + busiest) if id in race.numbers][:_LANES]
    baseline = race.details.baseline
    return [*owners, baseline] if baseline in race.numbers and baseline not in owners else owners


def _lane(race: StoredRace, number: int, across: Axis) -> dict[str, Any]:
    steps = race.runs.steps[race.runs.candidates == number]
    columns = min(race.step_count, _MOST_COLUMNS)
    has_run = np.bincount(steps * columns // race.step_count, minlength=columns) > 0
    edges = np.flatnonzero(np.diff(has_run, prepend=False, append=False)) * across.high / columns
    stretches = "".join(f"M{across.at(a)} 50H{across.at(b)}" for a, b in edges.reshape(-1, 2))
    return {"candidate": race.name(number), "runs": len(steps), "stretches": stretches}
