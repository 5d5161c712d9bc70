"""Run solvers on this machine, with one supervisor for each worker."""

import selectors

from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.runners.requests import RequestBuilder
from tuner.runners.slot import Slot, close_all, start_slots
from tuner.scenario.model import Scenario


class LocalRunner:
    """Supervisors start with the first job, so a race that is all stored starts none."""

    def __init__(self, scenario: Scenario) -> None:
        self.slots = scenario.workers
        self._solver_node = scenario.node("solver")
        self._builder = RequestBuilder(scenario)
        self._idle: list[Slot] = []
        self._busy = selectors.PollSelector()

    def submit(self, ticket: int, job: Job) -> None:
        if not self._idle:
            settings = self._builder.settings()
            with self._solver_node.blamed():
                self._idle = start_slots(settings, self.slots - len(self._busy.get_map()))
        slot = self._idle.pop()
        self._busy.register(slot, selectors.EVENT_READ, (slot, ticket))
        slot.send(self._builder.request(job))

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        outcomes = []
        for key, _ in self._busy.select(timeout_s):
            slot, ticket = key.data
            self._busy.unregister(slot)
            outcomes.append((ticket, slot.receive()))
            if slot.is_open:
                self._idle.append(slot)
        return outcomes

    def abandon(self) -> None:
        close_all([self._busy.unregister(fd).data[0] for fd in list(self._busy.get_map())])

    def close(self) -> None:
        self.abandon()
        close_all(self._idle)
        self._idle = []
