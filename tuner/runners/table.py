"""Answer jobs from a cost table."""

from math import inf

from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.scenario.model import Scenario


class TableRunner:
    """Applies the time limit and caps to the table's costs, if they are times."""

    slots = 1

    def __init__(self, scenario: Scenario) -> None:
        table = scenario.solver.table
        assert table
        self._costs = table.costs
        self._rows = {name: row for row, name in enumerate(table.instances)}
        self._columns = {id: column for column, id in enumerate(table.ids)}
        self._cost_is_time = scenario.solver.cost_is_time
        self._limit_s = scenario.limits.time_s or inf
        self._done: list[tuple[int, RunOutcome]] = []

    def submit(self, ticket: int, job: Job) -> None:
        cost = self._costs.item(self._rows[job.instance.name], self._columns[job.candidate_id])
        self._done.append((ticket, self._outcome(cost, job.cap_s or inf)))

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        done, self._done = self._done, []
        return done

    def abandon(self) -> None:
        self._done = []

    close = abandon

    def _outcome(self, cost: float, cap_s: float) -> RunOutcome:
        if cost == inf:
            return RunOutcome("failed", reason="the table records a failure")
        if not self._cost_is_time:
            return RunOutcome("ok", cost)
        if cap_s < min(cost, self._limit_s):
            return RunOutcome("capped", None, cap_s, cap_s)
        if cost >= self._limit_s:
            return RunOutcome("timeout", None, self._limit_s, self._limit_s)
        return RunOutcome("ok", cost, cost, cost)
