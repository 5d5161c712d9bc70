"""What a racing method is given, and what it answers.

A method is pure: no files, clock, printing or global randomness. It sees candidates as row
numbers and instances as *steps*, the positions in the stream of (instance, seed) pairs.
"""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from tuner.stats.arrays import Bools, Floats, Ints


class EncodedCandidates(Protocol):
    """The candidates, as points of the unit cube with one axis for each parameter.

    Value i of a parameter with L values lies at (i + 0.5) / L. NaN means inactive or not passed.
    """

    @property
    def points(self) -> Floats:
        """One row for each candidate so far."""

    @property
    def levels(self) -> Ints:
        """How many values each parameter has; 0 for a continuous one."""

    @property
    def ordered(self) -> Bools:
        """Which parameters are numbers, so that near values may behave alike."""

    @property
    def is_open(self) -> bool:
        """Whether the space is too large to list, so that the method must `add` candidates."""

    def repair(self, points: Floats) -> Floats:
        """Move points without NaN to legal values and blank their inactive parameters.

        Forbidden points are left out, so fewer rows may come back.
        """

    def add(self, points: Floats) -> Ints:
        """Make candidates of repaired points. A known point keeps its number."""


@dataclass(frozen=True)
class Setup:
    """Everything a method knows before its first run."""

    field: EncodedCandidates
    steps: int | None  # length of the stream; None when fresh seeds never run out
    runs: int | None  # the whole budget; None when it is only a time
    seed: int = 1
    workers: int = 1
    baseline: int | None = None
    confidence: float = 0.95
    first_test: int = 5
    block_size: int = 1
    cost_range: float | None = None
    quantile: float | None = None  # judge by this quantile of the cost, not by the mean
    cap_limit_s: float | None = None  # the time limit, when cost is time and runs may be capped
    timeout_cost: float | None = None  # what a run that reaches the time limit costs


@dataclass(frozen=True)
class Block:
    """A request to run some candidates on one step. A step may come up in several blocks."""

    id: int
    step: int
    candidates: Ints
    caps_s: Floats | None = None  # stop each run after this long; at most the time limit


@dataclass(frozen=True)
class Outcome:
    """The costs of a block. Runs that were unwanted or past the budget are missing from it."""

    candidates: Ints
    costs: Floats  # lower is better; +inf is a failure, see `stats.failures`
    capped: Bools  # these costs are only lower bounds


@dataclass(frozen=True)
class History:
    """Runs stored before this start, at most one for each (step, candidate)."""

    steps: Ints
    candidates: Ints
    costs: Floats
    capped: Bools


@dataclass(frozen=True)
class Standing:
    """Who is still in the race, best first."""

    survivors: Ints
    chances: Floats | None = None  # each survivor's chance of being best, if the method has one
    tied: int = 1  # how many of the first survivors the data cannot tell apart at all
    exits: dict[int, str] = field(default_factory=dict)  # why each other candidate left
    steps: int | None = None  # if all survivors were compared on the same first steps: how many


class Method(Protocol):
    """Several blocks may be pending. They are told in the order in which they were asked, but on
    a large cluster an adaptive method can rely on that only among the blocks of one step."""

    adaptive: bool
    """True if what is asked depends on what was told so far. Such a method is given its history
    on resume; any other is simply run again, and answered from the stored runs."""

    stop_reason: str | None
    """Why `ask` has nothing more: "budget", "instances", "one_survivor", "settled" or "tie"."""

    def restore(self, history: History) -> None:
        """Take in stored runs, before the first `ask`."""

    def ask(self, runs_left: int) -> Block | None:
        """The next block; None if there is none until a pending block is told, or none at all.

        `runs_left` leaves out pending runs, and is an estimate when the budget is a time.
        """

    def wanted(self, block: Block) -> Ints:
        """The candidates of a pending block whose runs still matter."""

    def tell(self, block: Block, outcome: Outcome) -> None: ...

    def exclude(self, candidates: Ints) -> None:
        """Bar candidates from running and winning, for a reason that costs do not show."""

    def standing(self, final: bool = False) -> Standing:
        """The state of the race. Looking never changes it; only a `final` look may be slow."""


def no_candidates() -> Ints:
    return np.empty(0, dtype=np.int64)
