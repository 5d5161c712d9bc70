"""A change of cost as people say it: "2.4 times faster", "3.1% shorter", "higher by 12"."""

from math import ceil, log10
from typing import NamedTuple

from tuner.report.formats import rounded
from tuner.results.types import CostComparison, CostKind

_TIMES_FROM = 1.5  # a smaller factor is given in percent


class _Amount(NamedTuple):
    figure: str
    form: str  # with {} for the figure

    def __str__(self) -> str:
        return self.form.format(self.figure)


_NO_CHANGE = _Amount("", "no change")


def statistic(kind: CostKind) -> str:
    """What was tuned, such as "mean time"."""
    what = "time" if kind.is_time else "value" if kind.maximised else "cost"
    if kind.relative_to_best_known:
        what = "gap to the best known"
    if kind.quantile in (None, 0.5):
        return f"{'median' if kind.quantile else 'mean'} {what}"
    return f"{kind.quantile:g} quantile of the {what}"


def confidence(level: float) -> str:
    """With the decimals that it takes to tell it from certainty, and at least one."""
    decimals = max(1, ceil(-log10(100 * (1 - level) or 1) - 1e-6))
    return f"{round(100 * level, decimals):.15g}%"


def between(cost: float, baseline: float, kind: CostKind) -> str:
    return str(_amount(cost, baseline, kind))


def change(comparison: CostComparison, kind: CostKind) -> str:
    return str(_middle(comparison, kind))


def with_interval(comparison: CostComparison, kind: CostKind) -> str:
    middle, ends = change(comparison, kind), labelled_interval(comparison, kind)
    return f"{middle} ({ends})" if ends else middle


def labelled_interval(comparison: CostComparison, kind: CostKind) -> str:
    """Empty if both ends read as the change itself."""
    if comparison.difference_interval == [None, None]:
        return "too few instances for an interval"
    ends = interval(comparison, kind)
    return ends and f"{confidence(comparison.level)} interval: {ends}"


def interval(comparison: CostComparison, kind: CostKind) -> str:
    """From the worse end to the better one, or from the smaller change to the larger."""
    middle, ends = _middle(comparison, kind), _ends(comparison, kind)
    worse, better = ends if kind.maximised else ends[::-1]
    if worse == better == middle:
        return ""
    if worse and better:
        if not worse.form == better.form == middle.form:
            return f"{worse} to {better}"
        is_better = (comparison.difference > 0) == kind.maximised
        first, last = (worse, better) if is_better else (better, worse)
        return f"{first.figure} to {last.figure}"
    return f"at worst {worse}" if worse else f"at best {better}" if better else "unbounded"


def _middle(comparison: CostComparison, kind: CostKind) -> _Amount:
    if comparison.ratio is None:  # some costs have the other sign
        return _of_difference(comparison.difference, kind)
    return _amount(comparison.cost, comparison.baseline_cost, kind)


def _amount(cost: float, baseline: float, kind: CostKind) -> _Amount:
    """Of negative numbers, "twice as high" could be read either way."""
    if min(cost, baseline) > 0:
        return _of_ratio(cost / baseline, kind, _is_large(cost / baseline))
    return _of_difference(cost - baseline, kind)


def _ends(comparison: CostComparison, kind: CostKind) -> list[_Amount | None]:
    ratio, ratios = comparison.ratio, comparison.ratio_interval
    if not ratio or not ratios or comparison.baseline_cost < 0:
        ends = comparison.difference_interval
        return [None if end is None else _of_difference(end, kind) for end in ends]
    # Ends on the change's side of 1 share its unit, so that the words need no repeating.
    is_one_sided = all(end and (end > 1) == (ratio > 1) for end in ratios)
    return [
        _of_ratio(end, kind, _is_large(ratio if is_one_sided else end)) if end else None
        for end in ratios
    ]


def _is_large(ratio: float) -> bool:
    return max(ratio, 1 / ratio) >= _TIMES_FROM


def _of_ratio(ratio: float, kind: CostKind, in_times: bool) -> _Amount:
    if ratio == 1:
        return _NO_CHANGE
    words = _direction(ratio > 1, kind)
    if not in_times:
        return _Amount(f"{rounded(100 * abs(ratio - 1))}%", f"{{}} {words}")
    form = f"{{}} times {('faster', 'slower')[ratio > 1] if kind.is_time else words}"
    factor = max(ratio, 1 / ratio)
    if factor < 1.05:  # "1.0 times" would read as no change
        return _Amount(f"{1 + float(f'{factor - 1:.1g}'):.16g}", form)
    return _Amount(f"{factor:.1f}" if factor < 9.95 else rounded(factor), form)


def _of_difference(difference: float, kind: CostKind) -> _Amount:
    if not difference:
        return _NO_CHANGE
    size, words = abs(difference), _direction(difference > 0, kind)
    if kind.relative_to_best_known:
        return _Amount(rounded(100 * size), f"{{}} percentage points {words}")
    return _Amount(rounded(size, 3), f"{{}} s {words}" if kind.is_time else f"{words} by {{}}")


def _direction(is_up: bool, kind: CostKind) -> str:
    return (("shorter", "longer") if kind.is_time else ("lower", "higher"))[is_up]
