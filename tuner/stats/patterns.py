"""Find the few conditions that set failing candidates apart."""

from math import log

import numpy as np
from scipy.special import xlogy

from tuner.stats.arrays import Bools, Floats

MOST_CONDITIONS = 3
MOST_PATTERNS = 3


def failure_patterns(conditions: Bools, failures: Floats, runs: Floats) -> list[list[int]]:
    """Lists of rows of `conditions` (one column for each candidate) that together mean failure.

    Conditions are added greedily while they raise the likelihood by more than the best of so many
    would by chance.
    """
    patterns: list[list[int]] = []
    needed = log(max(len(conditions), 1)) + 2
    while len(conditions) and len(patterns) < MOST_PATTERNS and failures.any():
        chosen: list[int] = []
        inside = np.ones(len(runs), dtype=bool)
        gains = [0.0]
        for _ in range(MOST_CONDITIONS):
            options = _gains(conditions, failures * inside, runs * inside, failures, runs)
            if options.max() <= gains[-1]:
                break
            chosen.append(int(options.argmax()))
            gains.append(float(options.max()))
            inside &= conditions[chosen[-1]]
        length = int(np.argmax(np.array(gains) - needed * np.arange(len(gains))))
        if not length:
            break
        patterns.append(chosen[:length])
        outside = ~conditions[chosen[:length]].all(axis=0)
        failures, runs = failures * outside, runs * outside
    return patterns


def _gains(
    conditions: Bools, failures_in: Floats, runs_in: Floats, failures: Floats, runs: Floats
) -> Floats:
    """How much better two failure rates, inside and outside each condition, fit than one."""
    failed, ran = np.array([(failures_in[row].sum(), runs_in[row].sum()) for row in conditions]).T
    all_failed, all_ran = failures.sum(), runs.sum()
    split = _likelihood(failed, ran) + _likelihood(all_failed - failed, all_ran - ran)
    is_worse_inside = failed * all_ran > all_failed * ran
    return np.where(is_worse_inside, split - _likelihood(all_failed, all_ran), 0.0)


def _likelihood(failed: Floats | float, ran: Floats | float) -> Floats:
    rate = failed / np.maximum(ran, 1)
    return xlogy(failed, rate) + xlogy(ran - failed, 1 - rate)
