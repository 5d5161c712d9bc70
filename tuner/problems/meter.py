"""When a run stops: after a fixed amount of work, or at a CPU time.

Kernels charge each operation a fixed number of ticks, fitted so that a tick takes about a
nanosecond. So equal work is about equal CPU time, whichever operations a candidate spends it on.
"""

import time

import numpy as np

from tuner.problems.compiled import cpu_clock_us, kernel

TICKS_PER_WORK = 1_000
TICKS_BETWEEN_CLOCK_READINGS = 100_000
DEFAULT_TIME_LIMIT_S = 1.0

# A meter is an array with these slots.
TICKS, NEXT_CHECK_TICKS, DEADLINE_US = range(3)


def start_meter(work: float | None, time_limit_s: float | None) -> np.ndarray:
    """A meter that runs out after `work` if that is given, else after the CPU time."""
    if work is not None:
        return np.array([0.0, work * TICKS_PER_WORK, -np.inf])
    seconds = DEFAULT_TIME_LIMIT_S if time_limit_s is None else time_limit_s
    return np.array([0.0, 0.0, (time.process_time() + seconds) * 1e6])


@kernel
def charge(meter: np.ndarray, ticks: float) -> None:
    meter[TICKS] += ticks


@kernel
def has_run_out(meter: np.ndarray) -> bool:
    if meter[TICKS] < meter[NEXT_CHECK_TICKS]:
        return False
    if cpu_clock_us() >= meter[DEADLINE_US]:
        return True
    meter[NEXT_CHECK_TICKS] = meter[TICKS] + TICKS_BETWEEN_CLOCK_READINGS
    return False
