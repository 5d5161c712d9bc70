"""Describe a race, and the choice that it has come to."""

from collections.abc import Sequence
from math import isclose

import numpy as np
from msgspec.structs import asdict

from tuner.commands.advice import about
from tuner.commands.failures import describe_failures, first_failure, has_only_failed
from tuner.commands.held_back import spent
from tuner.engine.live import LiveRace
from tuner.engine.winner import Choice
from tuner.journal.records import FINAL
from tuner.methods.protocol import Standing
from tuner.report import words
from tuner.results import types
from tuner.results.advice import without_runs
from tuner.results.types import Allowance, BestMean, RaceDetails, RaceResult, Spending, StopReason
from tuner.runners.protocol import Job
from tuner.runners.shell_line import shell_line
from tuner.scenario.model import Budget


def summarise(
    race: LiveRace,
    choice: Choice,
    budget: Budget,
    others: Sequence[LiveRace] = (),
    cut_off: StopReason | None = None,
) -> RaceDetails:
    """`budget` is the whole command's, which the race shares with the `others` and the final.

    `cut_off` is why the command has not come to its end.
    """
    runs, scenario, standing = race.runs, race.runs.scenario, choice.standing
    ids, space = runs.candidates.ids, runs.candidates.space
    survivors, command = [], None
    if (winner := choice.winner) is not None:
        survivors = runs.describe(standing)
        working = (
            p
            for p, step in runs.steps.items()
            if any(r.cost is not None for r in step.runs.values())
        )
        job = Job(ids[winner], runs.candidates.candidates[winner], *runs.stream[next(working, 0)])
        command = shell_line(scenario, job)
    steps = [step for step in runs.steps.values() if step.runs]
    used = _spending(budget, [race, *others])
    result = RaceResult(
        format=types.RESULT_FORMAT,
        method=race.spec.name,
        stop_reason=cut_off or _stop_reason(race, standing),
        runs=int(used.runs.used),
        winner=survivors[0] if survivors else None,
        survivors=survivors,
        tie=[entry.id for entry in survivors[: standing.tied] if standing.tied > 1],
        best_mean=_best_mean(race, standing) if survivors else None,
        command=command,
        candidates=len(ids),
        instances_seen=len({step.instance for step in steps}),
        steps=len(steps) if standing.steps is None else standing.steps,
        is_catching_up=_is_catching_up(race, standing),
        first_test=scenario.first_test,
        confidence=scenario.confidence,
        seed=scenario.seed,
        cost=runs.cost_kind,
        budget=used,
        failures=describe_failures(runs),
        wrong_answers=list(race.answers.wrong.values()),
        barred={
            ids[candidate]: words.exit_reason(exit)
            for candidate, exit in race.barred.items()
            if exit.reason != "not_verified"  # which says nothing against it
        },
        first_failure=first_failure(runs),
    )
    result.advice = without_runs(result, race.baseline is not None)
    if winner is not None:
        result.advice = about(result.advice, runs, winner)
    table_steps = range(result.steps if race.spec.runs_all_alike and survivors else 0)
    return RaceDetails(
        format=types.DETAILS_FORMAT,
        result=result,
        scoring=runs.scoring,
        parameters=[
            types.ParameterValues(p.name, [*map(str, p.values)], p.range) for p in space.parameters
        ],
        candidates=ids,
        baseline=None if race.baseline is None else ids[race.baseline],
        exits={ids[candidate]: exit for candidate, exit in standing.exits.items()},
        table_steps=[runs.steps[position].number for position in table_steps] or None,
    )


def _spending(budget: Budget, races: list[LiveRace]) -> Spending:
    """What the races and the finals have together used of the budget."""

    def allowance(limit: float | None, used: float) -> Allowance:
        used = round(used, 3)
        return Allowance(limit, used, limit and max(round(limit - used, 3), 0))

    main = races[0].runs
    phases = [*(race.runs.records() for race in races), main.journal.records.runs_of(FINAL)]
    parts = [spent(main.scenario, runs) for runs in phases]
    return Spending(
        allowance(budget.runs, sum(map(len, phases))),
        allowance(budget.solver_time_s, sum(each.solver_time_s or 0 for each in parts)),
        allowance(budget.wall_time_s, sum(each.wall_time_s or 0 for each in parts)),
    )


def _stop_reason(race: LiveRace, standing: Standing) -> StopReason:
    if has_only_failed(race.runs):
        return "all_failed"
    if race.barred and not len(standing.survivors):
        return "all_barred"
    reason = race.method.stop_reason or "budget"
    is_short_of_instances = race.setup.steps == race.runs.phase.steps
    return "budget" if reason == "instances" and not is_short_of_instances else reason


def _is_catching_up(race: LiveRace, standing: Standing) -> bool:
    """Whether the budget ended a classic race at a step that only some survivors had passed.

    Runs made ahead can leave one step half done, but only a time budget can leave two.
    """
    is_out_of_runs = (
        race.method.stop_reason == "budget" and not race.dispatcher.budget.is_out_of_time
    )
    if standing.steps is None or not is_out_of_runs:
        return False
    runs = race.runs.table()
    later = runs[(runs.steps >= standing.steps) & np.isin(runs.candidates, standing.survivors)]
    return len(later.row_steps) > 1


def _best_mean(race: LiveRace, standing: Standing) -> BestMean | None:
    """A candidate with a better mean than the winner's on all steps that the winner has seen.

    One that the last test dropped counts too: that is where ranks and means most often disagree.
    """
    if not standing.steps:
        return None
    runs, size = race.runs.table().first_steps(standing.steps), len(race.runs.candidates)
    is_complete = np.bincount(runs.candidates, minlength=size) == standing.steps
    is_complete[list(race.barred)] = False
    runs = runs[is_complete[runs.candidates]]
    totals = np.bincount(runs.candidates, runs.scored(), size)
    best, winner = int(np.where(is_complete, totals, np.inf).argmin()), standing.survivors[0]
    if isclose(totals[best], totals[winner], rel_tol=1e-12):
        return None
    mean = race.runs.scoring.shown_sign * float(totals[best]) / standing.steps
    return BestMean(**asdict(race.runs.name(best)), mean_cost=mean)
