"""The candidates that a race starts with: a table's, a grid, a sample, or the stored ones."""

from collections.abc import Sequence

import numpy as np

from tuner.commands.nothing_left import nothing_left
from tuner.journal.records import Records
from tuner.methods.specs import MethodSpec
from tuner.scenario.model import Budget, Scenario
from tuner.scenario.table import Table
from tuner.space.candidates import CandidateSet
from tuner.space.conflicts import Conflict, fewest
from tuner.space.expression import Expression
from tuner.space.space import MAX_LISTED, Space
from tuner.space.values import Candidate, typed
from tuner.stats.arrays import Bools

RUNS_PER_SAMPLED_CANDIDATE = 15  # the thesis' ratio
DEFAULT_SAMPLE = 100  # when the budget is only a time


def first_candidates(
    scenario: Scenario, method: MethodSpec, budget: Budget, records: Records
) -> tuple[CandidateSet, bool]:
    """Also whether they are a sample."""
    table = scenario.solver.table
    # keep and drop narrow the space as forbidden does, but spare the baseline.
    space = scenario.space.narrowed([*scenario.drop, *(rule.unless() for rule in scenario.keep)])
    is_listed = table is not None or space.grid is not None
    is_sample = scenario.sample is not None or (not is_listed and not method.searches_ranges)
    if not is_listed and scenario.sample is None and budget.runs_per_candidate:
        problem = f"the space has ranges or over {MAX_LISTED} points, so no count of candidates"
        raise scenario.node("budget").error(problem, "Give the budget in runs, or set `sample`.")
    candidates = CandidateSet(space, not is_listed and not is_sample, records.candidates)
    size = scenario.sample or _sample_size(budget)
    if table:
        is_chosen = _chosen_columns(table, space, scenario)
        for id, candidate, chosen in zip(table.ids, table.candidates, is_chosen, strict=True):
            if chosen or candidate is scenario.baseline:
                candidates.include(candidate, id)
    elif is_sample:
        candidates.add(space.sample(size, scenario.seed))
    elif space.grid is not None:
        candidates.add(space.grid)
    else:
        # In the order of their making, so that a model's sums round as they did.
        for id in sorted(records.candidates, key=lambda id: (len(id), id)):
            if (stored := _stored_candidate(space, records.candidates[id])) is not None:
                candidates.include(stored)
    for candidate in filter(space.allows, scenario.candidates):
        candidates.include(candidate)
    is_anyone_left = len(candidates) > 0
    if candidates.is_open:  # a stored baseline does not count
        is_anyone_left = any(map(space.allows, candidates.candidates)) or space.has_points
    if not is_anyone_left:
        raise nothing_left(space, _table_conflict(table, space) if table else space.conflict())
    return candidates, is_sample


def _chosen_columns(table: Table, space: Space, scenario: Scenario) -> Bools:
    """Rules narrow a sample. Only if they leave none of it is it taken from those they allow."""
    turns = np.random.default_rng(scenario.seed).permutation(len(table.ids))
    size = scenario.sample or len(turns)
    is_allowed = np.array([space.allows(candidate) for candidate in table.candidates])
    is_chosen = is_allowed & (turns < size)
    return is_chosen if is_chosen.any() else np.isin(turns, np.sort(turns[is_allowed])[:size])


def _table_conflict(table: Table, space: Space) -> Conflict:
    def leave_nothing(rules: Sequence[Expression]) -> bool:
        return not any(map(Space(space.parameters, rules).allows, table.candidates))

    return Conflict(fewest(space.forbidden, leave_nothing), is_proven=True)


def _sample_size(budget: Budget) -> int:
    size = budget.runs // RUNS_PER_SAMPLED_CANDIDATE if budget.runs else DEFAULT_SAMPLE
    return min(max(size, 2), MAX_LISTED)


def _stored_candidate(space: Space, texts: dict[str, str]) -> Candidate | None:
    """A journal's candidate in today's space; None if it is no longer a point of it."""
    if texts == space.baseline:  # which `keep` and `drop` spare
        return space.baseline
    candidate = {}
    for name, text in texts.items():
        value = space.by_name[name].spelled(typed(text)) if name in space.by_name else None
        if value != text:
            return None
        candidate[name] = value
    values, missing = space.effective(candidate), space.left_to_solver(candidate)
    for p in map(space.by_name.__getitem__, missing):
        if not p.may_be_left_out and (not p.when or p.when.holds(values)):
            return None
    is_active = space.without_inactive(candidate).keys() >= candidate.keys()
    return candidate if is_active and space.allows(candidate) else None
