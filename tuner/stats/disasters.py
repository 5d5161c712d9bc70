"""Rare runs that cost many times the usual, such as a timeout on an easy instance.

A test of a few dozen runs mostly lacks them, though they may decide the mean. But a race has many
more runs, of candidates like the winner. If those had disasters, the winner may only be the one
that was spared so far.
"""

from typing import NamedTuple

import numpy as np

from tuner.stats.arrays import Bools, Floats, Ints
from tuner.stats.unseen import TimeLimit, evident_limit

TIMES = 10  # the usual cost; any timeout reaches this under PAR10
_SPREADS = 4  # beyond the usual time, or it is only ordinary noise close to the limit
_FEWEST_RUNS = 3  # to tell what is usual for a candidate
_ALIKE = 1.5  # candidates that are usually slower by more than this say nothing of the winner
_HIDDEN_PER_ENDED = 3
_RATES = np.geomspace(1e-4, 0.5, 60)
# Of the candidates, the share that is prone to disasters: some, or as likely all.
_SHARES, _SHARE_PRIOR = np.arange(1, 11) / 10, np.append(np.ones(9), 9)


class Runs(NamedTuple):
    """Costs are positive and finite, and no run is alone on its step."""

    steps: Ints
    candidates: Ints
    costs: Floats
    capped: Bools  # its cost is a lower bound


class Disasters(NamedTuple):
    """Each has an entry for every run."""

    is_telling: Bools  # it is of a candidate like the winner, and could have shown one
    losses: Floats  # what it would add to a usual run of the winner; zero if it is none


def find_disasters(runs: Runs, winner: int, mean: float, limit: TimeLimit | None) -> Disasters:
    """`mean` is the winner's cost."""
    steps, candidates, costs, capped = runs
    limit = limit or evident_limit(costs)
    times = np.minimum(costs, limit.seconds)
    ratios = times / _best_of_others(steps, times)
    usual, is_own = _medians(candidates, ratios), candidates == winner
    is_alike = usual <= _ALIKE * usual[is_own].max(initial=1)
    is_telling = is_own | (is_alike & (np.bincount(candidates)[candidates] >= _FEWEST_RUNS))
    surprise = ratios / usual
    expected = times / surprise
    is_far_out = is_telling & (surprise > np.quantile(surprise, 0.8) ** _SPREADS)
    is_disaster = is_far_out & ~capped & (costs >= TIMES * np.maximum(expected, mean))
    # The race may favour hard instances, so a loss is scaled down to a usual one. A penalty is not.
    losses = np.where(costs > times, costs - mean, (surprise - 1) * np.minimum(expected, mean))
    # A cap hides how a run would have ended. If such runs are hardly ever seen to end, they do not.
    is_hidden, ended = is_far_out & capped, np.count_nonzero(is_far_out & ~capped & ~is_disaster)
    if np.count_nonzero(is_hidden) < _HIDDEN_PER_ENDED * (ended + 1):
        is_hidden[:] = False
    losses = np.select([is_disaster, is_hidden], [losses, limit.penalty - mean])
    return Disasters(is_telling & (is_hidden | ~capped), losses)


def chance_of_rate_over(rate: float, struck: Ints, tried: Ints, winner: int) -> float:
    """From each candidate's disasters and runs: that the winner has them more often than this.

    A candidate is either safe, or has them at one common rate. That rate, and the share that is
    safe, are learned. That the winner was picked for its luck does not bias such a posterior.
    """
    rates, shares = _RATES[:, None, None], _SHARES[None, :, None]
    kinds, own, sizes = np.unique([struck, tried], axis=1, return_inverse=True, return_counts=True)
    prone = np.log(shares) + kinds[0] * np.log(rates) + (kinds[1] - kinds[0]) * np.log1p(-rates)
    with np.errstate(divide="ignore"):
        either = np.logaddexp(prone, np.log((1 - shares) * (kinds[0] == 0)))
    logs = either @ sizes
    posterior = np.exp(logs - logs.max()) * _SHARE_PRIOR
    is_prone = np.exp(prone - either)[..., own.ravel()[winner]]
    return float((posterior * is_prone)[rate < _RATES].sum() / posterior.sum())


def _best_of_others(groups: Ints, values: Floats) -> Floats:
    """For each value, the lowest other one in its group."""
    order = np.lexsort((values, groups))
    first = groups[order].searchsorted(groups)
    return values[order[first + (order[first] == np.arange(len(values)))]]


def _medians(groups: Ints, values: Floats) -> Floats:
    """For each value, the lower median of its group."""
    order = np.lexsort((values, groups))
    starts, ends = (groups[order].searchsorted(groups, side) for side in ("left", "right"))
    return values[order[(starts + ends - 1) // 2]]
