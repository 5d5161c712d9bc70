"""Bad instances that a sample could well have missed.

A sample of skewed costs looks best when it lacks their long tail, so resampling it alone is too
hopeful. One more instance mends this: the worst one again, or one from the tail of a fitted model.
"""

from functools import lru_cache
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tuner.stats.arrays import Bools, Floats
from tuner.stats.pairs import Pairs, Unseen

_MOST_GROWTH = 3  # a loss on a far cheaper instance says little of a typical one
_LEAST_COST = 0.02  # of the mean: lower costs say nothing of the high ones, and may be zero
_AT_TOP, _MOST_WIDTHS = 4, 6  # see `_reach`
_TAIL_WEIGHT = 0.8  # of an instance: set by simulation, to use the risk without passing it
_FAR_STEADIER = 4  # differences than ratios, as when a fixed cost is saved
_MOST_EXPONENT = 500  # sums of such powers do not overflow
_USUAL_PENALTY = 10
_RUNS_FOR_A_CEILING, _ABOVE_THE_RACE = 200, 2


class TimeLimit(NamedTuple):
    """A run that would take longer than `seconds` costs `penalty`."""

    seconds: float
    penalty: float


def bad_instances(
    pairs: Pairs, has_ratios: bool, limit: TimeLimit | None, draws: int
) -> list[Unseen]:
    """Each is bad for our side in another way."""
    worst = _worst(pairs, may_grow=has_ratios and pairs.quantile is None)
    limit = limit or evident_limit(np.append(pairs.ours, pairs.theirs))
    ours, theirs = np.minimum([pairs.ours, pairs.theirs], limit.seconds)
    if np.count_nonzero(ours != theirs) < _AT_TOP:
        return [worst]
    costs = _costly(ours, theirs, has_ratios, draws)
    is_over = (costs > limit.seconds) & ~np.isclose(costs, limit.seconds, atol=0)
    ours, theirs = np.where(is_over, limit.penalty, costs)
    return [worst, Unseen(ours, theirs, _TAIL_WEIGHT * pairs.weights.mean())]


def _worst(pairs: Pairs, may_grow: bool) -> Unseen:
    """A loss on an easy instance grows, since it could as well have fallen on a typical one.

    It does not grow past the highest cost, which may be all that a run can cost.
    """
    differences, growth = pairs.ours - pairs.theirs, np.ones(len(pairs))
    if may_grow:
        _, typical = pairs.statistics()
        lost, highest = differences > 0, max(pairs.ours.max(), pairs.theirs.max())
        to_typical = typical / pairs.theirs[lost].clip(typical / _MOST_GROWTH, typical)
        growth[lost] = np.minimum(to_typical, highest / pairs.ours[lost])
    at = np.argmax(pairs.weights * differences * growth)
    return Unseen(growth[at] * pairs.ours[at], growth[at] * pairs.theirs[at], pairs.weights[at])


def evident_limit(costs: Floats) -> TimeLimit:
    """Tables and wrappers often give PAR10 as a plain cost. It leaves a gap below the highest."""
    penalty = costs.max()
    seconds = penalty / _USUAL_PENALTY
    is_evident = costs.min() >= 0 and 0 < costs[costs < penalty].max(initial=0) <= seconds
    return TimeLimit(seconds, penalty) if is_evident else TimeLimit(inf, inf)


def limit_shown_by(race: Floats, test: Floats) -> TimeLimit | None:
    """What the many costs of a race say of how high those of a test can get.

    A fitted tail knows no bounds, though an error rate has one. A test that passes the race's
    highest cost may be of harder instances, of which the race says nothing.
    """
    if not len(race) or race.max() < test.max() or race.max() <= 0:
        return None
    if (evident := evident_limit(race)).penalty < inf:
        return evident
    ceiling = _ABOVE_THE_RACE * float(race.max())
    return TimeLimit(ceiling, ceiling) if len(race) >= _RUNS_FOR_A_CEILING else None


def _costly(ours: Floats, theirs: Floats, has_ratios: bool, draws: int) -> Floats:
    """Draws of both sides' costs, which are taken to be log-normal if they go by ratios."""
    differ = ours != theirs
    if not has_ratios:
        return _from_normal_tail(ours, theirs, differ, draws)
    our_logs, their_logs = (np.log(c.clip(min=_LEAST_COST * c.mean())) for c in (ours, theirs))
    spread_by_ratios = np.std((our_logs - their_logs)[differ]) * np.exp(our_logs.mean())
    if _FAR_STEADIER * np.std((ours - theirs)[differ]) < spread_by_ratios:
        return _from_normal_tail(ours, theirs, differ, draws).clip(min=0)
    return np.exp(_from_normal_tail(our_logs, their_logs, differ, draws).clip(max=_MOST_EXPONENT))


def _from_normal_tail(ours: Floats, theirs: Floats, differ: Bools, draws: int) -> Floats:
    """Our value is among the highest in n + 1, and theirs follows by linear regression.

    Each draw has its own means, spreads and slope, so the fewer pairs, the longer the tail.
    """
    ahead, aside = _standard_draws(len(ours), draws)
    x, y = ours - ours.mean(), theirs - theirs.mean()
    length = np.linalg.norm(x)
    direction = x / (length or 1)
    explained = direction @ y
    our_draws = ours.mean() + length * ahead
    their_draws = theirs.mean() + explained * ahead
    their_draws += np.linalg.norm(y - explained * direction) * aside
    # Ties, such as two timeouts, say nothing of how the sides differ.
    gaps = np.minimum(our_draws - their_draws, _reach((ours - theirs)[differ]))
    our_draws = np.minimum(our_draws, _reach(ours))
    return np.array([our_draws, our_draws - gaps])


def _reach(values: Floats) -> float:
    """How high a value may be, by how far apart the highest few are.

    Clusters, such as easy and hard instances, have a wide spread but no long tail.
    """
    top = np.sort(values)[-_AT_TOP:]
    return float(top[-1] + _MOST_WIDTHS * np.ptp(top))


@lru_cache(maxsize=1)
def _standard_draws(n: int, draws: int) -> tuple[Floats, Floats]:
    """Predictions from n normal pairs, for sums of squares of 1: our value, and their residual."""
    rng = np.random.default_rng(3)
    in_tail = -ndtri(rng.random(draws) / (n + 1))
    ahead = (in_tail + rng.normal(size=draws) / sqrt(n)) / np.sqrt(rng.chisquare(n - 2, draws))
    return ahead, rng.standard_t(n - 2, draws) * np.sqrt((1 + 1 / n + ahead**2) / (n - 2))
