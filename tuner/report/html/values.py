"""Sort the values of a parameter into few enough groups to estimate, and to read."""

from collections import Counter
from dataclasses import dataclass

from tuner.report.html.settings import NOT_PASSED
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
    parameter: ParameterValues,
    runs: Counter[str],
    winning: str | None,
    baseline: str | None,
    candidates: int,
) -> list[Group]:
    """`runs` counts the runs of each value that was tried, by so many `candidates` in all."""
    listed = [text for text in parameter.values if text in runs]
    texts = list(dict.fromkeys([*listed, *runs]))
    numbers = {text: number for text in texts if (number := typed(text).number) is not None}
    # Among numbers, these stand alone: a default such as auto, and "not passed".
    words = [text for text in texts if text not in numbers]
    if set(words) <= {NOT_PASSED, baseline} or (parameter.range and len(words) < _MOST_NAMES):
        texts = sorted(numbers, key=numbers.__getitem__)
        groups = [Group(text, [text]) for text in texts]
        if len(texts) > _MOST_NUMBERS:
            groups = _bands({text: numbers[text] for text in texts}, parameter.range, baseline)
        return [Group(word, [word]) for word in words] + groups
    if len(texts) > max(_MOST_NAMES, candidates / 2):
        return []  # like formulas, these values only name the candidates
    if len(texts) > _MOST_NAMES:
        texts.sort(key=lambda text: (text != winning, -runs[text]))
        shown, rest = texts[: _MOST_NAMES - 1], texts[_MOST_NAMES - 1 :]
        return [*(Group(text, [text]) for text in shown), Group(f"({len(rest):,} others)", rest)]
    return [Group(text, [text]) for text in texts]


def _bands(numbers: dict[str, float], bounds: Range | None, baseline: str | None) -> list[Group]:
    """Equal parts of a range; for a long list, equally many values in each.

    The baseline's value stands alone, since it is what the others are changes of.
    """
    bands: dict[int, list[str]] = {}
    for place, (text, number) in enumerate(numbers.items()):
        position = bounds.position_of(number) if bounds else place / len(numbers)
        band = -1 if text == baseline else min(int(position * _BANDS), _BANDS - 1)
        bands.setdefault(band, []).append(text)
    return [Group(" to ".join(dict.fromkeys((b[0], b[-1]))), b) for b in bands.values()]
