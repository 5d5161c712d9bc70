"""What the genetic method is given besides the usual setup, and what it tells of its work."""

from collections.abc import Callable
from dataclasses import dataclass

from tuner.space.candidates import CandidateSet

ARITHMETIC = ("+", "-", "*", "/")  # which a solver in any language can read


@dataclass(frozen=True)
class Evolution:
    """A scenario's `evolve` section."""

    operators: tuple[str, ...] = ARITHMETIC
    population: int = 48  # the most children in a generation
    max_size: int = 21  # of a formula, in symbols
    parsimony: float = 0.01  # the share of its gain that a formula pays for each symbol


@dataclass(frozen=True)
class FormulaSearch:
    """Formulas are no points of a cube, so the method needs the candidates themselves."""

    candidates: CandidateSet
    evolution: Evolution
    tau: float  # the probability of win that a formula must pass in the end
    subdomain_of: Callable[[int], str]  # a step's
    subdomains: int


@dataclass(frozen=True)
class Generation:
    """The state of the search at the end of one. Its fields are keys of `result.json`."""

    candidates: int  # so far
    steps: int
    tau: float
    kept: int
    leader: str
    mean_gain: float
