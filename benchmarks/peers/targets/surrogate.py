"""A model of a real solver's costs, in a folder that has its loader `surrogate.py` beside it."""

import math
import runpy
from pathlib import Path
from typing import Any

from ..space import Candidate, Parameter, Target


def parameter_of(entry: dict[str, Any]) -> Parameter:
    condition = entry.get("condition") or {}
    low, high = entry.get("range", (0, 1))
    return Parameter(
        entry["name"],
        tuple(entry.get("values", ())),
        low=low,
        high=high,
        integer=entry["type"] == "integer",
        log=entry.get("log", False),
        parent=condition.get("parent"),
        parent_values=tuple(condition.get("values", ())),
    )


def build(folder: Path) -> Target:
    model = runpy.run_path(str(folder.resolve().with_name("surrogate.py")))["load"](folder)
    whole_gap = math.log(model.truth(model.default) / model.best)

    def gap_left(winner: Candidate) -> float:
        return 100 * math.log(model.truth(winner) / model.best) / whole_gap

    return Target(
        [parameter_of(entry) for entry in model.space],
        model.train,
        model.cost,
        gap_left,
        model.default,
        time_limit=model.cutoff,
        cost_ratio=lambda gap: math.exp(whole_gap * (gap / 100 - 1)),
    )
