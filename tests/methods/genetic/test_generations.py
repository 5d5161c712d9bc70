from random import Random

import numpy as np
import pytest

from tuner.commands.evolve_plan import make_evolve_plan
from tuner.formula.algebra import signature
from tuner.journal.records import Records
from tuner.methods.genetic.generations import Generations
from tuner.methods.genetic.types import FormulaSearch
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.scenario.load import build_scenario
from tuner.scenario.node import python_node
from tuner.space.values import as_python

POINTS = [(1, 2), (2, 5), (3, 1), (4, 4), (0.5, 3)]


def distance(formula, target):
    return sum(abs(formula(x, y) - target(x, y)) for x, y in POINTS)


@pytest.fixture
def learn(tmp_path):
    """Even and odd steps are two subdomains. Gives the generations and the candidates' values."""

    def learn(cost, runs=2000, **keys):
        document = {
            "solver": {"python": "math:sqrt"},
            "parameters": {"f": {"formula": ["x", "y"]}},
            "baseline": {"f": "x"},
            "instances": ["any"],
            "budget": runs,
        }
        scenario = build_scenario(python_node(document | keys), tmp_path)
        plan = make_evolve_plan(scenario, Records())
        pool, noise = plan.candidates, Random(1)
        formulas = FormulaSearch(pool, plan.evolution, 0.95, lambda step: "ab"[step % 2], 2)
        search = Generations(Setup(pool, None, runs, baseline=plan.baseline, formulas=formulas))
        for steps, candidates in search.stages():
            if (runs := runs - len(steps) * len(candidates)) < 0:
                break
            for step in steps:
                costs = [cost(step, **as_python(pool.candidates[c])) for c in candidates]
                noisy = np.array([each * noise.uniform(1, 1.1) for each in costs])
                search.runs.add(RunTable.of(step, np.array(candidates), noisy))
        return search, [as_python(candidate) for candidate in pool.candidates]

    return learn


def test_it_finds_a_hidden_formula_raises_tau_and_races(learn):
    def cost(step, f):
        return 1 + distance(f, lambda x, y: x * y + x)

    search, tried = learn(cost)
    assert tried[search.kept()[0]]["f"](7, 11) == pytest.approx(84, rel=0.01)
    assert search.tau == 0.95
    assert len(tried) > 3 * 2000 / search.steps  # than if each had run on every step


def test_no_gain_in_one_subdomain_makes_up_for_a_loss_in_another(learn):
    def cost(step, f):
        return 1 + distance(f, lambda x, y: y) if step % 2 else 1 if f == "x" else 1.2

    search, _ = learn(cost)
    assert len(search.history) > 3
    assert search.tau == 0.6
    assert not any(generation.kept for generation in search.history)


def test_of_equally_good_formulas_the_shortest_leads(learn):
    search, tried = learn(lambda step, f: 1 if "y" in f else 2, evolve={"parsimony": 0.1})
    assert tried[search.kept()[0]]["f"] == "y"


def test_children_keep_to_the_settings_and_repeat_nothing(learn):
    search, tried = learn(lambda step, f: 1, evolve={"operators": "* max", "max_size": 5})
    trees = [candidate["f"].tree for candidate in tried]
    assert {part.symbol for t in trees for part in t.parts() if part.branches} == {"*", "max"}
    assert max(tree.size for tree in trees) == 5
    assert search.breeder.duplicates > 0
    shortest = {}
    for tree in trees:  # a function may only come again in a shorter form
        key = signature(tree, ("x", "y"))
        assert tree.size < shortest.get(key, np.inf)
        shortest[key] = tree.size


def test_other_parameters_evolve_too(learn):
    parameters = {
        "f": {"formula": ["x", "y"]},
        "mode": ["slow", "fast", "broken"],
        "k": {"values": [1, 2], "when": "mode == 'fast'"},
    }
    search, tried = learn(
        lambda step, f, mode, k=0: (3 - k) * (1 + distance(f, lambda x, y: y)),
        parameters=parameters,
        baseline={"f": "x", "mode": "slow"},
        forbidden="mode == 'broken'",
    )
    assert tried[search.kept()[0]] == {"f": "y", "mode": "fast", "k": 2}
    assert all(c["mode"] != "broken" and ("k" in c) == (c["mode"] == "fast") for c in tried)
