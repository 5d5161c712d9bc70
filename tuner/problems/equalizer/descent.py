"""Random symbols of ±1 pass through the channel, and then through a filter that adapts to them."""

import numpy as np

from tuner.problems.compiled import allocating_kernel
from tuner.problems.heuristic import Heuristic, apply

SEQUENCES = 4
SYMBOLS = 2000  # in a sequence
FILTER_TAPS = 11


@allocating_kernel
def accumulated_errors(channel: np.ndarray, error: Heuristic, step: float, seed: int) -> int:
    """Each sequence starts from new random weights, of unit power on average."""
    np.random.seed(seed)
    delays = FILTER_TAPS + len(channel) - 1
    total = 0
    for _ in range(SEQUENCES):
        is_plus = np.random.random(SYMBOLS + delays - 1) < 0.5
        received = np.zeros(SYMBOLS + FILTER_TAPS - 1)
        for lag in range(len(channel)):
            for i in range(len(received)):
                received[i] += channel[-1 - lag] * (2.0 * is_plus[i + lag] - 1)
        weights = np.random.standard_normal(FILTER_TAPS) / np.sqrt(FILTER_TAPS)
        total += _fewest_errors(is_plus, _decisions(received, weights, error, step))
    return total


@allocating_kernel
def _decisions(
    received: np.ndarray, weights: np.ndarray, error: Heuristic, step: float
) -> np.ndarray:
    is_plus = np.empty(SYMBOLS, np.bool_)
    for time in range(SYMBOLS):
        output = 0.0
        for tap in range(FILTER_TAPS):
            output += weights[tap] * received[time + tap]
        is_plus[time] = output >= 0
        change = step * apply(error, (output,))
        for tap in range(FILTER_TAPS):
            weights[tap] -= change * received[time + tap]
    return is_plus


@allocating_kernel
def _fewest_errors(sent: np.ndarray, decided: np.ndarray) -> int:
    """A blind receiver can know neither the delay nor the sign, so the best of them counts."""
    fewest = len(decided)
    for shift in range(len(sent) - len(decided) + 1):
        shifted, wrong = sent[shift:], 0
        for time in range(len(decided)):
            wrong += shifted[time] != decided[time]
        fewest = min(fewest, wrong, len(decided) - wrong)
    return fewest
