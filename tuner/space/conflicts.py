"""Which rules are to blame when they leave no candidate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tuner.space import boxes, sparse
from tuner.space.boxes import MOST_BOXES
from tuner.space.conditions import Conditions
from tuner.space.expression import Expression
from tuner.space.rules import Rules

_QUICK = 512  # boxes, for each of the many sets of rules that are tried


class Conflict(NamedTuple):
    """Rules that leave nothing together, though any fewer of them do."""

    rules: list[Expression]
    is_proven: bool  # or else the search only found nothing


def find_conflict(
    conditions: Conditions, forbidden: Sequence[Expression], is_grid: bool
) -> Conflict:
    """For a space in which nothing was found. A grid has been listed, without its origins."""

    def finds_none(some: Sequence[Expression]) -> bool:
        found = sparse.draw(Rules.of(conditions, some), _QUICK, np.random.default_rng(0))
        return not found.marks.size and (not is_grid or is_proven(some, MOST_BOXES))

    def is_proven(some: Sequence[Expression], most: int) -> bool:
        rules, rng = Rules.of(conditions, some), np.random.default_rng(0)
        if not (is_grid or rules.is_on_marks):
            return False
        lists = (boxes.list_all(group, group.named, most, rng) for group in rules.groups)
        return any(found is not None and not found.size for found in lists)

    if is_proven(forbidden, _QUICK):
        return Conflict(fewest(forbidden, lambda some: is_proven(some, _QUICK)), True)
    rules = fewest(forbidden, finds_none)
    return Conflict(rules, is_grid or is_proven(rules, MOST_BOXES))


def fewest(
    rules: Sequence[Expression], leave_nothing: Callable[[Sequence[Expression]], bool]
) -> list[Expression]:
    """Leaves out all rules that it can: halves first, then quarters, and at last single ones."""
    kept, size = list(rules), len(rules)
    while size > 1:
        size, start = (size + 1) // 2, 0
        while start < len(kept):
            rest = kept[:start] + kept[start + size :]
            if rest and leave_nothing(rest):
                kept = rest
            else:
                start += size
    return kept
