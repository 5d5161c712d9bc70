"""Who leads: the model's choice, unless plain facts speak against it."""

import numpy as np
from scipy.special import ndtri

from tuner.methods.guided.estimates import Estimates
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Bools, Floats

FAR_AHEAD_SD = 3
FEWEST_WINS = 8  # in a row: an equal rival has them once in 256 tries


def find_leader(
    runs: RunTable, tried: Estimates, tolls: Floats, barred: Bools, setup: Setup
) -> tuple[int, Bools]:
    """Its column, and the columns that are tied with it."""
    finished = runs.column_sums(np.isfinite(runs.cost) & ~runs.capped) > 0
    doubtful = ~_is_proven(runs, tried, barred, setup)
    leader = int(np.lexsort((tried.means + tolls, doubtful, ~finished, barred))[0])
    leader = _unbeaten(runs, leader, finished & ~barred)
    leader = _best_of_whole_pass(runs, leader, finished & ~barred, barred, setup)
    tied = _tied_with(runs, leader)
    # Any of the tied could be the one that others are measured from; the baseline is steadiest.
    baseline = tied & finished & ~barred & (runs.column_candidates == setup.baseline)
    return (int(baseline.argmax()) if baseline.any() else leader), tied


def _unbeaten(runs: RunTable, leader: int, may_win: Bools) -> int:
    """The leader yields to one that was never worse, on at least half of the leader's steps.

    The model takes such a steady gain for noise, if other candidates are erratic.
    """
    own = runs.beside(runs.column_candidates[leader], runs.cost)
    is_shared = ~np.isnan(own)
    wins = runs.column_sums((runs.cost < own) & ~runs.capped)
    losses = runs.column_sums(is_shared & ((runs.cost > own) | runs.capped))
    is_steady = (losses == 0) & (wins >= FEWEST_WINS) & (2 * wins >= runs.column_counts[leader])
    return int((wins * (is_steady & may_win)).argmax()) if (is_steady & may_win).any() else leader


def _is_proven(runs: RunTable, tried: Estimates, barred: Bools, setup: Setup) -> Bools:
    """Among hundreds of near equals, the one that seems best is mostly the one least known.

    So a winner needs a fair share of runs of its own. One that a search has made up must also
    clearly beat the baseline.
    """
    is_baseline = (runs.column_candidates == setup.baseline) & ~barred
    counts = runs.compared_counts
    is_proven = 3 * counts >= counts[~is_baseline & ~barred].max(initial=0)
    if setup.candidates.is_open:
        for baseline in np.flatnonzero(is_baseline).tolist():
            is_proven &= tried.gaps_in_sd(baseline) < -ndtri(setup.confidence)
    else:  # a late find needs fewer, if it is far ahead of all of those
        best = int(np.lexsort((tried.means, ~is_proven, barred))[0])
        is_proven |= (counts >= FEWEST_WINS) & (tried.gaps_in_sd(best) < -FAR_AHEAD_SD)
    return is_proven | is_baseline


def _best_of_whole_pass(
    runs: RunTable, leader: int, may_win: Bools, barred: Bools, setup: Setup
) -> int:
    """The model smooths, but must yield to one that plainly beats its choice on the whole stream.

    That one is never worse, or else gains more on average than the two typically differ. When
    the whole table is known, any better mean will do.
    """
    complete = (runs.column_sums(~runs.capped) == setup.steps) & may_win
    if not complete[leader] or len(runs.row_steps) != setup.steps:
        return leader
    is_all_known = len(complete) == len(setup.candidates.points) and (complete | barred).all()
    columns = np.flatnonzero(complete)
    costs = runs.scored()[complete[runs.columns]].reshape(-1, len(columns))
    gains = costs[:, columns == leader] - costs
    instances = setup.instances
    shares = instances.shares[instances.of_steps(runs.row_steps)] if instances else None
    means = np.average(gains, axis=0, weights=shares)
    is_plain = (gains >= 0).all(axis=0) | (means > np.median(np.abs(gains), axis=0))
    plain_gains = (is_plain | is_all_known) * means
    return int(columns[plain_gains.argmax()]) if plain_gains.max() > 0 else leader


def _tied_with(runs: RunTable, leader: int) -> Bools:
    own = runs.beside(runs.column_candidates[leader], runs.cost)
    shared = runs.column_sums(~np.isnan(own))
    equal = runs.column_sums((runs.cost == own) & ~runs.capped)
    tied = (equal == shared) & (shared > 0)
    if (runs.cost == runs.cost[runs.row_starts][runs.rows]).all():
        tied[:] = True
    else:
        tied &= 2 * shared >= runs.column_counts[leader]
    tied[leader] = True
    return tied
