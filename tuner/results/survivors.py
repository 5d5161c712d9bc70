"""Describe candidates by their runs. They are compared only on the steps that they share."""

from collections.abc import Callable
from math import isfinite

import numpy as np
from msgspec.structs import asdict

from tuner.methods.protocol import Standing
from tuner.results.types import CostKind, NamedCandidate, Survivor
from tuner.runs import CAPPED, FAILED, RunTable
from tuner.stats.means import mean_margin


def describe_survivors(
    runs: RunTable,
    standing: Standing,
    name: Callable[[int], NamedCandidate],
    kind: CostKind,
    confidence: float,
    count: int | None = None,
) -> list[Survivor]:
    """The first `count` survivors, or all, each with its gap to the first."""
    survivors, runs = standing.survivors[:count], runs.first_steps(standing.steps)
    if not len(survivors):
        return []
    if standing.steps is not None and np.isinf(runs.cost).any():
        # Score failures as the race did: against the survivors alone.
        runs = runs[np.isin(runs.candidates, standing.survivors)]
    costs = runs.scored()
    differences = runs.paired_difference(survivors[0], costs)
    order = np.argsort(runs.candidates, kind="stable")
    starts, ends = (runs.candidates[order].searchsorted(survivors, s) for s in ("left", "right"))
    sign, entries = -1 if kind.maximised else 1, []
    for place, candidate in enumerate(survivors.tolist()):
        own = order[starts[place] : ends[place]]
        gaps = differences[own][~np.isnan(differences[own])]
        margin = mean_margin(gaps, confidence)
        entry = Survivor(
            **asdict(name(candidate)),
            mean_cost=sign * float(costs[own].mean()) + 0.0 if len(own) else None,
            runs=len(own),
            failures=int((runs.status[own] == FAILED).sum()),
            capped=int((runs.status[own] == CAPPED).sum()),
            shared_runs=len(gaps),
            behind=float(gaps.mean()) if len(gaps) else None,
            behind_margin=margin if isfinite(margin) else None,
            chance_best=None if standing.chances is None else float(standing.chances[place]),
        )
        if kind.quantile is not None and len(own):
            entry.quantile_cost = sign * float(np.quantile(costs[own], kind.quantile))
        entries.append(entry)
    return entries


def ran_alike(entries: list[Survivor]) -> bool:
    """Whether all have run on the same steps as the first. Else their means cannot be compared."""
    return all(entry.runs == entry.shared_runs == entries[0].runs for entry in entries)
