"""Every method, and all that the rest of the program needs to know about it.

Methods are imported on first use, since scipy would slow down commands that race nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tuner.methods.protocol import Method, Setup
lazy from tuner.methods.classic import race, rules
lazy from tuner.methods.genetic.race import GeneticRace
lazy from tuner.methods.guided.race import GuidedRace


@dataclass(frozen=True)
class MethodSpec:
    """The defaults describe a classic race."""

    name: str
    create: Callable[[Setup], Method]
    summary: str = "a candidate leaves as soon as a test shows that it is worse"
    command: str = "race"  # the one that uses it
    searches_ranges: bool = False  # else a space that cannot be listed is sampled
    caps_runs: bool = False
    # The same costs give the same blocks, whenever they are asked for. Else it is given its runs.
    resumes_by_replay: bool = True
    # It compares only within a block, which is therefore of no use in part.
    needs_whole_blocks: bool = True
    # Steps that all candidates need before any can be compared; None for `first_test`.
    min_steps: int | None = None
    # The budget is split evenly before the start, at the highest effort, and gives a cost table.
    runs_all_alike: bool = False
    needs_cost_range: bool = False
    needs_budget_in_runs: bool = False
    tests_quantiles: bool = False


def _classic(rule: str) -> Callable[[Setup], Method]:
    def create(setup: Setup) -> Method:
        return race.ClassicRace(setup, getattr(rules, rule))

    return create


def _guided(setup: Setup) -> Method:
    return GuidedRace(setup)


def _genetic(setup: Setup) -> Method:
    return GeneticRace(setup)


GUIDED = MethodSpec(
    "guided",
    _guided,
    "a model learns from all runs, and picks a few promising candidates for each step",
    searches_ranges=True,
    caps_runs=True,
    resumes_by_replay=False,
    needs_whole_blocks=False,
    min_steps=0,
)
QUANTILE = MethodSpec("quantile-race", _classic("Quantile"), tests_quantiles=True)
BRUTE = MethodSpec(
    "brute",
    _classic("BruteForce"),
    "every candidate runs on every instance",
    command="brute",
    min_steps=1,
    runs_all_alike=True,
)
GENETIC = MethodSpec(
    "evolve",
    _genetic,
    "each generation breeds new formulas from the best so far, and these rerun earlier steps",
    command="evolve",
    min_steps=0,
)
SPECS = {
    spec.name: spec
    for spec in (
        GUIDED,
        MethodSpec("f-race", _classic("Friedman")),
        MethodSpec("t-race", _classic("PairedT")),
        MethodSpec("t-race-bonferroni", _classic("BonferroniT")),
        MethodSpec("t-race-holm", _classic("HolmT")),
        MethodSpec("hoeffding", _classic("Hoeffding"), needs_cost_range=True),
        MethodSpec(
            "halving",
            _classic("Halving"),
            "the worse half leaves at set times",
            min_steps=1,
            needs_budget_in_runs=True,
        ),
        QUANTILE,
        BRUTE,
        GENETIC,
    )
}
RACES = [name for name, spec in SPECS.items() if spec.command == "race"]  # what `method` may be
