"""A check that needs no model: the leader should have matched every other candidate at least once.

A smooth model cannot foresee a lone good candidate among bad neighbours, and takes one good run
of it for noise.
"""

import numpy as np

from tuner.methods.guided.runs import Runs
from tuner.stats.arrays import Ints

AMPLE_RUNS_PER_CANDIDATE = 20  # with such a budget, the check costs at most a few percent


def unmatched(runs: Runs, leader: int, allowed: Ints) -> tuple[Ints, Ints]:
    """The candidates that the leader has never beaten or tied, and the steps to meet it on."""
    own = runs.costs_by_row(int(np.searchsorted(runs.candidates, leader)))
    matched = runs.candidates[runs.column_sums(runs.costs >= own[runs.rows]) > 0]
    return np.setdiff1d(allowed, matched), runs.steps[~np.isnan(own)]
