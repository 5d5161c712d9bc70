"""The final: without test instances, the winner meets the baseline again, within the budget.

Its steps are drawn once the winner is known, so they are a fair sample whatever the race did.
"""

import random
from itertools import count, islice

from tuner.commands.advice import advise, judge_again
from tuner.commands.final_doubts import doubt
from tuner.commands.held_back import MOST_PAIRS
from tuner.commands.judgement import allowed_risk
from tuner.commands.session import Session
from tuner.commands.tries import count_finals
from tuner.engine.live import LiveRace
from tuner.engine.phase import Phase, PhaseRuns, highest_effort, repeats_exactly
from tuner.journal.records import FINAL, TUNING, RunRecord
from tuner.results.types import Advice, Basis
from tuner.scenario.model import Budget
from tuner.scenario.stream import Stream
from tuner.stats.comparison import fewest_pairs

_USUAL_PAIRS = 30  # also after a race that ended early, if the budget has them left
_TUNING_RUNS_PER_PAIR = 9


class Final:
    """Drive its `evaluation` to the end, and then ask for the `advice`."""

    def __init__(self, session: Session, race: LiveRace, winner: int, budget: Budget) -> None:
        """`budget` is what the races have left. Earlier finals are charged to it."""
        assert race.baseline is not None
        self._race, self._scenario = race, race.runs.scenario
        self._risk = allowed_risk(self._scenario)
        self._pair = race.runs.candidates.subset([winner, race.baseline])
        self._seen = {step.instance for step in race.runs.steps.values() if step.runs}
        is_exact = repeats_exactly(self._scenario)
        wanted = race.dispatcher.budget.finished_runs // _TUNING_RUNS_PER_PAIR
        steps = self._steps(min(max(wanted, _USUAL_PAIRS), MOST_PAIRS))
        if not is_exact and self._is_too_small(budget):
            budget = Budget(runs=0)
        reuses = (TUNING,) if is_exact else ()
        phase = Phase(FINAL, self._scenario.instances, budget, reuses, given=tuple(steps))
        self.evaluation = session.evaluation(self._pair, phase)

    def advice(self) -> Advice:
        runs = self.evaluation.runs
        positions = _finished(runs)
        risk = count_finals(runs.journal.records, *self._pair.ids).share_of(self._risk)
        basis: Basis = "fresh"
        if self._seen.isdisjoint(runs.steps[position].instance for position in positions):
            basis = "unseen"
        elif repeats_exactly(self._scenario):
            basis = "tuning"
        judgement = judge_again(self._race.runs, runs, (0, 1), positions, risk, basis)
        reason = doubt(judgement, self._race.runs, runs, positions)
        return advise(self._race, runs, (0, 1), positions, judgement, basis, reason)

    def _steps(self, pairs: int) -> list[tuple[str, int]]:
        """Instances that the race never reached come first. Each winner gets seeds of its own."""
        scenario, tuning = self._scenario, self._race.runs
        draw = random.Random(ascii((scenario.seed, self._pair.ids)))
        instances = draw.sample(scenario.instances, len(scenario.instances))
        instances.sort(key=lambda instance: instance.name in self._seen)
        is_exact = repeats_exactly(scenario)
        stream = Stream(instances, draw.getrandbits(63), is_exact, False, scenario.weights)
        if not is_exact:
            return [(i.name, seed) for i, seed in islice(map(stream.__getitem__, count()), pairs)]
        # No seed gives anything new, so the race's own steps are taken, and their runs are free.
        seeds = {i.name: seed for i, seed in map(tuning.stream.__getitem__, range(len(instances)))}
        steps, runs_left = [], 2 * pairs
        for position in range(len(instances)):
            name = stream[position][0].name
            key = TUNING, name, seeds[name], highest_effort(scenario)
            stored = tuning.journal.records.steps_by_key.get(key)
            runs = stored.runs if stored else {}
            runs_left -= sum(not _is_whole(runs.get(id)) for id in self._pair.ids)
            if runs_left < 0:
                break
            steps.append((name, seeds[name]))
        return steps

    def _is_too_small(self, budget: Budget) -> bool:
        """Runs that could prove nothing are not made."""
        if budget.runs is None:
            return False
        stored = self._race.runs.journal.records.runs_of(FINAL)
        own_pairs = sum(run.candidate == self._pair.ids[0] for run in stored)
        return own_pairs + (budget.runs - len(stored)) // 2 < fewest_pairs(self._risk)


def _is_whole(run: RunRecord | None) -> bool:
    return run is not None and run.status != "capped"


def _finished(runs: PhaseRuns) -> list[int]:
    """The positions where both have run, as far as the budget went."""
    positions = []
    for position in range(runs.phase.steps or 0):
        step = runs.steps.get(position)
        if step is None or step.effort != highest_effort(runs.scenario):
            break
        both = [step.runs.get(id) for id in runs.candidates.ids]
        if all(map(_is_whole, both)):
            positions.append(position)
        elif not any(run and run.was_cut for run in both):
            break
    return positions
