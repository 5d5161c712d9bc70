"""`tune` on a budget of simulated solver time, which is given in time limits.

Ask and tell has no caps and charges real time, so this replaces the runner behind it.
"""

from collections.abc import Iterator
from math import inf
from unittest.mock import patch

from tuner.runners.manual import ManualRunner
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.space.values import as_python

from ..space import Solve, Target, Winner
from .tune import start_race, version, winner_of

__all__ = ["search", "version"]


def outcome_of(seconds: float, cap: float, limit: float) -> RunOutcome:
    if cap < min(seconds, limit):
        return RunOutcome("capped", None, cap, cap)
    if seconds >= limit:
        return RunOutcome("timeout", None, limit, limit)
    return RunOutcome("ok", seconds, seconds, seconds)


def search(target: Target, solve: Solve, budget: int, seed: int, capping: bool) -> Iterator[Winner]:
    limit = target.time_limit
    assert limit

    class SimulatedRunner(ManualRunner):
        def submit(self, ticket: int, job: Job) -> None:
            candidate = target.completed(as_python(job.candidate))
            seconds = solve(candidate, job.instance.argument, job.seed)
            self.claimed.add(ticket)
            self.answer(ticket, outcome_of(seconds, job.cap_s or inf, limit))

    with patch("tuner.api.ManualRunner", SimulatedRunner):
        race = start_race(
            target, budget={"solver_time": budget * limit}, seed=seed, capping=capping
        )
    while not race.is_over:
        race.ask()
    yield winner_of(race, target, budget)
