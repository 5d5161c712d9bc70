"""A candidate against the baseline, on each test instance."""

import numpy as np

from tuner.report.html.axis import Axis
from tuner.report.words import Entry

_MOST_BARS = 200
_MOST_ROWS = 1000


def gains(validation: Entry) -> Entry:
    subdomains = [_subdomain(name, entry) for name, entry in validation["subdomains"].items()]
    return validation | {"charts": subdomains}


def _subdomain(name: str, entry: Entry) -> Entry:
    keys = ("instance", "cost", "baseline", "gain")
    rows = [
        dict(zip(keys, (instance, *figures), strict=True))
        for instance, figures in entry["by_instance"].items()
    ]
    rows.sort(key=lambda row: row["gain"])
    evenly = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_BARS)).round().astype(int)
    values = [row["gain"] for row in rows]
    return entry | {
        "name": name,
        "bars": [rows[place] for place in evenly],
        "rows": rows[:_MOST_ROWS],
        "axis": Axis.around([*values, *(entry["interval"] or ())], padding=0.06),
        "better": sum(value > 0 for value in values),
        "worse": sum(value < 0 for value in values),
    }
