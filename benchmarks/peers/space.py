"""A target and its parameters, in the one form that every driver translates for its tuner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Candidate = dict[str, Any]  # active parameters only
Solve = Callable[[Candidate, str, int], float]  # candidate, instance, seed -> cost
MAX_SEED = 10**9


@dataclass(frozen=True)
class Parameter:
    """Listed `values`, or else a range from `low` to `high`. A parent comes before its child."""

    name: str
    values: tuple[Any, ...] = ()
    ordered: bool = False
    low: float = 0.0
    high: float = 1.0
    integer: bool = False
    log: bool = False
    parent: str | None = None
    parent_values: tuple[Any, ...] = ()

    def is_active(self, candidate: Candidate) -> bool:
        return self.parent is None or candidate.get(self.parent) in self.parent_values


@dataclass(frozen=True)
class Target:
    parameters: list[Parameter]
    instances: list[str]
    solve: Solve
    score: Callable[[Candidate], float]  # quality on held-out instances; lower is better
    baseline: Candidate | None = None
    deterministic: bool = False
