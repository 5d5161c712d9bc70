"""Reads QAPLIB files: the size n, then two n by n matrices of whole numbers."""

import re

import numpy as np

from tuner.problems.instance_file import read_instance_file
from tuner.problems.limits import MAX_FACILITIES

# Costs are kept in floats, which hold whole numbers exactly up to 2**53; sums need some room.
MAX_COST = 2.0**50
_SIZE_LINE = re.compile(r"\s*([0-9]{1,18})(?!\S).*")


def read_qaplib(path: str) -> np.ndarray:
    """Matrices a and b, stacked. Permutation p costs the sum of a[i, j] * b[p[i], p[j]]."""
    file = read_instance_file(path)
    size_line = _SIZE_LINE.match(file.text)
    if size_line is None:
        raise file.error(0, "this is not a QAPLIB file; start it with the number of facilities")
    size, size_offset = int(size_line[1]), size_line.start(1)
    if not 1 <= size <= MAX_FACILITIES:
        raise file.error(size_offset, f"the size is {size}; use 1 to {MAX_FACILITIES} facilities")
    numbers = file.numbers(size_line.end(1), len(file.text), int)
    needed = 2 * size * size
    # Some collections put the best known cost on the line of the size.
    remarks = len(file.text[size_line.end(1) : size_line.end()].split())
    if len(numbers) not in (needed, needed + remarks):
        raise file.error(
            size_offset,
            f"size {size} needs {needed} numbers, but {len(numbers)} follow; "
            f"give two {size} by {size} matrices",
        )
    matrices = numbers[-needed:].reshape(2, size, size).astype(float)
    magnitudes = np.abs(matrices)
    if magnitudes[0].sum() * magnitudes[1].max() > MAX_COST:
        raise file.error(size_offset, f"costs could pass {MAX_COST:.0e}; scale the numbers down")
    return matrices
