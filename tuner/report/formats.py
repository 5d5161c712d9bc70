"""Numbers as the terminal and the report show them."""

from bisect import bisect_right
from itertools import accumulate


def number(value: float | None, digits: int = 5) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def rounded(value: float, digits: int = 2) -> str:
    """Unlike `number`, it rounds large ones too."""
    near = float(f"{value:.{digits}g}")
    return f"{near:,.0f}" if 10**digits <= near < 1e9 else f"{near:g}"


def gain(value: float | None) -> str:
    """A symmetric improvement: +1 is twice as good. As a percentage it would be misread."""
    if value is None:
        return "-"
    sign = "+" if value > 0 else "\N{MINUS SIGN}" if value < 0 else ""
    return f"{sign}{rounded(abs(value), 2 if abs(value) < 10 else 3)}"


def percent(share: float | None) -> str:
    """Never rounds to certainty."""
    if share is None:
        return "-"
    return ">99.9%" if share > 0.999 else "<0.1%" if share < 0.001 else f"{share:.1%}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    """As one line of at most so many characters."""
    text = text.replace("\n", " ")
    return text if len(text) <= most else f"{text[: most - 3]}..."


def first_few(items: list[str], most: int | None) -> str:
    """As many whole ones as fit in `most` characters, and how many more there are."""
    whole = " ".join(items)
    if most is None or len(whole) <= most or len(items) == 1:
        return shortened(whole, most or len(whole))
    room = most - len(f" +{len(items) - 1:,} more")
    kept = max(bisect_right(list(accumulate(len(item) + 1 for item in items)), room + 1), 1)
    return f"{shortened(' '.join(items[:kept]), max(room, 4))} +{len(items) - kept:,} more"


def times(factor: float) -> str:
    """Such as 2.4 with a multiplication sign."""
    return f"{rounded(factor)}\N{MULTIPLICATION SIGN}"


def share(value: float) -> str:
    return "<1%" if 0 < value < 0.005 else f"{value:.0%}"


def level(value: float) -> str:
    """A confidence level or a threshold, as the user set it."""
    return f"{100 * value:g}%"


def cost(value: float | None) -> str:
    return "failed" if value is None else number(value)
