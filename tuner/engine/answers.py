"""Catch candidates whose answer (SAT or UNSAT, the optimum) contradicts the others'."""

import random
from collections import defaultdict
from collections.abc import Callable
from math import isclose
from typing import NamedTuple

from tuner.engine.dispatcher import Dispatcher
from tuner.space.values import typed

CONVINCING_LEAD = 6  # if a third of all candidates share a bug, it gets this lead 1.5% of the time
MOST_WITNESSES = 40


class WrongAnswer(NamedTuple):
    candidate: int
    instance: str
    answer: str
    others: str


def same_answer(a: str, b: str) -> bool:
    x, y = typed(a).number, typed(b).number
    if x is None or y is None:
        return a.lower() == b.lower()
    return isclose(x, y, rel_tol=1e-6, abs_tol=1e-9)


class AnswerCheck:
    """A dispute is decided by witnesses drawn at random, and a tie among them by the baseline.

    The racing candidates would be a biased jury: a bug often makes a solver fast, so all the
    leaders may share it.
    """

    def __init__(
        self, dispatcher: Dispatcher, baseline: int | None, bar: Callable[[dict[int, str]], None]
    ) -> None:
        self._dispatcher, self._baseline, self._bar = dispatcher, baseline, bar
        self._votes: dict[str, dict[str, set[int]]] = defaultdict(dict)
        self._in_hearing: set[str] = set()
        self._truth: dict[str, str | None] = {}  # None: undecided, so all sides are barred
        self.wrong: dict[tuple[int, str], WrongAnswer] = {}

    def auditor(self, position: int) -> int:
        """An outsider to run beside the leaders, who might otherwise all agree on an error."""
        size = len(self._dispatcher.ledger.pool)
        return random.Random(position).randrange(size) if self._baseline is None else self._baseline

    def review(self, position: int, candidates: list[int]) -> None:
        instance = self._count(position, candidates)
        if instance in self._truth:
            self._bar_the_wrong(instance)
        elif len(self._votes[instance]) > 1 and instance not in self._in_hearing:
            self._in_hearing.add(instance)
            liars = {candidate for candidate, _ in self.wrong}
            honest = [c for c in range(len(self._dispatcher.ledger.pool)) if c not in liars]
            jury = random.Random(instance).sample(honest, min(MOST_WITNESSES, len(honest)))
            first = [] if self._baseline is None else [self._baseline]
            self._hear(position, list(dict.fromkeys(first + jury)), 0)

    def _count(self, position: int, candidates: list[int]) -> str:
        ledger = self._dispatcher.ledger
        step = ledger.steps[position]
        votes = self._votes[step.instance]
        for candidate in candidates:
            run = step.runs.get(ledger.pool.ids[candidate])
            if run and run.status == "ok" and (answer := run.detail("answer")) is not None:
                known = next((a for a in votes if a == answer or same_answer(a, answer)), answer)
                votes.setdefault(known, set()).add(candidate)
        return step.instance

    def _hear(self, position: int, jury: list[int], heard: int) -> None:
        instance = self._count(position, jury[:heard])
        support = {
            answer: (len(voters.intersection(jury[:heard])), self._baseline in voters, len(voters))
            for answer, voters in self._votes[instance].items()
        }
        first, second, *_ = sorted(support, key=support.__getitem__, reverse=True)
        lacking = CONVINCING_LEAD - (support[first][0] - support[second][0])
        if lacking > 0 and heard < len(jury):
            more = jury[heard : heard + lacking]
            self._dispatcher.errand(
                position, more, lambda: self._hear(position, jury, heard + len(more))
            )
            return
        self._truth[instance] = None if support[first] == support[second] else first
        self._bar_the_wrong(instance)

    def _bar_the_wrong(self, instance: str) -> None:
        votes, truth, reasons = self._votes[instance], self._truth[instance], {}
        for answer, voters in votes.items():
            if answer != truth:
                others = truth or next(other for other in votes if other != answer)
                for voter in voters:
                    self.wrong[voter, instance] = WrongAnswer(voter, instance, answer, others)
                    reasons[voter] = f"answered {answer} on {instance}, but others {others}"
        self._bar(reasons)
