"""The results of the studies as plain text, the same on a terminal and in a file."""

from collections.abc import Sequence
from math import floor, isfinite, log10
from textwrap import fill

from tuner.report.formats import count
from tuner.study.comparison import CONFIDENCE, Comparison, CurvePoint, Pair, best_percent_size
from tuner.study.overtuning import Overtuning
from tuner.study.truth import TableFacts

WIDTH = 100
SMALLEST_P = 2e-16


def comparison_text(study: Comparison) -> str:
    parts = (_setting, _winners, _wilcoxon, _curves, _out_of_instances)
    return "\n\n".join(text for part in parts if (text := part(study)))


def overtuning_text(study: Overtuning) -> str:
    sets = f"each of {study.tuning_sets:,} random sets of {study.tuning_instances} instances"
    intro = (
        f"{_table_line(study.table)} The best of k random candidates is picked on "
        f"{'each instance in turn' if study.tuning_instances == 1 else sets}, and tested on all "
        f"the other instances. {_regret_line(study.regret_scale)}"
    )
    form = _format_to_tell_apart(study.test_cost, digits=4)
    rows = [["k", "tuning cost (optimistic)", "test cost", "test regret %"]]
    for i in _rows_to_show(study):
        costs = [format(curve[i], form) for curve in (study.tuning_cost, study.test_cost)]
        rows.append([f"{study.efforts[i]:,}", *costs, f"{study.test_regret_percent[i]:.1f}"])
    return "\n\n".join([fill(intro, WIDTH), _columns(rows), fill(_verdict(study, form), WIDTH)])


def _per_candidate(runs: float, table: TableFacts) -> str:
    return f"{float(f'{runs / table.candidates:.3g}'):g}x"


def _table_line(table: TableFacts) -> str:
    line = f"{table.name}: {count(table.instances, 'instance')}, {table.candidates:,} candidates."
    if table.failed_runs:
        line += (
            f" A failed run ({table.failed_runs:,} in all) costs just over its instance's worst."
        )
    return line


def _regret_line(scale: str) -> str:
    return f"Regret is 0% for the best mean cost on the whole table, and 100% for the {scale} one."


def _setting(study: Comparison) -> str:
    tests = count(study.test_instances, "instance")
    drawing = f"Each holds out {tests} to test on."
    if study.with_replacement:
        drawing = f"Each draws instances with replacement, and tests on {tests}."
    budget = f"{study.budget_runs:,} runs ({_per_candidate(study.budget_runs, study.table)})"
    return fill(
        f"{_table_line(study.table)} {study.trials:,} trials with a budget of {budget}. {drawing} "
        f"{_regret_line(study.regret_scale)}",
        WIDTH,
    )


def _winners(study: Comparison) -> str:
    form = _format_to_tell_apart([result.test_cost["mean"] for result in study.methods.values()])
    top = best_percent_size(study.table.candidates)
    regret = f"regret % ({CONFIDENCE:.0%} CI)"
    rows = [["method", "runs", "test cost", "normalised", regret, "picks best", f"top {top}"]]
    for name, result in study.methods.items():
        costs = [format(result.test_cost["mean"], form), f"{result.normalised_cost['mean']:.3f}"]
        shares = [f"{result.share_best:.1%}", f"{result.share_best_percent:.1%}"]
        rows.append([name, f"{result.mean_runs:,.0f}", *costs, _regret(result), *shares])
    table = _columns([row if top > 1 else row[:-1] for row in rows])
    return f"The winners, averaged over the trials\n{table}"


def _regret(point: CurvePoint) -> str:
    return f"{point.regret_percent:.2f} +/- {point.regret_margin:.2f}"


def _wilcoxon(study: Comparison) -> str:
    if not study.wilcoxon:
        return ""
    names, pairs = list(study.methods), {pair.methods: pair for pair in study.wilcoxon}
    rows = [["", *(f"({number})  " for number in range(1, len(names)))]]
    for i, name in enumerate(names):
        cells = [_p_value(pairs[column, name]) for column in names[:i]]
        rows.append([f"({i + 1}) {name}", *cells, *[""] * (len(names) - 1 - i)])
    return (
        f"Wilcoxon tests on the test costs, p-values with Holm's correction\n{_columns(rows)}\n"
        f"  + the row's method is better, - it is worse (p < {1 - CONFIDENCE:.2f})\n"
        "  ? not significant when each trial counts once, rather than once for each test instance"
    )


def _p_value(pair: Pair) -> str:
    p = pair.p_holm
    text = f"<{SMALLEST_P:g}" if p < SMALLEST_P else f"{p:.0e}" if p < 0.001 else f"{p:.3f}"
    if pair.better is None:
        return f"{text}  "
    sign = "+" if pair.better == pair.methods[1] else "-"
    return f"{text}{sign}{' ' if pair.p_holm_by_trial < 1 - CONFIDENCE else '?'}"


def _curves(study: Comparison) -> str:
    budgets = sorted({point.budget_runs for curve in study.curves.values() for point in curve})
    if len(budgets) == 1:
        return ""
    rows = [["method", *(_per_candidate(runs, study.table) for runs in budgets)]]
    for method, curve in study.curves.items():
        regrets = {point.budget_runs: f"{point.regret_percent:.2f}" for point in curve}
        rows.append([method, *(regrets.get(runs, "") for runs in budgets)])
    return f"Regret % against budget, in runs per candidate\n{_columns(rows)}"


def _out_of_instances(study: Comparison) -> str:
    shares = [
        f"{name} ({result.share_out_of_instances:.0%} of trials)"
        for name, result in study.methods.items()
        if result.share_out_of_instances >= 0.01
    ]
    if not shares:
        return ""
    note = (
        f"The tuning instances ({study.table.instances - study.test_instances:,}) ran out before "
        f"the budget for {', '.join(shares)}. With --with-replacement they never do."
    )
    return fill(note, WIDTH, break_on_hyphens=False)


def _rows_to_show(study: Overtuning) -> list[int]:
    """Where the effort is a power of two, where the test cost is lowest, and the end."""
    marked = (study.best_effort, study.efforts[-1])
    return [i for i, k in enumerate(study.efforts) if k.bit_count() == 1 or k in marked]


def _verdict(study: Overtuning, form: str) -> str:
    if study.best_effort == study.efforts[-1]:
        return "No over-tuning: the test cost is lowest when all candidates are tried."
    rise = f"lowest at k = {study.best_effort:,} and then rises by {study.rise:{form}}"
    if not isfinite(study.rise_margin):
        return f"The test cost is {rise}. There are too few instances to tell that from chance."
    rise += f" +/- {study.rise_margin:{form}} ({CONFIDENCE:.0%} CI)"
    if study.rise > study.rise_margin:
        return f"Over-tuning: the test cost is {rise}."
    return f"No clear over-tuning: the test cost is {rise}, which may be chance."


def _format_to_tell_apart(costs: Sequence[float], digits: int = 3) -> str:
    """Costs in the millions may differ by a few units, and error rates by a millionth."""
    spread = (max(costs) - min(costs)) or abs(costs[0]) or 1.0
    decimals = max(digits - 1 - floor(log10(spread)), 0)
    return f",.{decimals}f" if decimals <= 9 and max(map(abs, costs)) < 1e15 else ".6g"


def _columns(rows: list[list[str]]) -> str:
    """Names to the left, numbers to the right. No cell is ever cut to fit the terminal."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = (
        ["", row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)] for row in rows
    )
    return "\n".join("  ".join(cells).rstrip() for cells in lines)
