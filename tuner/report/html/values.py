"""Sort the values of a parameter into few enough groups to estimate, and to read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tuner.results.types import ParameterValues
from tuner.space.range import Range
from tuner.space.values import typed

_MOST_NUMBERS = 12
_MOST_NAMES = 16
_BANDS = 6


@dataclass(frozen=True)
class Group:
    label: str
    texts: list[str]


def group_values(
    parameter: ParameterValues, runs: Counter[str], winning: str | None, candidates: int
) -> list[Group]:
    """`runs` counts the runs of each value that was tried, by so many `candidates` in all."""
    listed = [text for text in parameter.values if text in runs]
    texts = list(dict.fromkeys([*listed, *runs]))
    numbers = {text: number for text in texts if (number := typed(text).number) is not None}
    if len(numbers) == len(texts):
        texts.sort(key=numbers.__getitem__)
        if len(texts) > _MOST_NUMBERS:
            return _bands(texts, (numbers[text] for text in texts), parameter.range)
    elif len(texts) > max(_MOST_NAMES, candidates / 2):
        return []  # like formulas, these values only name the candidates
    elif len(texts) > _MOST_NAMES:
        texts.sort(key=lambda text: (text != winning, -runs[text]))
        shown, rest = texts[: _MOST_NAMES - 1], texts[_MOST_NAMES - 1 :]
        return [*(Group(text, [text]) for text in shown), Group(f"({len(rest):,} others)", rest)]
    return [Group(text, [text]) for text in texts]


def _bands(texts: list[str], numbers: Iterable[float], bounds: Range | None) -> list[Group]:
    """Equal parts of a range; for a long list, equally many values in each."""
    positions = np.arange(len(texts)) / len(texts)
    if bounds:
        positions = np.array([bounds.position_of(number) for number in numbers])
    bands: dict[int, list[str]] = {}
    for text, position in zip(texts, positions.tolist(), strict=True):
        bands.setdefault(min(int(position * _BANDS), _BANDS - 1), []).append(text)
    return [Group(" to ".join(dict.fromkeys((b[0], b[-1]))), b) for b in bands.values()]
