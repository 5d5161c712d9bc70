"""Catch candidates whose answer (SAT or UNSAT, the optimum) contradicts the others'."""

import random
from collections import defaultdict
from math import isclose

from tuner.engine.checks.protocol import Bar, Findings, RunRequest
from tuner.engine.phase import PhaseRuns
from tuner.methods.protocol import Exit
from tuner.results.types import WrongAnswer
from tuner.space.values import typed

CONVINCING_LEAD = 6  # if a third of all candidates share a bug, it gets this lead 1.5% of the time
MOST_VOTERS = 40


def same_answer(a: str, b: str) -> bool:
    """Words in any letter case, and numbers to one part in a million."""
    x, y = typed(a).number, typed(b).number
    if x is None or y is None:
        return a.lower() == b.lower()
    return isclose(x, y, rel_tol=1e-6, abs_tol=1e-9)


class AnswerCheck:
    """A dispute is decided by voters drawn at random, and a tie among them by the baseline.

    The racing candidates would be biased voters: a bug often makes a solver fast, so all the
    leaders may share it.
    """

    def __init__(self, runs: PhaseRuns, baseline: int | None) -> None:
        self._runs, self._baseline = runs, baseline
        self._votes: dict[str, dict[str, set[int]]] = defaultdict(dict)
        self._disputed: set[str] = set()
        self._truth: dict[str, str | None] = {}  # None: undecided, so all sides are barred
        self.wrong: dict[tuple[int, str], WrongAnswer] = {}

    def outsider(self, position: int) -> int:
        """A candidate to run beside the leaders, who might otherwise all agree on an error."""
        size = len(self._runs.candidates)
        return random.Random(position).randrange(size) if self._baseline is None else self._baseline

    def review(self, position: int, candidates: list[int]) -> Findings:
        instance = self._runs.steps[position].instance
        self._count(position, candidates)
        if len(self._votes[instance]) > 1 and instance not in self._disputed:
            self._disputed.add(instance)
            yield from self._resolve_dispute(position, instance)
        if instance in self._truth:
            yield self._bar_the_wrong(instance)

    def _count(self, position: int, candidates: list[int]) -> None:
        step = self._runs.steps[position]
        votes = self._votes[step.instance]
        for candidate in candidates:
            run = step.runs.get(self._runs.candidates.ids[candidate])
            if run and run.status == "ok" and (answer := run.detail("answer")) is not None:
                known = next((a for a in votes if a == answer or same_answer(a, answer)), answer)
                votes.setdefault(known, set()).add(candidate)

    def _resolve_dispute(self, position: int, instance: str) -> Findings:
        """Ask more voters until one answer has a convincing lead, or all were asked."""
        caught = {candidate for candidate, _ in self.wrong}
        honest = [c for c in range(len(self._runs.candidates)) if c not in caught]
        drawn = random.Random(instance).sample(honest, min(MOST_VOTERS, len(honest)))
        voters = list(dict.fromkeys(drawn if self._baseline is None else [self._baseline, *drawn]))
        asked = 0
        while True:
            self._count(position, voters[:asked])
            support = {
                answer: (len(side.intersection(voters[:asked])), self._baseline in side, len(side))
                for answer, side in self._votes[instance].items()
            }
            first, second, *_ = sorted(support, key=support.__getitem__, reverse=True)
            lacking = CONVINCING_LEAD - (support[first][0] - support[second][0])
            if lacking <= 0 or asked >= len(voters):
                break
            yield RunRequest(position, voters[asked : asked + lacking])
            asked += lacking
        self._truth[instance] = None if support[first] == support[second] else first

    def _bar_the_wrong(self, instance: str) -> Bar:
        votes, truth, exits = self._votes[instance], self._truth[instance], {}
        for answer, voters in votes.items():
            if answer != truth:
                others = truth or next(other for other in votes if other != answer)
                for voter in voters:
                    id = self._runs.candidates.ids[voter]
                    self.wrong[voter, instance] = WrongAnswer(id, instance, answer, others)
                    exits[voter] = Exit("wrong_answer", (answer, instance, others))
        return Bar(exits)
