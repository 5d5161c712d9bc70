"""The result of a race, as `result.json` holds it. docs/results.md describes the keys."""

from dataclasses import asdict, replace
from math import isclose
from typing import Any

import numpy as np

from tuner.commands.failures import describe_failures
from tuner.commands.heat import Heat
from tuner.commands.survivors import name_candidate
from tuner.journal.records import FORMAT
from tuner.methods.protocol import Standing
from tuner.runners.protocol import Job
from tuner.runners.requests import RequestBuilder
from tuner.scenario.model import Budget
from tuner.stats.failures import score_failures

Result = dict[str, Any]


def prefer_baseline(heat: Heat, standing: Standing) -> Standing:
    """A tie is no reason to leave the baseline."""
    places = np.flatnonzero(standing.survivors[: standing.tied] == heat.setup.baseline)
    if not len(places):
        return standing
    order = np.arange(len(standing.survivors))
    order[[0, places[0]]] = places[0], 0
    chances = None if standing.chances is None else standing.chances[order]
    return replace(standing, survivors=standing.survivors[order], chances=chances)


def summarise(heat: Heat, standing: Standing, budget: Budget, is_running: bool = False) -> Result:
    ledger, scenario = heat.ledger, heat.ledger.scenario
    survivors = heat.describe(standing)
    has_winner = bool(survivors) and _has_succeeded(heat, survivors[0])
    winner = survivors[0] if has_winner else None
    steps = [step for step in ledger.steps.values() if step.runs]
    result = {
        "format": FORMAT,
        "method": heat.name,
        "stop_reason": "running" if is_running else _stop_reason(heat, standing),
        "runs": heat.meter.runs,
        "winner": winner,
        "survivors": survivors if has_winner else [],
        "tie": [
            entry["id"] for entry in survivors[: standing.tied] if standing.tied > 1 and winner
        ],
        "best_mean": _best_mean(heat, standing) if winner else None,
        "command": None,
        "candidates": len(ledger.pool),
        "instances_seen": len({step.instance for step in steps}),
        "steps": len(steps) if standing.steps is None else standing.steps,
        "is_catching_up": _is_catching_up(heat, standing),
        "first_test": scenario.first_test,
        "confidence": scenario.confidence,
        "seed": scenario.seed,
        "cost": _cost_description(heat),
        "budget": spending(budget, [heat]),
        "failures": describe_failures(ledger, ledger.journal.records.runs_of(ledger.phase)),
        "wrong_answers": [
            wrong._asdict() | {"candidate": ledger.pool.ids[wrong.candidate]}
            for wrong in heat.answers.wrong.values()
        ],
        "barred": {ledger.pool.ids[c]: reason for c, reason in heat.barred.items()},
    }
    builder = RequestBuilder(scenario)
    if winner:
        candidate = ledger.pool.candidates[standing.survivors[0]]
        result["command"] = builder.shell_line(Job(winner["id"], candidate, *ledger.stream[0]))
    elif first := heat.watchdog.first_failure:
        job, run = first
        result["first_failure"] = {
            "command": builder.shell_line(job),
            "reason": run.reason,
            "output": run.output,
        }
    return result


def spending(budget: Budget, heats: list[Heat]) -> dict[str, dict[str, float | None]]:
    """For each kind of budget: its limit, what was used, and what is left."""
    used = {
        "runs": sum(heat.meter.runs for heat in heats),
        "solver_time_s": round(sum(heat.meter.solver_time_s for heat in heats), 3),
        "wall_time_s": round(sum(_last_run_s(heat) for heat in heats), 3),
    }
    limits = asdict(budget)
    return {
        kind: {
            "limit": limits[kind],
            "used": amount,
            "left": limits[kind] and max(round(limits[kind] - amount, 3), 0),
        }
        for kind, amount in used.items()
    }


def details(heat: Heat, standing: Standing, result: Result) -> dict[str, Any]:
    """What a report needs beyond the journal and the result."""
    pool = heat.ledger.pool
    return {
        "format": FORMAT,
        "result": result,
        "scoring": asdict(heat.ledger.scoring),
        "parameters": [
            {"name": p.name, "values": p.values, "range": p.range and asdict(p.range)}
            for p in pool.space.parameters
        ],
        "candidates": pool.ids,
        "baseline": None if heat.setup.baseline is None else pool.ids[heat.setup.baseline],
        "exits": {pool.ids[candidate]: reason for candidate, reason in standing.exits.items()},
    }


def _last_run_s(heat: Heat) -> float:
    records, phase = heat.ledger.journal.records, heat.ledger.phase
    latest = (run for run in reversed(records.runs) if records.steps[run.step].phase == phase)
    return next((run.at_s for run in latest), 0.0)


def _has_succeeded(heat: Heat, entry: dict[str, Any]) -> bool:
    runs = (step.runs.get(entry["id"]) for step in heat.ledger.steps.values())
    return entry["runs"] > 0 and any(run and run.cost is not None for run in runs)


def _stop_reason(heat: Heat, standing: Standing) -> str:
    if heat.session.is_interrupted:
        return "interrupted"
    if heat.watchdog.first_failure and not heat.watchdog.has_success:
        return "all_failed"
    if heat.barred and not len(standing.survivors):
        return "all_barred"
    reason = heat.method.stop_reason or "budget"
    is_short_of_instances = heat.setup.steps == heat.ledger.stream.length
    return "budget" if reason == "instances" and not is_short_of_instances else reason


def _is_catching_up(heat: Heat, standing: Standing) -> bool:
    """Whether the budget ended a classic race at a step that only some survivors had passed.

    Runs made ahead can leave one step half done, but only a time budget can leave two.
    """
    is_out_of_time = heat.meter.is_closed or heat.meter.seconds_left() <= 0
    if standing.steps is None or heat.method.stop_reason != "budget" or is_out_of_time:
        return False
    ids = [heat.ledger.pool.ids[candidate] for candidate in standing.survivors]
    later = [step for position, step in heat.ledger.steps.items() if position >= standing.steps]
    return sum(any(id in step.runs for id in ids) for step in later) > 1


def _best_mean(heat: Heat, standing: Standing) -> dict[str, Any] | None:
    """A candidate with a better mean than the winner's on all steps that the winner has seen.

    One that the last test dropped counts too: that is where ranks and means most often disagree.
    """
    if not standing.steps:
        return None
    history, size = heat.ledger.history(standing.steps), len(heat.ledger.pool)
    is_complete = np.bincount(history.candidates, minlength=size) == standing.steps
    is_complete[list(heat.barred)] = False
    keep = is_complete[history.candidates]
    costs = score_failures(history.costs[keep], history.steps[keep])
    totals = np.bincount(history.candidates[keep], costs, size)
    best, winner = int(np.where(is_complete, totals, np.inf).argmin()), standing.survivors[0]
    if isclose(totals[best], totals[winner], rel_tol=1e-12):
        return None
    mean = heat.ledger.scoring.shown_sign * float(totals[best]) / standing.steps
    return name_candidate(heat.ledger, best) | {"mean_cost": mean}


def _cost_description(heat: Heat) -> dict[str, Any]:
    scenario = heat.ledger.scenario
    return {
        "is_time": scenario.solver.cost_is_time,
        "maximised": heat.ledger.scoring.shown_sign < 0,
        "relative_to_best_known": scenario.best_known is not None,
        "quantile": scenario.quantile,
    }
