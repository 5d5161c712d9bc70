"""A candidate against the baseline, on each test instance."""

from typing import Any

import numpy as np

from tuner.report import changes, formats
from tuner.report.html.axis import Axis
from tuner.results.types import CostKind, SubdomainTest, Validation

_MOST_BARS = 200
_MOST_ROWS = 1000


def gain_charts(test: Validation) -> dict[str, dict[str, Any]]:
    return {subdomain: _chart(entry, test.cost) for subdomain, entry in test.subdomains.items()}


def _chart(entry: SubdomainTest, kind: CostKind | None) -> dict[str, Any]:
    ranked = sorted(entry.by_instance.items(), key=lambda item: item[1][2] or 0.0)
    evenly = np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_BARS)).round().astype(int)
    axis = Axis.around([gain or 0.0 for _, (*_, gain) in ranked], padding=0.06)
    in_words = kind if entry.measure == "ratio" and (entry.mean_cost or 0) > 0 else None
    return {
        "bars": [_row(*ranked[int(place)], kind) for place in evenly],
        "rows": [_row(*item, kind) for item in ranked[:_MOST_ROWS]],
        "axis": axis,
        "ticks": {gain: _tick(gain, in_words) for gain in axis.ticks(6)},
    }


def _row(instance: str, figures: list[float | None], kind: CostKind | None) -> dict[str, Any]:
    cost, baseline, gain = figures
    change = formats.gain(gain)
    if kind:
        change = "-" if cost is None or baseline is None else changes.between(cost, baseline, kind)
    return {"name": instance, "cost": cost, "baseline": baseline, "gain": gain, "change": change}


def _tick(gain: float, kind: CostKind | None) -> str:
    if not kind:
        return formats.gain(gain)
    cost, baseline = (1 + abs(gain), 1) if (gain > 0) == kind.maximised else (1, 1 + abs(gain))
    return changes.between(cost, baseline, kind)
