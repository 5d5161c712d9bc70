"""Fork for each run, although the import left threads or pools, until a run shows it needs them."""

import pickle
from math import inf

from tuner.runners.events import Events
from tuner.runners.fork_server import ForkedRun
from tuner.runners.launchers import CannotStart
from tuner.runners.messages import Order
from tuner.runners.monitor import FinishedRun
from tuner.runners.resident import ResidentSolver, exception_of

FIRST_PATIENCE_S = 3.0


class ForksOnTrial:
    """A run that fails as a fork may is made again in the resident process, which decides."""

    def __init__(self, resident: ResidentSolver, events: Events) -> None:
        self._resident, self._events = resident, events
        self._patience_s = FIRST_PATIENCE_S
        self._own_failures: set[object] = set()  # which the resident process has too

    def run(self, order: Order, may_repeat: bool) -> FinishedRun:
        resident = self._resident
        resident.replace_if_dead()
        if not resident.fork_server:
            return resident.run(order, may_repeat)
        try:
            forked = resident.fork_server.run(order, may_repeat, self._patience_s, self._events)
        except EOFError, OSError, pickle.UnpicklingError:
            resident.close()
            raise CannotStart("its supervisor was killed") from None
        if forked.is_server_spent:
            resident.close()
        if not isinstance(run := forked.end, FinishedRun):
            raise run
        if run.exceeded == "stuck" or (run.exceeded in ("time", "hang") and forked.watch.waited_s):
            return self._after_waiting(order, may_repeat, run, forked)
        if run.exit_code and not run.exceeded:
            return self._after_failure(order, may_repeat, run)
        return run

    def has_leftovers(self) -> bool:
        return self._resident.has_leftovers()

    def _after_failure(self, order: Order, may_repeat: bool, run: FinishedRun) -> FinishedRun:
        if (failure := (run.exit_code, exception_of(run))) in self._own_failures:
            return run
        again = self._resident.run(order, may_repeat)
        if again.exit_code and not again.exceeded:
            self._own_failures.add(failure)
        elif not again.exceeded:
            self._resident.stop_forking()
        return again

    def _after_waiting(
        self, order: Order, may_repeat: bool, run: FinishedRun, forked: ForkedRun
    ) -> FinishedRun:
        """A solver that waits as long in the resident process only sleeps, and gets more time."""
        if self._resident.shares_channels:  # the fork may have left a lock taken, or a reply due
            self._resident.close()
        if run.exceeded != "stuck" and self._patience_s == inf:
            return run
        again = self._resident.run(order, may_repeat)
        has_waited_too = again.wall_s - again.cpu_s > 0.75 * forked.watch.waited_s
        if forked.watch.is_deadlocked:
            if not again.exceeded or again.cpu_s > again.wall_s / 10:
                self._resident.stop_forking()
        elif has_waited_too:
            self._patience_s = inf if again.exceeded else 2 * max(self._patience_s, again.wall_s)
        elif not again.exceeded:
            self._resident.stop_forking()
        return again
