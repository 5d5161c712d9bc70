"""A target and its parameters, in the one form that every driver translates for its tuner."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Candidate = dict[str, Any]  # active parameters only
Solve = Callable[[Candidate, str, int], float]  # candidate, instance, seed -> cost
MAX_SEED = 10**9
PENALTY = 10  # a run that reaches the time limit costs this many times the limit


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
    defaults: Candidate | None = None  # also of the parameters that the defaults leave inactive
    deterministic: bool = False
    time_limit: float | None = None  # in seconds, if the cost is time
    cost_ratio: Callable[[float], float] | None = None  # a score's cost over the defaults' cost

    @property
    def baseline(self) -> Candidate:
        """The defaults as a candidate."""
        return self.completed({})

    def completed(self, settings: Candidate) -> Candidate:
        """With the default of each active parameter that is left out."""
        if not self.defaults:
            return settings
        candidate: Candidate = {}
        for parameter in self.parameters:
            if parameter.is_active(candidate):
                name = parameter.name
                candidate[name] = settings.get(name, self.defaults[name])
        return candidate

    def changes(self, candidate: Candidate) -> int | None:
        """How many active parameters are off their defaults, beyond a tuner's rounding."""
        if not self.defaults:
            return None
        pairs = [(value, self.defaults[name]) for name, value in candidate.items()]
        return sum(
            not math.isclose(a, b, rel_tol=1e-6) if isinstance(a, float) else a != b
            for a, b in pairs
        )


@dataclass(frozen=True)
class Winner:
    """A tuner's choice after it has spent `budget`."""

    budget: int
    candidate: Candidate
    advice: str | None = None  # only `tune` gives any
