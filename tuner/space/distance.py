"""How far a truth is from the other one, which shows a search the way where truths cannot."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from tuner.space.program import FALSE, FIRST_CODE, TRUE, UNKNOWN, Step

FAR = 1e30  # how far an unknown number is from anything
_NEAR = 1e-12  # how far `a < b` is from true where both are equal


def distance_from_failing(steps: Sequence[Step], results: list[Any]) -> Any:
    """For the results of a program. Zero exactly where it does not hold."""
    with np.errstate(all="ignore"):
        distances = _distance(steps, results, len(results) - 1, FALSE)
    return np.where(results[-1] == TRUE, np.fmax(np.fmin(distances, FIRST_CODE), _NEAR), 0.0)


def _distance(steps: Sequence[Step], results: list[Any], place: int, wanted: int) -> Any:
    kind, parts = steps[place]
    if kind == "not":
        return _distance(steps, results, parts[0], -wanted)
    if kind in ("and", "or", "holds"):
        needs_all = (kind == "and") == (wanted == TRUE)
        distances = [_distance(steps, results, part, wanted) for part in parts]
        # Where one part is enough, a product still shows each of them the way.
        distance = reduce(np.add if needs_all else np.multiply, distances)
    elif kind == "known" or (kind == "==" and wanted == FALSE):
        distance = 1.0
    else:
        gap = np.abs(results[parts[0]] - results[parts[1]]).astype(float)
        distance = np.where(gap > FIRST_CODE / 1e30, 1.0, gap + _NEAR)  # words are alike far apart
        distance = np.where(results[place] == UNKNOWN, FAR, distance)
    return np.where(results[place] == wanted, 0.0, distance)
