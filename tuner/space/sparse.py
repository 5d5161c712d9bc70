"""Legal points of spaces in which random points are seldom legal."""

from collections.abc import Iterator, Sequence

import numpy as np

from tuner.space import boxes
from tuner.space.boxes import Found
from tuner.space.mending import Mender
from tuner.space.rules import Rules
from tuner.stats.arrays import Floats

_MOST_IN_VAIN = 2**18  # cells of a batch that found nothing, after which no larger one is tried
_WALKERS, _LONGEST_WALK = 32, 300
_STIRS_PER_AXIS, _MOST_STIRRED = 40, 2**25  # the second in cells


def batches(
    rules: Rules, sizes: Sequence[int], rng: np.random.Generator, is_even: bool = False
) -> Iterator[Floats]:
    """Legal points, some of them repeated, with more effort for each further batch."""
    for size in sizes:
        marks, is_complete = draw(rules, size, rng, is_even)
        if marks.size:
            yield marks
        elif is_complete or size * len(rules.named) > _MOST_IN_VAIN:
            return


def draw(rules: Rules, size: int, rng: np.random.Generator, is_even: bool = False) -> Found:
    """That many points, put together from legal points of each group; or none."""
    marks = _random_marks(rules, size, rng)
    for group in rules.groups:
        legal = marks[group.named][:, group.is_legal(marks)]
        is_spread = legal.shape[1] >= boxes.ENOUGH * size and not _lacks_a_case(group, legal)
        if not is_spread:
            legal, is_spread = boxes.search(group, size, rng)
        if not legal.shape[1] and not (is_spread and group.is_on_marks):
            legal = _walk(group, min(size // 8, _LONGEST_WALK), rng)
        if not legal.shape[1]:
            return Found(marks[:, :0], is_complete=is_spread)
        # Each once, and then at random, or two groups would go round in step.
        repeats = rng.integers(legal.shape[1], size=size - legal.shape[1])
        marks[group.named] = np.hstack([legal, legal[:, repeats]])
        if is_even and not is_spread:
            _stir(group, marks, rng)
    return Found(marks, False)


def _walk(group: Rules, rounds: int, rng: np.random.Generator) -> Floats:
    """Where boxes find nothing: mends random points, which also tries the parameters' origins."""
    marks = _random_marks(group, _WALKERS, rng)
    mended = Mender(group, lambda: marks[:, :0], rng).mended(marks, rounds)
    return mended[group.named][:, group.is_surely_legal(mended)]


def _stir(group: Rules, marks: Floats, rng: np.random.Generator) -> None:
    """Boxes leave points in clusters. Random steps that stay legal spread them.

    Every other step takes from one parameter what it gives to another, which keeps a sum.
    """
    named, size, parameters = group.named, marks.shape[1], group.axes.parameters
    steps = min(_STIRS_PER_AXIS * len(named), _MOST_STIRRED // (size * len(named)))
    for step in range(steps):
        axes = rng.permutation(named)[: 1 + step % 2]
        old, scale = marks[axes], parameters[axes[0]].scale
        reach = 1 if group.is_switch[axes[0]] else (2 * len(named)) ** -rng.random(size)
        positions = scale.positions(old[0]) + reach * rng.uniform(-1, 1, size)
        is_kept = (positions >= 0) & (positions <= 1)
        marks[axes[0]] = scale.marks(np.clip(positions, 0, 1))
        for other in axes[1:]:
            rest, scale = old.sum(axis=0) - marks[axes[0]], parameters[other].scale
            is_kept &= (rest >= scale.low - 1e-9) & (rest <= scale.high + 1e-9)
            marks[other] = scale.nearest(rest)
        marks[axes] = np.where(is_kept & group.is_legal(marks), marks[axes], old)


def _random_marks(rules: Rules, size: int, rng: np.random.Generator) -> Floats:
    return rules.axes.scale(rules.axes.all).marks(rng.random((len(rules.axes.all), size)))


def _lacks_a_case(group: Rules, legal: Floats) -> bool:
    """Whether a value of a switch is missing, since so little is legal with it."""
    is_switch = group.is_switch[group.named]
    if is_switch.all():
        return False
    counts = [len(np.unique(marks)) for marks in legal[is_switch]]
    return bool(np.any(counts < group.axes.levels[group.named[is_switch]]))
