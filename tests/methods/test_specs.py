"""The contract of a method, for every one that is listed."""

import random

import numpy as np
import pytest
from fakes import FakeRunner, fake_race

from tuner.methods.protocol import Exit
from tuner.methods.specs import SPECS

pytestmark = pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
NAMES = ["x", "y", "x + y", "x * y", "x / y"]  # formulas for one method, words for the others


def race_of(spec, solve, slots=1, journal=None):
    keys = {"parameters": {"f": NAMES}, "baseline": {"f": "x"}, "workers": slots, "budget": 200}
    keys |= {"method": spec.name if spec.command == "race" else None}
    if spec.command == "evolve":
        keys |= {"parameters": {"f": {"formula": ["x", "y"]}}}
        keys |= {"candidates": [{"f": name} for name in NAMES]}
    keys |= {"cost_range": 4} if spec.needs_cost_range else {}
    keys |= {"statistic": "median"} if spec.tests_quantiles else {}
    race = fake_race(FakeRunner(solve, slots), journal, spec.runs_all_alike, **keys)
    assert race.spec is spec
    return race


def graded(job, f):
    """The third is best and the second next; the baseline and any other are far behind."""
    return {"x + y": 1, "y": 2}.get(f, 4) + random.Random(f"{f} {job.seed}").uniform(0, 0.3)


@pytest.mark.parametrize("slots", [1, 8])
def test_it_finds_a_clear_winner_within_the_budget(spec, slots):
    race = race_of(spec, graded, slots)
    choice = race.finish()
    assert choice.winner == 2
    assert len(race.runs.records()) <= 200
    assert race.method.stop_reason is not None
    assert not set(choice.standing.survivors.tolist()) & choice.standing.exits.keys()


def test_equal_costs_leave_the_baseline(spec):
    assert race_of(spec, lambda job, f: 3.0).finish().winner == 0


def test_a_candidate_that_always_fails_loses(spec):
    race = race_of(spec, lambda job, f: None if f == "x + y" else graded(job, f))
    assert race.finish().winner == 1


def test_a_barred_candidate_cannot_win(spec):
    race = race_of(spec, graded)
    race.bar({2: Exit("mostly_fails")})
    assert race.finish().winner == 1


def test_a_finished_race_resumes_without_a_run(spec):
    first = race_of(spec, graded)
    survivors, runs = first.finish().standing.survivors, len(first.runs.records())
    again = race_of(spec, graded, journal=first.runs.journal)
    assert np.array_equal(again.finish().standing.survivors, survivors)
    assert len(again.runs.records()) == runs


def test_it_uses_no_global_randomness(spec):
    tables = []
    for seed in (1, 2):
        random.seed(seed)
        np.random.seed(seed)
        race = race_of(spec, graded)
        race.finish()
        tables.append(race.runs.table())
    assert tables[0] == tables[1]
