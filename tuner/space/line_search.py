"""The least move of one parameter that mends one broken clause, for many of them at once."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from tuner.space.program import FALSE, FIRST_CODE, TRUE, UNKNOWN, Step
from tuner.space.rules import Rules
from tuner.space.scale import Scale
from tuner.space.stacks import Sheet, Stack, Trials
from tuner.stats.arrays import Floats, Ints

_TRIALS_AT_ONCE = 8192  # fewer would leave most of the time to Python itself
_MOST_PASSES = 24  # enough to narrow 64 bits down to one
_FAR = 1e30  # how far an unknown number is from anything
_NEAR = 1e-12  # how far `a < b` is from true where both are equal


class Moves(NamedTuple):
    """What brings a clause closer to being mended."""

    searches: Ints  # places in the arrays that were given
    marks: Floats
    shortfalls: Floats  # zero if it is mended


def find_moves(
    rules: Rules, sheet: Sheet, clauses: Ints, points: Ints, axes: Ints, rng: np.random.Generator
) -> Moves:
    """For each clause, point and axis: the best moves down, up, and back to the origin."""

    def measure(searches: Ints, marks: Floats) -> Floats:
        own = clauses[searches], points[searches], axes[searches]
        return rules.clauses.tried(_shortfall, sheet, *own, marks)

    everyone, now = np.arange(len(axes)), sheet.all_marks[axes, points]
    before, at_origin = measure(everyone, np.array([now, np.full(len(axes), np.nan)]))
    is_undone = rules.axes.has_origin[axes] & (at_origin < before)
    found = [Moves(everyone[is_undone], np.full(is_undone.sum(), np.nan), at_origin[is_undone])]

    starts = rules.axes.positions(axes, now)
    has_no_place = np.isnan(starts) | ~rules.axes.is_ordered[axes]
    starts = np.where(has_no_place, rng.random(len(axes)), starts)
    searches, ends = np.tile(everyone, 2), np.repeat([0.0, 1.0], len(axes))
    scale = rules.axes.scale(axes[searches])
    levels = rules.axes.levels[axes]
    size = _trial_count(len(searches))
    size = min(size, max(2, levels.max())) if levels.all() else size
    positions, is_whole = _first_trials(scale, starts[searches], ends, size)
    least = before[searches]
    for _ in range(_MOST_PASSES):
        marks = scale.marks(positions)
        shortfalls = measure(searches, marks)
        best, own = _first_dip(shortfalls, least, is_whole), np.arange(len(searches))
        moves = Moves(searches, marks[best, own], shortfalls[best, own])
        near = positions[np.maximum(best - 1, 0), own]
        far = positions[np.minimum(best + (moves.shortfalls > 0), len(positions) - 1), own]
        is_better = moves.shortfalls < before[searches]
        is_rough = is_better & ~is_whole & (np.abs(far - near) > scale.widths(moves.marks))
        found.append(Moves._make(field[is_better & ~is_rough] for field in moves))
        if not is_rough.any():
            break
        searches, near, far = searches[is_rough], near[is_rough], far[is_rough]
        scale, size = rules.axes.scale(axes[searches]), _trial_count(len(searches))
        positions = near + np.linspace(0, 1, size)[:, None] * (far - near)
        least = before[searches]
        is_whole = np.abs(far - near) <= (size - 1) * scale.widths(moves.marks[is_rough]) / 2
    else:
        found.append(Moves._make(field[is_rough] for field in moves))
    return Moves._make(map(np.concatenate, zip(*found, strict=True)))


def _trial_count(searches: int) -> int:
    return min(max(_TRIALS_AT_ONCE // searches, 10), 64)


def _first_trials(scale: Scale, starts: Floats, ends: Floats, size: int) -> tuple[Floats, Any]:
    """The start, the next marks, then ever longer steps. Also whether no mark is skipped."""
    widths, reach = scale.widths(scale.marks(starts)), np.abs(ends - starts)
    growing = widths * np.maximum(reach / widths, 1) ** np.linspace(0, 1, size - 1)[:, None]
    is_whole = (reach <= (size - 0.5) * widths) & ~scale.log
    even = np.arange(1, size)[:, None] * widths
    offsets = np.minimum(np.where(is_whole, even, np.maximum(even, growing)), reach)
    return np.vstack([starts, starts + np.sign(ends - starts) * offsets]), is_whole


def _first_dip(shortfalls: Floats, before: Floats, is_whole: Any) -> Ints:
    """The lowest trial, but only up to where they rise again, if marks were skipped.

    A remainder has many dips, and the nearest is wanted.
    """
    lowest = np.minimum.accumulate(shortfalls)
    is_past = np.logical_or.accumulate((shortfalls > lowest) & (lowest < before) & ~is_whole)
    return np.where(is_past, np.inf, shortfalls).argmin(axis=0)


def _shortfall(stack: Stack, members: Ints, trials: Trials) -> Floats:
    """How far a clause is from being mended. In floats, which are exact enough to show the way."""
    results = stack.results(members, trials, is_exact=False)
    with np.errstate(all="ignore"):
        distances = _distance(stack.steps, results, len(results) - 1, FALSE)
    shortfalls = np.where(results[-1] == TRUE, np.fmin(distances, FIRST_CODE), 0.0)
    return shortfalls + _FAR * stack.doubts(members, trials)


def _distance(steps: tuple[Step, ...], results: list[Any], place: int, wanted: int) -> Any:
    """How far the truth of a step is from the wanted one."""
    kind, parts = steps[place]
    if kind == "not":
        return _distance(steps, results, parts[0], -wanted)
    if kind in ("and", "or", "holds"):
        needs_all = (kind == "and") == (wanted == TRUE)
        distances = [_distance(steps, results, part, wanted) for part in parts]
        # Where one part is enough, a product still shows each of them the way.
        distance = reduce(np.add if needs_all else np.multiply, distances)
    elif kind == "known" or (kind == "==" and wanted == FALSE):
        distance = 1.0
    else:
        gap = np.abs(results[parts[0]] - results[parts[1]])
        distance = np.where(gap > _FAR, 1.0, gap + _NEAR)  # words are all equally far apart
        distance = np.where(results[place] == UNKNOWN, _FAR, distance)
    return np.where(results[place] == wanted, 0.0, distance)
