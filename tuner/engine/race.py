"""The one race loop. Live races, resumed ones, ask and tell, and the studies all go through it."""

from dataclasses import replace
from math import log2
from typing import Protocol

import numpy as np

from tuner.engine.winner import Choice, choose_winner
from tuner.methods.protocol import Block, Exit, Method, Standing
from tuner.runs import RunTable


class BlockExecutor(Protocol):
    """Whatever turns blocks into runs, within a budget."""

    def has_room(self) -> bool:
        """Whether another block should be asked for now."""

    def has_pending(self) -> bool: ...

    def runs_left(self) -> int:
        """In the budget, after the pending blocks."""

    def submit(self, block: Block) -> None: ...

    def collect(self) -> tuple[Block, RunTable] | None:
        """Work for a moment. Gives the oldest block once it is done."""

    def table(self) -> RunTable:
        """All runs so far."""


class Race:
    """Asks a method for blocks and tells it their runs, until `choose_winner` is content."""

    def __init__(self, method: Method, executor: BlockExecutor, baseline: int | None) -> None:
        self.method, self.baseline, self._executor = method, baseline, executor
        self.barred: dict[int, Exit] = {}
        self._choice: Choice | None = None

    def advance(self) -> bool:
        """One turn of the loop, which waits a moment at most. False when the race is over."""
        method, executor = self.method, self._executor
        while executor.has_room() and (block := method.ask(executor.runs_left())) is not None:
            self._submit(block)
        if not self._work():
            runs = executor.table()
            self._choice = self._choose(method.final_standing(runs), runs)
            self.bar(self._choice.to_bar)  # which, if there are any, takes the choice back
        return self._choice is None

    def finish(self) -> Choice:
        """Go on to the end, and name the winner."""
        while self._choice is None:
            self.advance()
        return self._choice

    def choice_so_far(self) -> Choice:
        """A quick look, which changes nothing."""
        return self._choose(self.method.standing(), self._executor.table())

    def bar(self, exits: dict[int, Exit]) -> None:
        """These cannot win. They may have knocked others out, so a finished race opens again."""
        if new := {c: exit for c, exit in exits.items() if c not in self.barred}:
            self.barred |= new
            self.method.exclude(np.array(sorted(new), dtype=np.int64))
            self._choice = None

    def _submit(self, block: Block) -> None:
        self._executor.submit(block)

    def _work(self) -> bool:
        """False if there is nothing to wait for."""
        has_work = self._executor.has_pending()
        if has_work and (done := self._executor.collect()):
            self.method.tell(*done)
        return has_work

    def _violations(self) -> dict[int, Exit]:
        return {}

    def _choose(self, standing: Standing, runs: RunTable) -> Choice:
        standing = replace(standing, exits=standing.exits | self.barred)
        return choose_winner(standing, runs, self.baseline, self._violations())


def lookahead_runs(workers: int, budget_runs: int | None) -> int:
    """How many runs to keep pending beyond the oldest block, so that no worker waits for it.

    The more workers, the longer the slowest of their runs, hence the more runs for each. A
    small budget gets fewer, since each is chosen without the results of the others.
    """
    if workers == 1:
        return 0
    per_worker, budget = min(3 + 2 * int(log2(workers)), 11), budget_runs or 10**9
    return min(per_worker * workers, max(3 * workers, budget // 30), max(workers, budget // 6))
