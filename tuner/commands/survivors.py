"""Describe the survivors. They are compared only on the steps that they share."""

from math import isfinite
from typing import Any

import numpy as np

from tuner.engine.phase import PhaseRuns
from tuner.methods.protocol import Standing
from tuner.space.values import as_python
from tuner.stats.failures import score_failures
from tuner.stats.means import mean_margin


def name_candidate(ledger: PhaseRuns, candidate: int) -> dict[str, Any]:
    values = ledger.pool.candidates[candidate]
    return {
        "id": ledger.pool.ids[candidate],
        "parameters": as_python(values),
        "as_typed": {name: str(value) for name, value in values.items()},
        "is_baseline": values == ledger.scenario.baseline,
    }


def describe_survivors(
    ledger: PhaseRuns, standing: Standing, confidence: float, count: int | None = None
) -> list[dict[str, Any]]:
    survivors = standing.survivors[:count]
    history = ledger.history(standing.steps)
    if standing.steps is None:
        costs = score_failures(history.costs, history.steps)
    else:  # as the race did: against the survivors alone
        costs, is_alive = history.costs.copy(), np.isin(history.candidates, standing.survivors)
        costs[is_alive] = score_failures(costs[is_alive], history.steps[is_alive])
    order = np.argsort(history.candidates, kind="stable")
    starts, ends = (history.candidates[order].searchsorted(survivors, s) for s in ("left", "right"))
    sign, quantile = ledger.scoring.shown_sign, ledger.scenario.quantile
    leader_costs = np.full(int(history.steps.max(initial=0)) + 1, np.nan)
    failure_cost = ledger.scoring.timeout_cost or np.inf
    entries = []
    for place, candidate in enumerate(survivors.tolist()):
        runs = order[starts[place] : ends[place]]
        if place == 0:
            finished = runs[~history.capped[runs]]
            leader_costs[history.steps[finished]] = costs[finished]
        gaps = costs[runs] - leader_costs[history.steps[runs]]
        gaps = gaps[~np.isnan(gaps)]
        margin = mean_margin(gaps, confidence)
        entry = name_candidate(ledger, candidate) | {
            "mean_cost": sign * float(costs[runs].mean()) + 0.0 if len(runs) else None,
            "runs": len(runs),
            "failures": int((history.costs[runs] >= failure_cost).sum()),
            "capped": int(history.capped[runs].sum()),
            "shared_runs": len(gaps),
            "behind": float(gaps.mean()) if len(gaps) else None,
            "behind_margin": margin if isfinite(margin) else None,
        }
        if standing.chances is not None:
            entry["chance_best"] = float(standing.chances[place])
        if quantile is not None and len(runs):
            entry["quantile_cost"] = sign * float(np.quantile(costs[runs], quantile))
        entries.append(entry)
    return entries
