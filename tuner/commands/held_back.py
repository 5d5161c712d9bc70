"""The part of a budget that is kept from the race, so that it can pay for the final."""

import hashlib
from collections.abc import Sequence

from tuner import __version__
from tuner.commands.judgement import allowed_risk
from tuner.engine.phase import repeats_exactly
from tuner.journal.records import FINAL, Records, RunRecord, is_race
from tuner.scenario.model import Budget, Scenario
from tuner.stats.comparison import fewest_pairs

SHARE = 0.1
MOST_PAIRS = 100
_WANTED_PAIRS, _MOST_SHARE = 30, 0.2  # a small budget gives a larger share, to come near them
_NO_TIME_S = 1e-9  # a limit of zero would be taken for none
_NOT_TERMS = ("solver", "workers", "cluster")


def held_back(scenario: Scenario, budget: Budget, listed: int | None) -> Budget:
    """`listed` is the number of candidates, unless the race makes them up."""
    runs = budget.runs and _runs(scenario, budget.runs, listed)
    if runs == 0 or (repeats_exactly(scenario) and len(scenario.instances) == 1):
        return Budget()
    most_s = 2 * MOST_PAIRS * (scenario.limits.time_s or float("inf"))
    solver_s, wall_s = (
        limit and min(SHARE * limit, most_s) for limit in (budget.solver_time_s, budget.wall_time_s)
    )
    return Budget(runs, None, solver_s, wall_s)


def _runs(scenario: Scenario, runs: int, listed: int | None) -> int:
    wanted = max(SHARE * runs, min(2 * _WANTED_PAIRS, _MOST_SHARE * runs))
    pairs = min(int(wanted / 2 + 1e-9), MOST_PAIRS)
    if repeats_exactly(scenario):
        # Stored runs serve the final too. The baseline may lack all but one, and so may a winner
        # that the race made up late. A listed one lacks few.
        lacking = len(scenario.instances) - 1
        if listed and listed * len(scenario.instances) <= runs:
            return 0  # the budget could pay for every run that there is
        if lacking <= 2 * pairs:
            most = min(2 * lacking, 2 * pairs)
            return max(lacking, min(most, int(SHARE * runs)) if listed else most)
    return 2 * pairs if pairs >= fewest_pairs(allowed_risk(scenario)) else 0


def terms(scenario: Scenario) -> str:
    """A digest of all that could make a finished race go on."""
    keys = {key: str(node) for key, node in scenario.nodes.items() if key not in _NOT_TERMS}
    # What other files, and the solver's own keys, bring in.
    space = [(p.name, p.values, p.range) for p in scenario.space.parameters]
    sizes, solver = (len(scenario.instances), len(scenario.candidates)), scenario.solver
    facts = __version__, sorted(keys.items()), space, sizes, solver.penalty, solver.maximize
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def spent_on_earlier_finals(scenario: Scenario, records: Records) -> Budget:
    """Those from before the terms last changed. The race may now go on, and need another."""
    since, todays = len(records.runs), terms(scenario)
    for start, runs_before in reversed([*zip(records.starts, records.runs_before, strict=True)]):
        if is_race(start):
            if start.get("terms") != todays:
                break
            since = runs_before
    later = set(map(id, records.runs[since:]))
    return spent(scenario, [run for run in records.runs_of(FINAL) if id(run) not in later])


def spent(scenario: Scenario, runs: Sequence[RunRecord]) -> Budget:
    """What these runs of one phase took, in the order of the journal."""
    solver_s = sum(run.wall_s if scenario.limits.on_wall_clock else run.cpu_s for run in runs)
    return Budget(len(runs), None, solver_s, runs[-1].at_s if runs else 0.0)


def without(budget: Budget, *parts: Budget) -> Budget:
    """What is left of each limit that the budget has."""
    runs = sum(part.runs or 0 for part in parts)
    solver_s = sum(part.solver_time_s or 0 for part in parts)
    wall_s = sum(part.wall_time_s or 0 for part in parts)
    return Budget(
        budget.runs and max(budget.runs - runs, 0),
        None,
        budget.solver_time_s and max(budget.solver_time_s - solver_s, _NO_TIME_S),
        budget.wall_time_s and max(budget.wall_time_s - wall_s, _NO_TIME_S),
    )
