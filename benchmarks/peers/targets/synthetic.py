"""Noisy functions of mixed parameters, of which few matter, with a known best candidate."""

import math
import random
from functools import cache

from ..space import Candidate, Parameter, Target

TUNING_INSTANCES, TEST_INSTANCES = 100, 200
NOISE = 0.15  # standard deviation of a run's log cost
INSTANCE_SPREAD = 0.5  # the same for an instance's scale, and for its weight on each term
KINDS = ("a", "b", "c", "d")
KIND_LOSS = {"a": 0.15, "b": 0.0, "c": 0.08, "d": 0.3}
CORE = [
    Parameter("rate"),
    Parameter("size", low=1, high=1000, integer=True, log=True),
    Parameter("kind", KINDS),
    Parameter("depth", low=0.001, high=1.0, log=True, parent="kind", parent_values=("b",)),
]
CORE_BASELINE = {"rate": 0.5, "size": 32, "kind": "a"}
# Beyond the core, only these matter: name -> (weight, best value).
MINOR = {"x7": (0.4, 0.15), "x16": (0.3, 0.9), "x28": (0.3, 0.25), "x43": (0.2, 0.8)}


def extra_parameter(position: int) -> tuple[Parameter, object]:
    """A real, an integer or a categorical parameter in turn, with its baseline value."""
    name = f"x{position}"
    return [
        (Parameter(name, KINDS[:3]), "a"),
        (Parameter(name), 0.5),
        (Parameter(name, low=1, high=100, integer=True), 50),
    ][position % 3]


def loss_terms(candidate: Candidate) -> list[float]:
    """Every term is zero for the best candidate, so it is the best on every instance."""
    rate = candidate["rate"] - 0.8
    size = math.log10(candidate["size"]) / 3 - 1 / 3
    terms = [0.5 * abs(rate), 1.0 * size**2, 0.8 * (rate - size) ** 2, KIND_LOSS[candidate["kind"]]]
    # The best kind only pays once its own parameter is right.
    terms.append(0.1 * (math.log10(candidate.get("depth", 0.005) / 0.005)) ** 2)
    return terms + [
        weight * (candidate[name] - best) ** 2
        for name, (weight, best) in MINOR.items()
        if name in candidate
    ]


@cache
def instance_effect(instance: str, effect: str) -> float:
    return random.Random(f"{instance} {effect}").lognormvariate(0, INSTANCE_SPREAD)


def excess_cost(candidate: Candidate, instance: str) -> float:
    """What the candidate costs beyond the best one, without noise."""
    terms = enumerate(loss_terms(candidate))
    loss = sum(term * instance_effect(instance, f"term {index}") for index, term in terms)
    return instance_effect(instance, "scale") * loss


def solve(candidate: Candidate, instance: str, seed: int) -> float:
    # The noise differs between candidates, as with a solver whose search is chaotic.
    chance = random.Random(f"{sorted(candidate.items())} {instance} {seed}")
    typical_cost = instance_effect(instance, "scale") + excess_cost(candidate, instance)
    return typical_cost * chance.lognormvariate(0, NOISE)


def build(parameter_count: int) -> Target:
    extras = [extra_parameter(position) for position in range(len(CORE), parameter_count)]
    baseline = CORE_BASELINE | {parameter.name: value for parameter, value in extras}

    def held_out_excess(candidate: Candidate) -> float:
        return sum(excess_cost(candidate, f"test-{index}") for index in range(TEST_INSTANCES))

    return Target(
        parameters=CORE + [parameter for parameter, _ in extras],
        instances=[f"tuning-{index}" for index in range(TUNING_INSTANCES)],
        solve=solve,
        score=lambda winner: 100 * held_out_excess(winner) / held_out_excess(baseline),
        baseline=baseline,
    )
