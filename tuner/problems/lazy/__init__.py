"""Feature selection wrapped around a lazy learner (Birattari's thesis, 5.2.3 and annex B)."""

import numpy as np

from tuner.problems.lazy.friedman import DataSet, data_set
from tuner.problems.lazy.learner import predict
from tuner.problems.lazy.screen import gram_schmidt
from tuner.problems.parameters import Parameter, read_parameters

TEST_SHARE = 0.1  # of a sub-sample
MIN_SAMPLES = 10
SHORTLIST, SHORTLIST_DEGREE = 20, 3

SAMPLES = Parameter(2000, "how many examples are drawn, for training and testing together")
_SWITCH = Parameter("0", "whether the learner sees this input", ("0", "1"))


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> float:
    """The learner's error on a sub-sample of a data set, with the inputs x1, x2, ... set to 1."""
    data = data_set(instance)
    positions = {input_name(position): position for position in range(data.width)}
    for name in params.keys() - positions.keys() - {"samples"}:
        raise ValueError(f"there is no parameter {name!r}; use samples, or x1 to x{data.width}")
    known = dict.fromkeys(params, _SWITCH) | {"samples": SAMPLES}
    values = read_parameters(params, known, is_anytime=False)
    subset = [position for name, position in positions.items() if values.get(name) == "1"]
    return subsample_error(data.inputs(subset), data.outputs(), int(values["samples"]), seed)


def subsample_error(inputs: np.ndarray, outputs: np.ndarray, samples: int, seed: int) -> float:
    """The mean square error on a tenth of `samples` examples, having learned from the others.

    `inputs` has a row for each input. Which examples are drawn does not depend on it.
    """
    if not MIN_SAMPLES <= samples <= len(outputs):
        raise ValueError(f"samples is {samples}; use {MIN_SAMPLES} to {len(outputs)}")
    drawn = np.random.default_rng(seed % 2**32).choice(len(outputs), samples, replace=False)
    test, training = np.split(drawn, [round(TEST_SHARE * samples)])
    predicted = predict(inputs.take(training, 1), outputs[training], inputs.take(test, 1))
    return float(np.mean((predicted - outputs[test]) ** 2))


def shortlist(data: DataSet) -> list[int]:
    """The inputs that are worth a switch in a race, in the order of the data set."""
    inputs = data.inputs(range(data.width))
    return sorted(gram_schmidt(inputs, data.outputs(), SHORTLIST, SHORTLIST_DEGREE))


def input_name(position: int) -> str:
    return f"x{position + 1}"


# Load the kernels now, so that a process forked for each run does not have to.
solve({"x1": 1, "samples": MIN_SAMPLES}, "friedman-10-1", 1, None)
