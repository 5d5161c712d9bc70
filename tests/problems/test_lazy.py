"""The lazy learner against direct least squares, and feature selection around it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tuner.problems.lazy import input_name, shortlist, solve, subsample_error
from tuner.problems.lazy.friedman import DataSet, data_set
from tuner.problems.lazy.learner import PRIOR_VARIANCE, local_models, nearest, predict
from tuner.problems.lazy.screen import gram_schmidt

SCENARIOS = Path(__file__).parents[2] / "scenarios"
seeds = st.integers(0, 10**9)


def examples(seed, width, count):
    rng = np.random.default_rng(seed)
    inputs = rng.random((width, count))
    return inputs, np.sin(3 * inputs).sum(axis=0) + rng.normal(0, 0.2, count)


def fit(rows, outputs):
    """Least squares, with the faint ridge that the recursion's start implies."""
    ridge = np.eye(rows.shape[1]) / PRIOR_VARIANCE
    return np.linalg.solve(rows.T @ rows + ridge, rows.T @ outputs)


def left_out_error(rows, outputs):
    fits = [fit(np.delete(rows, i, 0), np.delete(outputs, i)) for i in range(len(rows))]
    return np.mean((outputs - (rows * fits).sum(axis=1)) ** 2)


def switches(positions):
    return {input_name(position): 1 for position in positions}


@given(seeds, st.integers(0, 6))
def test_the_recursion_equals_least_squares_and_explicit_leave_one_out(seed, width):
    sizes = range(2 * width + 3, 2 * width + 9)
    inputs, outputs = examples(seed, width, sizes[-1])
    design = np.vstack([np.ones(sizes[-1]), inputs])
    intercepts, errors = local_models(design, outputs, sizes[0])
    subsets = [(design.T[:k], outputs[:k]) for k in sizes]
    assert intercepts == pytest.approx([fit(*each)[0] for each in subsets], abs=1e-6)
    assert errors == pytest.approx([left_out_error(*each) for each in subsets], rel=1e-5)


@given(seeds, st.integers(1, 40))
def test_neighbours_come_closest_first_and_ties_in_order(seed, count):
    inputs = np.random.default_rng(seed).integers(0, 4, (3, 40)).astype(float)
    expected = np.argsort(((inputs - 1) ** 2).sum(axis=0), kind="stable")[:count]
    assert nearest(inputs, np.ones(3), count).tolist() == expected.tolist()


@pytest.mark.parametrize("width", [1, 3])
def test_each_query_gets_the_model_with_the_least_left_out_error(width):
    inputs, outputs = examples(1, width, 60)
    queries = examples(2, width, 8)[0]
    expected, sizes = [], set()
    for query in queries.T:
        order = np.argsort(((inputs.T - query) ** 2).sum(axis=1))
        rows, near = np.column_stack([np.ones(60), inputs.T - query])[order], outputs[order]
        allowed = range(3 * (width + 1), 5 * (width + 1) + 1)
        best = np.argmin([left_out_error(rows[:k], near[:k]) for k in allowed]) + allowed[0]
        expected.append(fit(rows[:best], near[:best])[0])
        sizes.add(best)
    assert len(sizes) > 1
    assert predict(inputs, outputs, queries) == pytest.approx(expected, abs=1e-6)


def test_constant_and_repeated_inputs_still_give_a_plane():
    x = np.linspace(0, 1, 50)
    inputs = np.array([x, x, np.ones(50)])
    assert predict(inputs, 2 * x + 1, inputs) == pytest.approx(2 * x + 1, abs=1e-3)


def test_the_test_examples_are_not_learned_from():
    rng = np.random.default_rng(1)
    assert subsample_error(rng.random((2, 2000)), rng.normal(size=2000), 2000, 1) > 1


def test_the_data_follow_the_formula_of_the_thesis():
    data = data_set("friedman-210-3")
    x = data.inputs(range(210))[data.relevant()]
    noise = data.outputs() - sum(
        10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
        for a, b, c, d, e in (x[:5], x[5:])
    )
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.06)
    assert set(data.relevant()) != set(DataSet(210, 4).relevant())


def test_the_relevant_inputs_beat_one_more_and_one_fewer():
    relevant = DataSet(11, 1).relevant()
    best, *others = (
        sum(solve(switches(subset), "friedman-11-1", seed, None) for seed in range(3))
        for subset in [relevant, range(11), *(set(relevant) - {one} for one in relevant)]
    )
    assert best < min(others)


def test_the_screen_sees_a_bend_and_passes_over_a_copy():
    inputs = examples(1, 30, 500)[0]
    inputs[8] = inputs[7]
    outputs = 3 * inputs[7] + 4 * (inputs[20] - 0.5) ** 2
    assert gram_schmidt(inputs, outputs, 2, degree=3) in ([7, 20], [8, 20])


@pytest.mark.parametrize(
    ("params", "instance", "message"),
    [
        ({"x111": 1}, "friedman-110-1", "x1 to x110"),
        ({"x1": 2}, "friedman-110-1", "use one of 0, 1"),
        ({"samples": 2001}, "friedman-110-1", "use 10 to 2000"),
        ({}, "friedman-9-1", "10 to 1000 inputs"),
        ({}, "housing.csv", "no data set"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(params, instance, message):
    with pytest.raises(ValueError, match=message):
        solve(params, instance, 1, None)


@pytest.mark.parametrize("name", ["feature-selection.yaml", "feature-selection-210.yaml"])
def test_a_scenario_races_the_shortlist_of_its_own_data(name):
    scenario = yaml.safe_load((SCENARIOS / name).read_text())
    [instance] = scenario["instances"]
    assert list(scenario["parameters"]) == list(switches(shortlist(data_set(instance))))


def test_the_scenario_gives_the_learners_costs(project):
    scenario = SCENARIOS / "feature-selection.yaml"
    project.write("scenario.yaml", scenario.read_text())
    winner = project.race("--budget", 40, "--workers", 1)["winner"]
    run = next(run for run in project.runs() if run["candidate"] == winner["id"])
    params = winner["parameters"] | {"samples": run["effort"]}
    assert float(run["cost"]) == solve(params, "friedman-110-1", int(run["seed"]), None)


def test_run_alone_it_prints_the_cost():
    command = [sys.executable, "-m", "tuner.problems.lazy", "friedman-20-1", "x2", "x5", "--seed=4"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(printed) == solve({"x2": 1, "x5": 1}, "friedman-20-1", 4, None)
