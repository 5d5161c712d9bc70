"""Lists of different lengths, such as the parameters of each clause, as arrays."""

from collections.abc import Sequence

import numpy as np

from tuner.stats.arrays import Ints


class Links:
    """A list of numbers for each item."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self.counts = np.array([len(numbers) for numbers in lists], dtype=np.int64)
        self._starts = np.cumsum(self.counts) - self.counts
        self._numbers = np.array([n for numbers in lists for n in numbers], dtype=np.int64)

    def of(self, items: Ints) -> tuple[Ints, Ints]:
        """Their lists end to end, after the place in `items` that each number comes from."""
        counts = self.counts[items]
        places = np.arange(len(items)).repeat(counts)
        offsets = (self._starts[items] - np.cumsum(counts) + counts)[places]
        return places, self._numbers[np.arange(len(places)) + offsets]

    def fold(self, function: np.ufunc, rows: np.ndarray, start: int, items: Ints) -> np.ndarray:
        """For each item, the function over the rows that its numbers point to."""
        counts, starts = self.counts[items], self._starts[items]
        found = np.full((len(items), rows.shape[1]), start, dtype=rows.dtype)
        for turn in range(counts.max(initial=0)):
            own = np.flatnonzero(counts > turn)
            found[own] = function(found[own], rows[self._numbers[starts[own] + turn]])
        return found
