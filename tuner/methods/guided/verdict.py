"""What the model says: who leads, who may still be best, and whether that is settled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from tuner.methods.guided.model import Model
from tuner.methods.guided.posterior import Estimates
from tuner.methods.guided.runs import Runs
from tuner.methods.protocol import Setup, Standing
from tuner.stats.arrays import Bools, Floats, Ints
from tuner.stats.failures import score_failures

PLAUSIBLE = 256
DRAWS_AT_ONCE = 256
FINAL_DRAWS = 2048
NO_CHANCE_SD = 4.0
DOUBT = 1.2  # real costs stray from the model further than it expects
SETTLED_SHARE = 0.01  # of 1 - confidence: the race is looked at often, and tails may be heavy


@dataclass(frozen=True)
class Rivals:
    """The candidates that may win, with what the model expects of them."""

    candidates: Ints
    estimates: Estimates
    leader: int  # a position in `candidates`
    gaps_in_sd: Floats
    twins: Bools  # the leader, and those that cost the same wherever both were run
    leader_runs: int


def find_rivals(
    model: Model, setup: Setup, barred: Bools, untried: Ints, untried_estimates: Estimates
) -> Rivals | None:
    """None if no candidate that may win has been run. `barred` follows the columns of the runs."""
    runs, tried = model.runs, model.posterior.tried
    columns = np.flatnonzero(~barred)
    if not len(columns):
        return None
    finished = runs.column_sums(np.isfinite(runs.costs) & ~runs.capped) > 0
    column = _leading_column(runs, tried.means, finished, barred, setup)
    twins = _twins(runs, column)
    if (tied_baseline := twins & finished & ~barred & (runs.candidates == setup.baseline)).any():
        column = int(tied_baseline.argmax())  # a tie is no reason to change anything
    leader = int(np.searchsorted(columns, column))
    estimates = tried[columns].joined(untried_estimates)
    return Rivals(
        np.concatenate([runs.candidates[columns], untried]),
        estimates,
        leader,
        estimates.gaps_in_sd(leader),
        np.concatenate([twins[columns], np.zeros(len(untried), bool)]),
        int(runs.column_counts[column]),
    )


def _leading_column(runs: Runs, means: Floats, finished: Bools, barred: Bools, setup: Setup) -> int:
    leader = int(np.lexsort((means, ~finished, barred))[0])
    if runs.column_counts[leader] != setup.steps or setup.quantile is not None:
        return leader
    complete = (runs.column_sums(~runs.capped) == setup.steps) & finished & ~barred
    is_all_known = len(runs.candidates) == len(setup.field.points) and bool(
        (complete | barred).all()
    )
    return _plainly_best(runs, leader, complete, is_all_known) if complete[leader] else leader


def _plainly_best(runs: Runs, leader: int, complete: Bools, is_all_known: bool) -> int:
    """The model smooths, but must yield to one that plainly beats its choice on the whole stream.

    That one is never worse, or else gains more on average than the two typically differ. When
    the whole table is known, any better mean will do.
    """
    columns = np.flatnonzero(complete)
    costs = score_failures(runs.costs, runs.rows)[complete[runs.columns]].reshape(-1, len(columns))
    gains = costs[:, columns == leader] - costs
    is_plain = (gains >= 0).all(axis=0) | (gains.mean(axis=0) > np.median(np.abs(gains), axis=0))
    plain_gains = (is_plain | is_all_known) * gains.mean(axis=0)
    return int(columns[plain_gains.argmax()]) if plain_gains.max() > 0 else leader


def _twins(runs: Runs, leader: int) -> Bools:
    own = runs.costs_by_row(leader)[runs.rows]
    shared = runs.column_sums(~np.isnan(own))
    equal = runs.column_sums((runs.costs == own) & ~runs.capped)
    twins = (equal == shared) & (shared > 0)
    if (runs.costs == runs.costs[runs.row_starts][runs.rows]).all():
        twins[:] = True
    else:
        twins &= 2 * shared >= runs.column_counts[leader]
    twins[leader] = True
    return twins


def chances_of_best(
    estimates: Estimates,
    gaps_in_sd: Floats,
    most: int,
    draws: int,
    rng: np.random.Generator,
    width: float,
) -> Floats:
    """How often each is lowest in joint draws, among the `most` plausible."""
    plausible = np.argsort(gaps_in_sd)[:most]
    plausible = plausible[gaps_in_sd[plausible] < NO_CHANCE_SD]
    few = estimates[plausible]
    lowest = [
        (few.means + width * few.draws(DRAWS_AT_ONCE, rng)).argmin(axis=1)
        for _ in range(draws // DRAWS_AT_ONCE)
    ]
    return np.bincount(plausible[np.concatenate(lowest)], minlength=len(gaps_in_sd)) / draws


def standing_of(
    rivals: Rivals, confidence: float, rng: np.random.Generator, final: bool
) -> Standing:
    """The leader, its twins, and the fewest others that together hold the best with confidence."""
    most, draws = (len(rivals.candidates), FINAL_DRAWS) if final else (PLAUSIBLE, DRAWS_AT_ONCE)
    chances = chances_of_best(rivals.estimates, rivals.gaps_in_sd / DOUBT, most, draws, rng, DOUBT)
    chances = np.where(rivals.twins, chances[rivals.twins].mean(), chances)
    behind = np.arange(len(chances)) != rivals.leader
    order = np.lexsort((rivals.estimates.means, -chances, ~rivals.twins, behind))
    tied = int(rivals.twins.sum())
    count = max(tied, int(np.searchsorted(np.cumsum(chances[order]), confidence)) + 1)
    exits = dict.fromkeys(rivals.candidates[order[count:]].tolist(), "unlikely to be best")
    return Standing(rivals.candidates[order[:count]], chances[order[:count]], tied, exits)


def reason_to_stop(rivals: Rivals, setup: Setup) -> str | None:
    """None while more runs may well change the winner."""
    if setup.field.is_open:
        return None
    if len(rivals.candidates) == 1:
        return "one_survivor"
    risk = 1 - setup.confidence
    # The rule of three: after 3 / risk runs, a disaster not yet seen is rarer than the risk.
    if rivals.leader_runs < min(round(3 / risk), setup.steps or np.inf):
        return None
    if ndtr(-rivals.gaps_in_sd[~rivals.twins]).sum() > SETTLED_SHARE * risk:
        return None
    return "tie" if rivals.twins.sum() > 1 else "settled"
