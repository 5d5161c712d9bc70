"""How often each way of selecting features finds exactly the 10 relevant inputs.

Trial n uses the data set friedman-WIDTH-n. Only `main` looks at which inputs are relevant.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import yaml

import tuner
from tuner.problems import lazy
from tuner.problems.lazy.friedman import EXAMPLES, RELEVANT, DataSet

SCENARIO = yaml.safe_load(
    (Path(__file__).parents[1] / "scenarios/feature-selection.yaml").read_text()
)
START_SIZE = 5
MOST_PASSES = 5
EFFORT = {"samples": [250, 500, 1000, 2000]}  # of the races between neighbours

Subset = set[int]


class Trial:
    """One data set, and a count of the learner's runs on it."""

    def __init__(self, data: DataSet) -> None:
        self.data, self.runs = data, 0
        self.inputs, self.outputs = data.inputs(range(data.width)), data.outputs()

    def error(self, subset: Iterable[int], samples: int, seed: int) -> float:
        self.runs += 1
        return lazy.subsample_error(self.inputs[sorted(subset)], self.outputs, samples, seed)

    def race(self, parameters: dict, subset_of: Callable[[dict], Subset], **keys: Any) -> Subset:
        with tuner.Race(parameters, [self.data.name], **keys) as race:
            while run := race.ask():
                subset = subset_of(run.parameters)
                race.tell(run, self.error(subset, run.parameters["samples"], run.seed))
            return subset_of(race.result().winner.parameters)


def scenario(trial: Trial) -> Subset:
    """The shipped scenario's steps: screen, then one guided race over the shortlist's switches."""
    positions = {lazy.input_name(position): position for position in lazy.shortlist(trial.data)}
    return trial.race(
        {name: [0, 1] for name in positions},
        lambda values: {position for name, position in positions.items() if values[name]},
        effort=SCENARIO["effort"],
        budget=SCENARIO["budget"],
    )


def screen(trial: Trial, degree: int) -> Subset:
    """The top of the ranking alone. Unlike the other ways, it is told how many to keep."""
    return set(lazy.gram_schmidt(trial.inputs, trial.outputs, RELEVANT, degree))


def neighbours(trial: Trial) -> Subset:
    """From a random subset, add and remove one input at a time, each chosen by a race."""
    everything = set(range(trial.data.width))
    rng = np.random.default_rng(trial.data.number)
    subset = set(rng.choice(len(everything), START_SIZE, replace=False).tolist())
    for _ in range(MOST_PASSES):
        before = subset
        while (larger := _improved(trial, subset, everything - subset)) != subset:
            subset = larger
        while (smaller := _improved(trial, subset, subset)) != subset:
            subset = smaller
        if subset == before:
            break
    return subset


def _improved(trial: Trial, subset: Subset, flips: Subset) -> Subset:
    """Race the subsets that differ in one of `flips`, and then their winner against `subset`."""
    if not flips:
        return subset
    race = partial(trial.race, subset_of=partial(_flipped, subset), method="halving", effort=EFFORT)
    [flip] = subset ^ race({"flip": sorted(flips)}, budget="3x", seed=trial.runs + 1)
    return race({"flip": ["none", flip]}, budget="5x", seed=trial.runs + 1)


def _flipped(subset: Subset, values: dict) -> Subset:
    return subset if values["flip"] == "none" else subset ^ {values["flip"]}


def forward(trial: Trial, splits: int) -> Subset:
    """Add the best input while the error falls, on fixed splits of the whole data set."""

    def error(subset: Subset) -> float:
        return sum(trial.error(subset, EXAMPLES, seed) for seed in range(splits))

    subset: Subset = set()
    least = error(subset)
    while others := set(range(trial.data.width)) - subset:
        lowest, best = min((error(subset | {other}), other) for other in others)
        if lowest >= least:
            break
        subset, least = subset | {best}, lowest
    return subset


WAYS: dict[str, Callable[[Trial], Subset]] = {
    "scenario": scenario,
    "neighbours": neighbours,
    "forward": partial(forward, splits=1),
    "forward-3": partial(forward, splits=3),
    "screen-cubic": partial(screen, degree=lazy.SHORTLIST_DEGREE),
    "screen-linear": partial(screen, degree=1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=WAYS)
    parser.add_argument("--widths", type=int, nargs="+", default=[110, 210])
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--first", type=int, default=101, help="the first data set's number")
    given = parser.parse_args()
    for width in given.widths:
        rows = []
        for number in range(given.first, given.first + given.trials):
            trial, started_s = Trial(DataSet(width, number)), process_time()
            found, relevant = WAYS[given.way](trial), set(trial.data.relevant())
            mistakes = len(relevant - found), len(found - relevant)
            rows.append((found == relevant, *mistakes, trial.runs, process_time() - started_s))
        exact, missed, extra, runs, cpu_s = np.mean(rows, axis=0)
        print(
            f"{given.way}, {width} inputs: exact in {exact * len(rows):.0f} of {len(rows)}; "
            f"mean {missed:.2f} missed, {extra:.2f} extra, {runs:,.0f} runs, {cpu_s:.1f} CPU s",
            flush=True,
        )


if __name__ == "__main__":
    main()
