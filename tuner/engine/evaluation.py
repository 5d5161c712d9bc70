"""Run given candidates on given instances. No method chooses, and nobody is dropped."""

from collections.abc import Callable, Iterator

import numpy as np

from tuner.clock import race_clock
from tuner.engine.dispatcher import Dispatcher
from tuner.engine.phase import PhaseRuns
from tuner.methods.protocol import Block
from tuner.runners.protocol import Runner


class Evaluation:
    """Fills `runs`: every candidate on every step of its phase, as far as the budget goes.

    As in a race, stored runs are reused, new ones are journalled, and all workers are kept busy.
    Commands use it through `Session.evaluate`.
    """

    def __init__(
        self, runs: PhaseRuns, runner: Runner, clock: Callable[[], float] = race_clock
    ) -> None:
        assert runs.phase.steps is not None, "an evaluation needs a phase that ends"
        self.runs, self.dispatcher = runs, Dispatcher(runs, runner, clock)
        everyone = np.arange(len(runs.candidates))
        self._blocks: Iterator[Block] = (Block(n, n, everyone) for n in range(runs.phase.steps))

    def advance(self) -> bool:
        """Work for a moment. False when no more runs will come."""
        dispatcher = self.dispatcher
        while dispatcher.has_room() and (block := next(self._blocks, None)):
            dispatcher.submit(block)
        if not dispatcher.has_pending():
            return False
        if (done := dispatcher.collect()) is None:
            dispatcher.start_runs()
        elif len(done[1]) < len(self.runs.candidates):  # out of budget, or interrupted
            self._blocks = iter(())
        return True

    def collect_finished(self) -> None:
        """Store the runs that have ended, and start the next."""
        self.dispatcher.collect_finished()
        self.dispatcher.start_runs()
