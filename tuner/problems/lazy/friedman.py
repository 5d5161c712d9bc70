"""The thesis' synthetic data (5.2.3): two of Friedman's functions, among irrelevant inputs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng  # now, so that a process forked for each run need not

RELEVANT = 10
MAX_INPUTS = 1000
# The thesis gives neither. The noise is that of Friedman's own problem.
EXAMPLES = 2000
NOISE_SD = 1.0

_NAME = re.compile(r"friedman-([0-9]{1,9})-([0-9]{1,9})")
_POSITIONS, _NOISE, _INPUT = range(3)


class DataSet(NamedTuple):
    """A fixed, finite set of examples. Each input is drawn alone, since a run needs only a few."""

    width: int
    number: int

    @property
    def name(self) -> str:
        return f"friedman-{self.width}-{self.number}"

    def relevant(self) -> list[int]:
        """The answer, at positions that differ from one data set to the next."""
        return self._rng(_POSITIONS).choice(self.width, RELEVANT, replace=False).tolist()

    def inputs(self, positions: Iterable[int]) -> np.ndarray:
        rows = [self._rng(_INPUT + position).random(EXAMPLES) for position in positions]
        return np.array(rows).reshape(len(rows), EXAMPLES)

    def outputs(self) -> np.ndarray:
        first, second = np.split(self.inputs(self.relevant()), 2)
        noise = self._rng(_NOISE).normal(0, NOISE_SD, EXAMPLES)
        return _friedman(first) + _friedman(second) + noise

    def _rng(self, stream: int) -> np.random.Generator:
        return default_rng([self.width, self.number, stream])


def data_set(name: str) -> DataSet:
    match = _NAME.fullmatch(name)
    if not match or not RELEVANT <= int(match[1]) <= MAX_INPUTS:
        raise ValueError(
            f"there is no data set {name!r}; write friedman-INPUTS-NUMBER, like friedman-110-1, "
            f"with {RELEVANT} to {MAX_INPUTS} inputs"
        )
    return DataSet(int(match[1]), int(match[2]))


def _friedman(x: np.ndarray) -> np.ndarray:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
