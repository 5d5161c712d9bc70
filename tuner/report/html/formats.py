"""The number formats that only the page needs."""

from tuner.report import words


def rounded(value: float, digits: int = 2) -> str:
    near = float(f"{value:.{digits}g}")
    return f"{near:,.0f}" if 10**digits <= near < 1e9 else f"{near:g}"


def times(factor: float) -> str:
    return f"{rounded(factor)}\N{MULTIPLICATION SIGN}"


def gain(value: float | None) -> str:
    """A symmetric improvement: +100% is twice as good."""
    if value is None:
        return "-"
    sign = "+" if value > 0 else "\N{MINUS SIGN}" if value < 0 else ""
    return f"{sign}{rounded(100 * abs(value), 2 if abs(value) < 1 else 3)}%"


def share(value: float) -> str:
    return "<1%" if 0 < value < 0.005 else f"{value:.0%}"


def level(value: float) -> str:
    """A confidence level or a threshold, as the user set it."""
    return f"{100 * value:g}%"


def cost(value: float | None) -> str:
    return "failed" if value is None else words.number(value)
