"""The one loop. Live races, resumed ones, ask/tell and the studies all go through it."""

from math import log2
from typing import Protocol

from tuner.methods.protocol import Block, Method, Outcome


class BlockExecutor(Protocol):
    """Whatever turns blocks into costs, within a budget."""

    def has_room(self) -> bool:
        """Whether another block should be asked for now."""

    def has_pending(self) -> bool: ...

    def runs_left(self) -> int: ...

    def submit(self, block: Block) -> None: ...

    def collect(self) -> tuple[Block, Outcome] | None:
        """Work for a moment. Gives the oldest block once it is done."""

    def review(self, block: Block) -> None:
        """Called when the method has been told about the block."""


def advance(method: Method, bench: BlockExecutor) -> bool:
    """One turn of the loop. False when the race is over."""
    while bench.has_room() and (block := method.ask(bench.runs_left())) is not None:
        bench.submit(block)
    if not bench.has_pending():
        return False
    if done := bench.collect():
        method.tell(*done)
        bench.review(done[0])
    return True


def race(method: Method, bench: BlockExecutor) -> None:
    while advance(method, bench):
        pass


def lookahead_runs(workers: int, budget_runs: int | None) -> int:
    """How many runs to keep pending beyond the oldest block, so that no worker waits for it.

    The more workers, the longer the slowest of their runs, hence the more runs for each. A
    small budget gets fewer, or it would be spent before the first result is in.
    """
    if workers == 1:
        return 0
    per_worker = min(3 + 2 * int(log2(workers)), 11)
    return min(per_worker * workers, max(workers, (budget_runs or 10**9) // 6))
