"""A candidate against the baseline, on each test instance."""

from typing import Any

import numpy as np

from tuner.report.html.axis import Axis
from tuner.results.types import SubdomainTest, Validation

_MOST_BARS = 200
_MOST_ROWS = 1000


def gain_charts(test: Validation) -> dict[str, dict[str, Any]]:
    return {subdomain: _chart(entry) for subdomain, entry in test.subdomains.items()}


def _chart(entry: SubdomainTest) -> dict[str, Any]:
    keys = ("instance", "cost", "baseline", "gain")
    rows: list[dict[str, Any]] = [
        dict(zip(keys, (instance, *figures), strict=True))
        for instance, figures in entry.by_instance.items()
    ]
    rows.sort(key=lambda row: row["gain"])
    evenly = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_BARS)).round().astype(int)
    values = [row["gain"] for row in rows]
    return {
        "bars": [rows[place] for place in evenly],
        "rows": rows[:_MOST_ROWS],
        "axis": Axis.around([*values, *(entry.interval or ())], padding=0.06),
        "better": sum(value > 0 for value in values),
        "worse": sum(value < 0 for value in values),
    }
