"""What a racing method is given, and what it answers.

A method is pure: no files, clock, printing or global randomness. It sees candidates as row
numbers and instances as *steps*, the positions in the stream of (instance, seed) pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from tuner.methods.genetic.types import FormulaSearch

StopReason = Literal["budget", "instances", "one_survivor", "settled", "tie"]
ExitReason = (
    Literal["friedman", "wilcoxon", "t_test", "hoeffding", "sign_test", "worse_half", "unlikely"]
    | Literal["only_failed", "same_costs", "behind", "not_elite", "below_tau", "beaten"]
    | Literal["wrong_answer", "constraint", "mostly_fails", "not_verified", "as_worded"]
)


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

    @property
    def origin(self) -> Floats | None:
        """The defaults, if any are known: where a search starts, and counts changes from."""

    @property
    def optional(self) -> Bools:
        """Which parameters may be NaN while active. That is then their value in the origin."""

    def active(self, points: Floats) -> Bools:
        """Which parameters' conditions hold at each point."""

    def repair(self, points: Floats) -> Floats:
        """Move points to near legal ones, and blank their inactive parameters.

        A point that cannot be mended is left out, so fewer rows may come back.
        """

    def add(self, points: Floats) -> Ints:
        """Make candidates of repaired points. A known point keeps its number."""


class Instances(NamedTuple):
    """Which steps share an instance."""

    of_step: Callable[[int], int]
    shares: Floats  # of each instance in the mean

    def of_steps(self, steps: Ints) -> Ints:
        return np.array([*map(self.of_step, steps.tolist())], dtype=np.int64)


@dataclass(frozen=True)
class Setup:
    """Everything a method knows before its first run."""

    candidates: EncodedCandidates
    steps: int | None  # length of the stream; None when fresh seeds never run out
    runs: int | None  # the whole budget; None when it is only a time
    seed: int = 1
    baseline: int | None = None
    confidence: float = 0.95
    first_test: int = 5
    block_size: int = 1
    cost_range: float | None = None
    quantile: float | None = None  # judge by this quantile of the cost, not by the mean
    cap_limit_s: float | None = None  # the time limit, when cost is time and runs may be capped
    timeout_cost: float | None = None  # what a run that reaches the time limit costs
    formulas: FormulaSearch | None = None
    listed: tuple[int, ...] = ()  # candidates that the user named, each of which must be run
    joins_stored_steps: bool = True  # not if their runs are times, taken on another day
    steps_again: int = 0  # in place of those, the stream has this many more than `steps`
    instances: Instances | None = None  # without them, each step counts as an instance of its own
    excesses: Callable[[], list[RunTable]] = list  # over the bound of each constraint, so far

    @property
    def named(self) -> tuple[int, ...]:
        """The baseline and the listed candidates."""
        return self.listed if self.baseline is None else (self.baseline, *self.listed)


@dataclass(frozen=True)
class Block:
    """A request to run some candidates on one step. A step may come up in several blocks."""

    id: int
    step: int
    candidates: Ints
    caps_s: Floats | None = None  # stop each run after this long; at most the time limit


class Exit(Struct, frozen=True, omit_defaults=True):
    """Why a candidate is out. `report/words.py` has a sentence for each reason."""

    reason: ExitReason
    facts: tuple[str, ...] = ()  # to fill into that sentence
    step: int | None = None  # how many steps it had seen, if a test dropped it


@dataclass(frozen=True)
class Standing:
    """Who is still in the race, best first. `engine/winner.py` makes a winner of it."""

    survivors: Ints
    chances: Floats | None = None  # each survivor's chance of being best, if the method has one
    tied: int = 1  # how many of the first survivors the data cannot tell apart at all
    exits: dict[int, Exit] = field(default_factory=dict)
    steps: int | None = None  # if all survivors were compared on the same first steps: how many

    def reordered(self, places: Ints) -> Standing:
        """Only the survivors at these places, in this order."""
        chances = None if self.chances is None else self.chances[places]
        tied = max(int((places < self.tied).sum()), 1)
        return replace(self, survivors=self.survivors[places], chances=chances, tied=tied)


class Method(Protocol):
    """Several blocks may be pending. They are told in the order in which they were asked.

    On a large cluster, a method that does not resume by replay can rely on that order only among
    the blocks of one step.
    """

    stop_reason: StopReason | None = None  # why `ask` has nothing more

    def restore(self, runs: RunTable) -> None:
        """Take in stored runs before the first `ask`. Not called if it resumes by replay."""
        return

    def ask(self, runs_left: int) -> Block | None:
        """The next block; None if there is none until a pending block is told, or none at all.

        `runs_left` leaves out pending runs, and is an estimate when the budget is a time.
        """

    def wanted(self, block: Block) -> Ints:
        """The candidates of a pending block whose runs still matter."""

    def tell(self, block: Block, runs: RunTable) -> None:
        """Runs that were unwanted or past the budget are missing."""

    def exclude(self, candidates: Ints) -> None:
        """Bar candidates from running and winning, for a reason that costs do not show."""

    def standing(self) -> Standing:
        """A quick look at the race. Looking never changes it."""

    def final_standing(self, runs: RunTable) -> Standing:
        """A look that may be slow. `runs` also holds those that the method did not ask for."""
        return self.standing()


def no_candidates() -> Ints:
    return np.empty(0, dtype=np.int64)
