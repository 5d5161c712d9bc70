"""The number formats that only the page needs."""

from tuner.report import words


def times(factor: float) -> str:
    return f"{words.rounded(factor)}\N{MULTIPLICATION SIGN}"


def share(value: float) -> str:
    return "<1%" if 0 < value < 0.005 else f"{value:.0%}"


def level(value: float) -> str:
    """A confidence level or a threshold, as the user set it."""
    return f"{100 * value:g}%"


def cost(value: float | None) -> str:
    return "failed" if value is None else words.number(value)
