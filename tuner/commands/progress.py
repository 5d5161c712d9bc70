"""Tell a display how the work goes, as often as it asks but without slowing the work."""

from collections.abc import Callable
from time import monotonic

from tuner.engine.evaluation import Evaluation
from tuner.engine.live import LiveRace
from tuner.results.types import Progress

LEADERS_SHOWN = 5
_WORK_PER_LOOK = 50  # so that looking takes at most 2% of the time, however large the race


class ProgressMeter:
    """Takes the pace from the work done since it was made."""

    def __init__(self, work: LiveRace | Evaluation) -> None:
        self._work, self._runs, self._budget = work, work.runs, work.dispatcher.budget
        self._at_start = self._budget.elapsed_s, self._share_done()

    def read(self) -> Progress:
        work, runs, budget, share = self._work, self._runs, self._budget, self._share_done()
        since_s, gained = budget.elapsed_s - self._at_start[0], share - self._at_start[1]
        steps = [step for step in runs.steps.values() if step.runs]
        method, survivors, leaders = None, len(runs.candidates), []
        if isinstance(work, LiveRace):
            method, standing = work.spec.name, work.choice_so_far().standing
            survivors, leaders = len(standing.survivors), runs.describe(standing, LEADERS_SHOWN)
        return Progress(
            phase=runs.phase.name,
            method=method,
            runs=budget.runs,
            run_limit=budget.limits.runs,
            share_done=share,
            elapsed_s=budget.elapsed_s,
            seconds_left=max(since_s, 0) * (1 - share) / gained if gained > 0 else None,
            candidates=len(runs.candidates),
            survivors=survivors,
            steps=len(steps),
            failures=sum(run.status == "failed" for s in steps for run in s.runs.values()),
            leaders=[entry for entry in leaders if entry.runs],
        )

    def _share_done(self) -> float:
        if isinstance(self._work, LiveRace):
            return self._budget.share_spent()
        planned = len(self._runs.candidates) * (self._runs.phase.steps or 1)
        return max(len(self._runs.table()) / planned, self._budget.share_spent())


def now_and_then(interval_s: float, look: Callable[[], None]) -> Callable[[], None]:
    """A function to call often, which calls `look` at the interval, or less if that is slow."""
    due = monotonic() + min(interval_s, 1.0)

    def tick() -> None:
        nonlocal due
        if (started := monotonic()) >= due:
            look()
            due = started + max(interval_s, _WORK_PER_LOOK * (monotonic() - started))

    return tick
