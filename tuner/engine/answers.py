"""Catch candidates whose answer (SAT or UNSAT, the optimum) contradicts the others'."""

import random
from collections import defaultdict
from collections.abc import Callable
from math import isclose
from typing import NamedTuple

from tuner.engine.dispatcher import Dispatcher
from tuner.scenario.values import typed

WITNESSES = 7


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
    """The majority is right. The baseline breaks a tie; without it, all sides are barred."""

    def __init__(
        self, dispatcher: Dispatcher, baseline: int | None, bar: Callable[[dict[int, str]], None]
    ) -> None:
        self._dispatcher, self._baseline, self._bar = dispatcher, baseline, bar
        self._votes: dict[str, dict[str, set[int]]] = defaultdict(dict)
        self._witnessed: set[str] = set()
        self.wrong: dict[tuple[int, str], WrongAnswer] = {}

    def review(self, position: int, candidates: list[int]) -> None:
        ledger = self._dispatcher.ledger
        step = ledger.steps[position]
        votes = self._votes[step.instance]
        for candidate in candidates:
            run = step.runs.get(ledger.pool.ids[candidate])
            if run and run.status == "ok" and (answer := run.detail("answer")) is not None:
                known = next((a for a in votes if a == answer or same_answer(a, answer)), answer)
                votes.setdefault(known, set()).add(candidate)
        if len(votes) < 2:
            return
        if step.instance in self._witnessed:
            self._judge(step.instance, votes)
            return
        # A bug often makes a solver fast, so the leaders may all share it: ask others too.
        self._witnessed.add(step.instance)
        everyone = range(len(ledger.pool))
        witnesses = random.Random(step.seed).sample(everyone, min(WITNESSES, len(everyone)))
        if self._baseline is not None and self._baseline not in witnesses:
            witnesses.append(self._baseline)
        self._dispatcher.errand(position, witnesses, lambda: self.review(position, witnesses))

    def _judge(self, instance: str, votes: dict[str, set[int]]) -> None:
        support = {a: (len(voters), self._baseline in voters) for a, voters in votes.items()}
        first, second, *_ = sorted(votes, key=lambda answer: support[answer], reverse=True)
        reasons = {}
        for answer, voters in votes.items():
            if answer != first or support[first] == support[second]:
                others = second if answer == first else first
                for voter in voters:
                    self.wrong[voter, instance] = WrongAnswer(voter, instance, answer, others)
                    reasons[voter] = f"answered {answer} on {instance}, but others {others}"
        self._bar(reasons)
