"""The least move of one parameter that mends one broken clause, for many of them at once."""

from typing import NamedTuple

import numpy as np

from tuner.space.rules import Changes, Rules
from tuner.space.scale import Scale
from tuner.space.stacks import Sheet
from tuner.stats.arrays import Bools, Floats, Ints

_TRIALS_AT_ONCE = 8192  # fewer would leave most of the time to Python itself
_MOST_PASSES = 24  # enough to narrow 64 bits down to one


class Options(NamedTuple):
    """Marks that mend a clause, or bring it nearer to that."""

    searches: Ints  # places in the arrays that were given
    marks: Floats
    to_come: Floats  # how many more such steps the clause needs: zero if it is mended


def find_options(
    rules: Rules, sheet: Sheet, clauses: Ints, points: Ints, axes: Ints, rng: np.random.Generator
) -> Options:
    """For each clause, point and axis: the best marks below and above, and the origin."""

    def measure(searches: Ints, marks: Floats) -> Floats:
        changes = Changes(points[searches], axes[searches], marks)
        return rules.shortfalls(sheet, clauses[searches], changes)

    def offer(searches: Ints, marks: Floats, after: Floats, is_final: Bools) -> None:
        own = is_final & (after < before[searches])
        to_come = after[own] / (before[searches[own]] - after[own])
        found.append(Options(searches[own], marks[own], to_come))

    found: list[Options] = []
    everyone, origins = np.arange(len(axes)), np.full(len(axes), np.nan)
    now = sheet.all_marks[axes, points]
    before, at_origin = measure(everyone, np.array([now, origins]))
    offer(everyone, origins, at_origin, rules.axes.has_origin[axes])

    # Names have no order, and "not passed" has no place: any start is as near as another.
    starts = np.where(rules.axes.is_ordered[axes], rules.axes.positions(axes, now), np.nan)
    starts = np.tile(np.where(np.isnan(starts), rng.random(len(axes)), starts), 2)
    searches, levels = np.tile(everyone, 2), rules.axes.levels[axes]
    scale, count = rules.axes.scale(axes[searches]), _trial_count(len(searches))
    count = min(count, max(2, int(levels.max()))) if levels.all() else count
    positions, is_whole = _first_trials(scale, starts, np.repeat([0.0, 1.0], len(axes)), count)
    for passes in range(1, _MOST_PASSES + 1):
        trials = scale.marks(positions)
        shortfalls = measure(searches, trials)
        best, own = _first_dip(shortfalls, before[searches], is_whole), np.arange(len(searches))
        marks, after = trials[best, own], shortfalls[best, own]
        near = positions[np.maximum(best - 1, 0), own]
        reach = positions[np.minimum(best + (after > 0), len(positions) - 1), own] - near
        between = np.abs(reach) / scale.widths(marks)
        goes_on = (after < before[searches]) & ~is_whole & (between > 1) & (passes < _MOST_PASSES)
        offer(searches, marks, after, ~goes_on)
        if not goes_on.any():
            break
        searches = searches[goes_on]
        scale, count = rules.axes.scale(axes[searches]), _trial_count(len(searches))
        positions = near[goes_on] + np.linspace(0, 1, count)[:, None] * reach[goes_on]
        is_whole = 2 * between[goes_on] < count
    return Options._make(map(np.concatenate, zip(*found, strict=True)))


def _trial_count(searches: int) -> int:
    return min(max(_TRIALS_AT_ONCE // searches, 10), 64)


def _first_trials(scale: Scale, starts: Floats, ends: Floats, count: int) -> tuple[Floats, Bools]:
    """The start, the next marks, then ever longer steps. Also whether no mark is skipped."""
    widths, reach = scale.widths(scale.marks(starts)), np.abs(ends - starts)
    growing = widths * np.maximum(reach / widths, 1) ** np.linspace(1, 0, count - 1)[::-1, None]
    is_whole = (reach <= (count - 0.5) * widths) & ~scale.log
    even = np.arange(1, count)[:, None] * widths
    offsets = np.minimum(np.where(is_whole, even, np.maximum(even, growing)), reach)
    return np.vstack([starts, starts + np.sign(ends - starts) * offsets]), is_whole


def _first_dip(shortfalls: Floats, before: Floats, is_whole: Bools) -> Ints:
    """The lowest trial, but only up to where they rise again, if marks were skipped.

    A remainder has many dips, and the nearest is wanted.
    """
    lowest = np.minimum.accumulate(shortfalls)
    is_past = np.logical_or.accumulate((shortfalls > lowest) & (lowest < before) & ~is_whole)
    return np.where(is_past, np.inf, shortfalls).argmin(axis=0)
