"""Stop early when nothing works, but not for one broken instance or a few bad candidates."""

import random

from tuner.engine.dispatcher import Dispatcher
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job

SUSPICIOUS_FAILURES = 12
PROBED_CANDIDATES = 3
PROBED_UNTRIED = 14  # in each of the first steps, since perhaps only a few candidates work
PROBED_STEPS = 3
PROBED_STEPS_AFTER_TIMEOUTS = 12  # hard instances are common, so timeouts prove less


class Watchdog:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self.has_success = any(
            run.cost is not None
            for step in dispatcher.ledger.steps.values()
            for run in step.runs.values()
        )
        self.first_failure: tuple[Job, RunOutcome] | None = None
        self._failures = self._timeouts = 0
        if not self.has_success:
            dispatcher.on_run.append(self._see)

    def _see(self, job: Job, result: RunOutcome) -> None:
        self.has_success |= result.cost is not None
        if self.has_success or result.status == "capped":
            return
        self.first_failure = self.first_failure or (job, result)
        self._failures += 1
        self._timeouts += result.status == "timeout"
        if self._failures == SUSPICIOUS_FAILURES:
            self._probe(1)

    def _probe(self, round_number: int) -> None:
        if self.has_success:
            return
        ledger = self._dispatcher.ledger
        if round_number > (PROBED_STEPS_AFTER_TIMEOUTS if self._timeouts else PROBED_STEPS):
            self._dispatcher.flights.interrupt()
            return
        everyone = random.Random(round_number).sample(range(len(ledger.pool)), len(ledger.pool))
        untried = [
            c for c in everyone if ledger.pool.ids[c] not in ledger.journal.records.candidates
        ]
        chosen = untried[: PROBED_UNTRIED if round_number <= PROBED_STEPS else 0]
        chosen += [c for c in everyone[:PROBED_CANDIDATES] if c not in chosen]
        position = round_number % (ledger.stream.length or round_number + 1)
        self._dispatcher.errand(position, chosen, lambda: self._probe(round_number + 1))
