"""A gain in the mean is unproven while rare disasters, of which the race knows, could undo it."""

from collections.abc import Sequence

import numpy as np

from tuner.commands.failures import setting_conditions
from tuner.commands.judgement import Judgement, time_limit
from tuner.engine.phase import PhaseRuns
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Ints
from tuner.stats.disasters import TIMES, Runs, chance_of_rate_over, find_disasters
from tuner.stats.patterns import failure_patterns


def wary_of_disasters(
    judgement: Judgement,
    tuning: PhaseRuns,
    runs: PhaseRuns,
    pair: tuple[int, int],
    positions: Sequence[int],
    risk: float,
) -> Judgement:
    """The `judgement` is of the `pair`, a candidate and the baseline, at these `positions`."""
    found, scenario = judgement.comparison, runs.scenario
    gain = -runs.scoring.shown_sign * found.difference if found else 0.0
    if gain <= 0 or scenario.quantile is not None:
        return judgement
    costs = runs.table().matrix(list(pair), positions)
    ours, theirs = costs[:, np.isfinite(costs).all(axis=0)]
    winner, baseline = (tuning.candidates.numbers_by_id[runs.candidates.ids[n]] for n in pair)
    race = _comparable(tuning.table())
    if not len(race) or not len(ours) or ours.min() < 0:
        return judgement
    columns = Runs(race.steps, race.candidates, race.cost, race.capped)
    is_telling, losses = find_disasters(columns, winner, float(ours.mean()), time_limit(scenario))
    judged = {(runs.steps[p].instance, runs.steps[p].seed) for p in positions}
    again = [p for p, step in tuning.steps.items() if (step.instance, step.seed) in judged]
    is_counted_below = (race.candidates == winner) & np.isin(race.steps, again)
    is_telling &= (race.candidates != baseline) & ~is_counted_below
    is_disaster, size = is_telling & (losses > 0), len(tuning.candidates)
    if not is_disaster.any():
        return judgement
    struck, tried = (
        np.bincount(race.candidates[c], minlength=size) for c in (is_disaster, is_telling)
    )
    in_test = int(np.count_nonzero(ours >= TIMES * np.maximum(theirs, np.median(ours))))
    struck[winner] += in_test
    tried[winner] += len(ours)
    counts = ~_blamed(tuning, struck, tried, winner)
    too_often = in_test / len(ours) + gain / losses[is_disaster].mean()
    struck, tried = struck * counts, tried * counts
    if not struck.any() or chance_of_rate_over(too_often, struck, tried, winner) <= risk:
        return judgement
    return judgement._replace(verdict="unproven", disasters=int(struck.sum()))


def _comparable(runs: RunTable) -> RunTable:
    """Those with a positive cost that share their step with another."""
    runs = runs[np.isfinite(runs.cost) & (runs.cost > 0)]
    return runs[np.bincount(runs.steps)[runs.steps] > 1]


def _blamed(tuning: PhaseRuns, struck: Ints, tried: Ints, winner: int) -> Bools:
    """The candidates with settings that explain their disasters, and that the winner lacks."""
    _, conditions = setting_conditions(tuning.candidates)
    blamed = np.zeros(len(tried), dtype=bool)
    for pattern in failure_patterns(conditions, struck.astype(float), tried.astype(float)):
        inside = np.logical_and.reduce(conditions[pattern])
        if not inside[winner]:
            blamed |= inside
    return blamed
