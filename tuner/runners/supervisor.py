"""A small, long-lived process that runs one solver at a time.

It reads pickled RunSettings and then Orders from stdin, and answers on stdout. When stdin closes,
even because the tuner was killed, it kills whatever is running and exits.

It hands that work to a child where it can, and stays to clean up should the child be killed.
"""

import gc
import os
import pickle
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import count
from typing import Any, NoReturn

from tuner.runners.censor import censored
from tuner.runners.events import Events
from tuner.runners.launchers import CannotStart, FreshProcesses, Launcher
from tuner.runners.messages import Answer, Order, Repeat, RunOutcome, RunSettings
from tuner.runners.monitor import Spoiled
from tuner.runners.outcome import read_outcome
from tuner.runners.process_tree import ProcessTree, adopt_orphans
lazy from tuner.runners.fork_trial import ForksOnTrial
lazy from tuner.runners.resident import ResidentSolver

MOST_REPEATS = 3  # a batch system may pause a job more often than any run could end


class Supervisor:
    """Answers the settings with a problem or None, and an Order with an Answer."""

    def __init__(self) -> None:
        # Move the pipes aside, so that no solver and no import can read or write them.
        self.requests, self.replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self.null = os.open(os.devnull, os.O_RDWR)
        self._silence()
        self.settings: RunSettings = pickle.load(self.requests)

    def serve(self) -> None:
        adopt_orphans()
        try:
            os.chdir(self.settings.folder)
            os.environ.update(self.settings.env)
        except (OSError, ValueError) as error:
            self._reply(str(error))
            return
        if self.settings.python or self.settings.pickled_function:
            self._serve_function()
        elif child := os.fork():
            _clean_up_after(child, Events(self.requests.fileno()))
        else:
            self._take_over(None)

    def _serve_function(self) -> None:
        def hang_up_unless_resident() -> None:
            if os.getppid() != ours:
                self._hang_up()

        ours, events = os.getpid(), Events(self.requests.fileno())
        os.register_at_fork(after_in_child=hang_up_unless_resident)
        resident = ResidentSolver(self.settings, events, on_stay=self._hang_up)
        try:
            forks = resident.start(self._take_over)
        except (CannotStart, OSError) as error:
            self._reply(censored(str(error), self.settings))
            return
        with closing(resident):
            self._reply(None)
            if forks and resident.pid:
                _clean_up_after(resident.pid, events)
            else:
                self._answer_orders(ForksOnTrial(resident, events))

    def _take_over(self, solve: Callable[..., Any] | None) -> NoReturn:
        """Go on as the supervisor, in a child."""
        try:
            if solve:
                self._silence()
                gc.freeze()  # a collection in a forked child would copy every imported object
            adopt_orphans()
            launcher = FreshProcesses(self.settings, Events(self.requests.fileno()), solve)
            if not solve:
                self._reply(None)
            self._answer_orders(launcher)
        finally:
            os._exit(0)

    def _answer_orders(self, launcher: Launcher) -> None:
        while True:
            outcome = self._run(launcher, pickle.load(self.requests))
            self._reply(Answer(outcome, launcher.has_leftovers()))

    def _run(self, launcher: Launcher, order: Order) -> RunOutcome:
        repeats = count()
        while True:
            try:
                run = launcher.run(order, may_repeat=next(repeats) < MOST_REPEATS)
            except CannotStart as error:
                return RunOutcome("failed", reason=f"it could not be started ({error})", output="")
            except Spoiled as spoiled:
                if order.announces_repeats:
                    self._reply(Repeat(spoiled.lost_s))
                    pickle.load(self.requests)  # the tuner has heard
            else:
                return read_outcome(self.settings, order.request, run)

    def _reply(self, message: object) -> None:
        self.replies.write(pickle.dumps(message))
        self.replies.flush()

    def _silence(self) -> None:
        for standard in range(3):
            os.dup2(self.null, standard)

    def _hang_up(self) -> None:
        """A solver that kept the pipes would hide from the tuner that we are gone."""
        self.requests.close()
        self.replies.close()


def _clean_up_after(child: int, events: Events) -> None:
    """All that it leaves is ours, even daemons."""
    tree = ProcessTree(child)
    try:
        while tree.reap() and tree.exit_code is None:
            events.pass_on_next(child)
    finally:
        tree.kill()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, SystemExit):
        Supervisor().serve()
    os._exit(0)
