"""What a final's sample may lack, so that it looks clearer than it is."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from tuner.commands.judgement import Judgement
from tuner.engine.phase import PhaseRuns
from tuner.results.types import AdviceReason


def doubt(
    judgement: Judgement, tuning: PhaseRuns, final: PhaseRuns, positions: list[int]
) -> AdviceReason | None:
    """The `judgement` is of the final's steps at these `positions`."""
    if judgement.verdict == "unproven" or judgement.fails_more:
        return None
    if judgement.verdict == "wins" and _may_hide_a_timeout(final, positions):
        return "cut_short"
    is_mean = final.scenario.quantile is None
    return (
        "missed_instances" if is_mean and _missed_what_decides(tuning, final, positions) else None
    )


def _may_hide_a_timeout(final: PhaseRuns, positions: list[int]) -> bool:
    """The end of a time budget takes the slowest runs out of the sample, which flatters it."""
    ids = final.candidates.ids
    longest_s = max(final.steps[p].runs[id].wall_s for p in positions for id in ids)
    winners = (step.runs[ids[0]] for step in final.steps.values() if ids[0] in step.runs)
    is_slow = any(run.was_cut and run.wall_s > longest_s for run in winners)
    return final.scenario.solver.cost_is_time and is_slow


def _missed_what_decides(tuning: PhaseRuns, final: PhaseRuns, positions: list[int]) -> bool:
    """Whether the race knows instances with larger differences, which would turn the sign."""
    ours, theirs = final.table().matrix([0, 1], positions)
    both_ran = np.isfinite(ours) & np.isfinite(theirs)
    if not len(sample := ours[both_ran] - theirs[both_ran]):
        return False
    winner, baseline = (tuning.candidates.numbers_by_id[id] for id in final.candidates.ids)
    race = tuning.table()
    race = race[np.isfinite(race.cost)]
    differences = race.cost - race.beside(baseline, race.cost)
    is_paired = (race.candidates == winner) & ~np.isnan(differences)
    by_instance = defaultdict(list)
    for step, difference in zip(
        race.steps[is_paired].tolist(), differences[is_paired], strict=True
    ):
        by_instance[tuning.steps[step].instance].append(difference)
    sampled, largest = {final.steps[p].instance for p in positions}, np.abs(sample).max()
    means = (fmean(each) for name, each in by_instance.items() if name not in sampled)
    # The race favours hard instances, so each counts once, as one of all that it has reached.
    reached = len({step.instance for step in tuning.steps.values() if step.runs})
    missed = sum(mean for mean in means if abs(mean) > largest) / reached
    return bool(sample.mean() * (sample.mean() + missed) < 0)
