"""From the races that have ended to the result: the final, the advice and the last word."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tuner.commands.advice import advise_on_own_runs, advise_on_tested_winner
from tuner.commands.final import Final
from tuner.commands.held_back import spent, without
from tuner.commands.plan import Plan
from tuner.commands.session import Session
from tuner.commands.summary import summarise
from tuner.engine.live import LiveRace
from tuner.engine.winner import Choice
from tuner.methods.protocol import Standing
from tuner.results.types import Advice, RaceDetails, Validation


@dataclass
class Conclusion:
    """`others` are the races for single subdomains, which spend from the same budget."""

    session: Session
    plan: Plan
    race: LiveRace
    choice: Choice
    others: dict[str, LiveRace] = field(default_factory=dict)
    validation: Validation | None = None
    final: Final | None = None

    def open_final(self) -> Final | None:
        """None if no final is due. Else the caller must drive its evaluation."""
        winner, plan = self.choice.winner, self.plan
        if plan.has_final and winner not in (None, plan.baseline):
            assert winner is not None
            races = self.race, *self.others.values()
            used = (spent(plan.scenario, race.runs.records()) for race in races)
            self.final = Final(self.session, self.race, winner, without(plan.budget, *used))
        return self.final

    @property
    def winner(self) -> int | None:
        """A baseline that wins the final wins the race."""
        advice = self._advice if self.final and not self.session.is_interrupted else None
        if advice and advice.use == "baseline" and advice.reason != "contradicts":
            return self.plan.baseline
        return self.choice.winner

    def details(self) -> RaceDetails:
        choice, others, cut_off = self.choice, [*self.others.values()], self.session.cut_off
        if (winner := self.winner) is not None and winner != choice.winner:
            choice = Choice(winner, _led_by(winner, choice.standing))
        details = summarise(self.race, choice, self.plan.budget, others, cut_off)
        details.result.validation = self.validation
        if not cut_off and self._advice:
            details.result.advice = self._advice
        return details

    @cached_property
    def _advice(self) -> Advice | None:
        winner, steps = self.choice.winner, self.choice.standing.steps
        if winner is None or self.plan.baseline in (None, winner):
            return None
        if self.validation:
            return advise_on_tested_winner(self.race, winner, self.validation)
        if self.final:
            return self.final.advice()
        return advise_on_own_runs(self.race, winner, steps or 0)


def _led_by(leader: int, standing: Standing) -> Standing:
    is_other = standing.survivors != leader
    chances = standing.chances
    if chances is not None:
        chances = np.append(chances[~is_other].sum(), chances[is_other])
    survivors = np.append(leader, standing.survivors[is_other])
    exits = {candidate: exit for candidate, exit in standing.exits.items() if candidate != leader}
    return replace(standing, survivors=survivors, chances=chances, tied=1, exits=exits)
