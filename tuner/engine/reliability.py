"""A failure costs little, so that one crash decides nothing. Failing as a rule must not win."""

import numpy as np

from tuner.methods.protocol import History

FEWEST_FAILURES = 5


def mostly_fails(history: History, candidate: int) -> bool:
    """Whether, beside some rival, it alone fails on most of the steps that they share."""
    own = np.full(int(history.steps.max(initial=0)) + 1, np.nan)
    is_own, failed = history.candidates == candidate, np.isinf(history.costs)
    own[history.steps[is_own]] = failed[is_own]
    is_shared = ~np.isnan(own[history.steps])
    rivals = history.candidates[is_shared]
    more_failures = np.bincount(rivals, own[history.steps[is_shared]] - failed[is_shared])
    is_clear = (more_failures >= FEWEST_FAILURES) & (2 * more_failures > np.bincount(rivals))
    return bool(is_clear.any())
