"""The survivors, the last to leave and the baseline, each against the winner."""

from typing import Any

import numpy as np

from tuner.methods.protocol import Standing
from tuner.report import words
from tuner.report.html.axis import Axis
from tuner.results.stored_race import StoredRace
from tuner.results.survivors import describe_survivors, ran_alike
from tuner.results.types import Survivor

_MOST_SURVIVORS = 10
_FEWEST_ROWS = 6  # filled up with runners-up: a winner alone shows no lead


def leaders(race: StoredRace) -> dict[str, Any]:
    result, baseline = race.result, race.details.baseline
    rows, alive = result.survivors[:_MOST_SURVIVORS], {e.id: e for e in result.survivors}
    latest = (race.ids[n] for n in np.lexsort((-race.counts, -race.steps_survived)).tolist())
    others = [id for id in latest if id not in alive and id not in result.barred]
    others = others[: max(_FEWEST_ROWS - len(rows), 0)]
    if baseline in race.numbers and baseline not in [*others, *(row.id for row in rows)]:
        others.append(baseline)
    if rows[0].id in race.numbers:
        standing = Standing(np.array([race.numbers[id] for id in (rows[0].id, *others)]))
        described = describe_survivors(
            race.runs, standing, race.name, result.cost, result.confidence
        )
        rows += [alive.get(entry.id, entry) for entry in described[1:]]
    return {
        "rows": rows,
        "alive": alive,
        "axis": _axis(rows),
        "differences": {row.id: words.differences(row, rows[0]) for row in rows},
        "more": len(alive.keys() - {row.id for row in rows}),
        "is_uneven": not ran_alike(rows),
    }


def _axis(rows: list[Survivor]) -> Axis:
    """One far-off row must not squeeze the others into a dot; it runs off the edge instead."""
    gaps = [(r.behind, r.behind_margin or 0) for r in rows[1:] if r.behind is not None]
    ends = [gap + side * margin for gap, margin in gaps for side in (-1, 1)]
    reaches = [abs(gap) + margin for gap, margin in gaps if gap or margin]
    limit = 4 * float(np.median(reaches or [0]))
    return Axis.around(min(max(end, -limit), limit) for end in ends)
