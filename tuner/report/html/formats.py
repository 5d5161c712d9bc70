"""The number formats that only the page needs."""

from tuner.report import words

_MOST_PERCENT = 10  # a larger gain reads better as a factor


def signed(value: float, digits: int = 2) -> str:
    rounded = float(f"{abs(value):.{digits}g}")
    text = f"{rounded:,.0f}" if 10**digits <= rounded < 1e9 else f"{rounded:g}"
    return ("+" if value > 0 else "\N{MINUS SIGN}" if value < 0 else "") + text


def gain(value: float | None) -> str:
    """A symmetric improvement: +100% is twice as good."""
    if value is None:
        return "-"
    if abs(value) >= _MOST_PERCENT:
        return f"{signed(value)}\N{MULTIPLICATION SIGN}"
    return f"{signed(100 * value, 2 if abs(value) < 1 else 3)}%"


def share(value: float) -> str:
    return "<1%" if 0 < value < 0.005 else f"{value:.0%}"


def level(value: float) -> str:
    """A confidence level or a threshold, as the user set it."""
    return f"{100 * value:g}%"


def cost(value: float | None) -> str:
    return "failed" if value is None else words.number(value)
