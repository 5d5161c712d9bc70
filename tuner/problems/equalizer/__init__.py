"""A blind equalizer, with a formula for the error that it descends on (Wah et al., figure 3)."""

import numpy as np

from tuner.problems.equalizer.descent import accumulated_errors
from tuner.problems.heuristic import load_heuristic
from tuner.problems.instance_file import read_instance_file
from tuner.problems.limits import MAX_TAPS
from tuner.problems.parameters import Parameter, read_parameters

PARAMETERS = {
    "error": Parameter("b ** 3 - b", "the cost's slope at the output b", variables=("b",)),
    "step": Parameter(0.015, "the step size of the descent"),
}


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> int:
    """How many symbols come out wrong, for a file that lists a channel's taps."""
    return _equalize(read_channel(instance), params, seed)


def read_channel(path: str) -> np.ndarray:
    """The taps, scaled to unit power, as a receiver's gain control would."""
    file = read_instance_file(path)
    taps = file.numbers(0, len(file.text), float)
    if len(taps) > MAX_TAPS or not taps.any():
        raise file.error(0, f"this is not a channel; list 1 to {MAX_TAPS} taps, not all zero")
    taps /= np.abs(taps).max()
    return taps / np.sqrt((taps * taps).sum())


def _equalize(channel: np.ndarray, params: dict, seed: int) -> int:
    values = read_parameters(params, PARAMETERS, is_anytime=False)
    error = load_heuristic(values["error"])
    return accumulated_errors(channel, error, values["step"], seed % 2**32)


# Load the kernels now, so that a process forked for each run does not have to.
_equalize(np.ones(2), {}, 1)
