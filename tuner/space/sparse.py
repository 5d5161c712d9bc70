"""Legal points of spaces in which random points are seldom legal."""

from collections.abc import Iterator, Sequence

import numpy as np

from tuner.space import boxes
from tuner.space.boxes import Found
from tuner.space.mending import Mender
from tuner.space.rules import Group, Rules, none_of
from tuner.stats.arrays import Floats

MOST_BOXES = 100_000  # for a list of all points
_OFTEN = 1 / 8  # the share of legal points at which random ones are good enough
_WALKERS, _LONG_WALK = 64, 100


def batches(rules: Rules, sizes: Sequence[int], rng: np.random.Generator) -> Iterator[Floats]:
    """Legal points, some of them repeated, with more effort for each further batch."""
    has_found = False
    for size in sizes:
        marks, is_complete = draw(rules, size, rng)
        if not (has_found or marks.size or (is_complete and is_on_marks(rules))):
            marks = walk(rules, rng)
        if marks.size:
            has_found = True
            yield marks
        elif is_complete:
            return


def whole_list(rules: Rules, rng: np.random.Generator) -> Floats | None:
    """Every legal point, in random order; None if they are too many."""
    everything = Group(rules.axes.all.ravel(), np.arange(rules.clauses.count))
    found = boxes.list_all(rules, everything, MOST_BOXES, rng)
    return found and found.marks


def draw(rules: Rules, size: int, rng: np.random.Generator) -> Found:
    """That many points, put together from legal points of each group; or none."""
    marks = _random_marks(rules, size, rng)
    broken = rules.broken(marks)
    for group in rules.groups:
        legal = marks[group.axes][:, none_of(broken[group.clauses])]
        if legal.shape[1] < _OFTEN * size or _lacks_a_case(rules, group, legal):
            legal, is_complete = boxes.search(rules, group, size, rng)
            if not legal.shape[1]:
                return Found(marks[:, :0], is_complete)
        # Each once, and then at random, or two groups would go round in step.
        repeats = rng.integers(legal.shape[1], size=size - legal.shape[1])
        marks[group.axes] = np.hstack([legal, legal[:, repeats]])
    return Found(marks, False)


def walk(rules: Rules, rng: np.random.Generator) -> Floats:
    """The last resort: mends random points, which also tries the origins of the parameters."""
    marks = _random_marks(rules, _WALKERS, rng)
    return Mender(rules, lambda: marks[:, :0], rng).mended(marks, _LONG_WALK)


def is_on_marks(rules: Rules) -> bool:
    """Whether boxes cover all values that the rules can meet, which an origin may lie beside."""
    is_beside = rules.axes.has_origin & np.isnan(rules.axes.origin_marks)
    return not np.any(is_beside & (rules.clauses_of.counts > 0))


def _random_marks(rules: Rules, size: int, rng: np.random.Generator) -> Floats:
    return rules.axes.scale(rules.axes.all).marks(rng.random((len(rules.axes.all), size)))


def _lacks_a_case(rules: Rules, group: Group, legal: Floats) -> bool:
    """Whether a value of a switch is missing, since so little is legal with it."""
    is_switch = rules.is_switch[group.axes]
    if is_switch.all():
        return False
    counts = [len(np.unique(marks)) for marks in legal[is_switch]]
    return bool(np.any(counts < rules.axes.levels[group.axes[is_switch]]))
