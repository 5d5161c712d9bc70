"""Sums over moving windows."""

import numpy as np

from tuner.stats.arrays import Floats, Ints


def window_sums(values: Floats, starts: Ints, ends: Ints) -> Floats:
    """The sum from each start up to its end. Windows are cut off where the values end."""
    totals = np.append(0.0, np.cumsum(values))
    return totals[np.minimum(ends, len(values))] - totals[np.maximum(starts, 0)]
