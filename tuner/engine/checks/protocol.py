"""What a check may ask of the race. It only reads runs, and never acts itself."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from tuner.methods.protocol import Exit


class Bar(NamedTuple):
    """These candidates cannot win."""

    exits: dict[int, Exit]


class RunRequest(NamedTuple):
    """Runs that go before all blocks. The check goes on once they are made or cannot be."""

    position: int
    candidates: list[int]


class Stop:
    """No more runs should be made."""


Findings = Iterator[Bar | RunRequest | Stop]


class Check(Protocol):
    def review(self, position: int, candidates: list[int]) -> Findings:
        """Called when these candidates have run on the step at this position."""
