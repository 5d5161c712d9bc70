"""The figures of the studies, sized for the text width of a paper. Captions are left to it."""

from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from tuner.methods.specs import SPECS
from tuner.study.comparison import Comparison, CurvePoint
from tuner.study.overtuning import Overtuning

WIDTH_INCHES = 6.5
RANKS_SHOWN = 10

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": True,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.06,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "tune",  # with no date either, the same study gives the same files
}
_NO_DATE: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

# Okabe and Ito's colours for the colour-blind, with dashes and markers for grey print.
_LOOKS: dict[str, dict[str, Any]] = {
    method: {"color": color, "linestyle": linestyle, "marker": marker}
    for method, color, linestyle, marker in [
        ("guided", "#D55E00", "-", "*"),
        ("f-race", "#0072B2", "-", "o"),
        ("t-race", "#009E73", "--", "s"),
        ("t-race-bonferroni", "#E69F00", "-.", "^"),
        ("t-race-holm", "#CC79A7", (0, (2, 2)), "v"),
        ("halving", "#56B4E9", (0, (6, 2)), "D"),
        ("hoeffding", "#000000", (0, (4, 1, 1, 1, 1, 1)), "+"),
        ("brute", "#777777", ":", "x"),
    ]
}


def _look(method: str) -> dict[str, Any]:
    return _LOOKS.get(method, {"color": "#F0E442", "linestyle": "-", "marker": "P"})


def save_figures(study: Comparison | Overtuning, folder: Path, formats: Sequence[str]) -> None:
    """Each file is named after the function that draws it."""
    drawings: list[Callable[[Any], Figure]] = [overtuning]
    if isinstance(study, Comparison):
        drawings = [costs, profiles, frequencies, regret]
    with style.context(["default", _STYLE]):
        for draw in drawings:
            figure = draw(study)
            for suffix in formats:
                figure.savefig(folder / f"{draw.__name__}.{suffix}", metadata=_NO_DATE.get(suffix))


def costs(study: Comparison) -> Figure:
    figure = Figure((WIDTH_INCHES, 0.9 + 0.26 * len(study.methods)))
    raw, normalised = figure.subplots(1, 2, sharey=True)
    results = study.methods.values()
    colors = [_look(result.method)["color"] for result in results]
    _boxes(raw, [result.test_cost for result in results], colors)
    _boxes(normalised, [result.normalised_cost for result in results], colors)
    raw.set_yticks(range(len(results)), list(study.methods))
    raw.invert_yaxis()
    raw.set_xlabel("Cost on test instances")
    normalised.set_xlabel("Cost normalised by instance")
    return figure


def _boxes(axes: Axes, distributions: list[dict[str, float]], colors: list[str]) -> None:
    """Quartiles and median, whiskers from 5% to 95%, and a diamond at the mean."""
    places = np.arange(len(colors))
    at = {key: np.array([each[key] for each in distributions]) for key in distributions[0]}
    for box_end, whisker_end in (("q1", "p5"), ("q3", "p95")):
        axes.hlines(places, at[box_end], at[whisker_end], "black", linewidth=0.7)
        axes.vlines(at[whisker_end], places - 0.15, places + 0.15, "black", linewidth=0.7)
    fills = [(color, 0.5) for color in colors]
    axes.barh(places, at["q3"] - at["q1"], 0.6, at["q1"], color=fills, ec="black", linewidth=0.7)
    axes.vlines(at["median"], places - 0.3, places + 0.3, "black")
    axes.plot(at["mean"], places, "D", mfc="white", mec="black", mew=0.7, ms=3.5)
    axes.use_sticky_edges = False
    axes.xaxis.set_major_locator(MaxNLocator(5))


def profiles(study: Comparison) -> Figure:
    """How many candidates each method runs on its first, second, ... instance."""
    figure, axes = _plot("Instances seen", "Candidates run on the instance (mean)")
    for name, result in study.methods.items():
        steps = len(result.profile)
        look: dict[str, Any] = _look(result.method) | {"marker": ""}
        label = None if SPECS[result.method].runs_all_alike else name
        heights = [result.profile[0], *result.profile, 0]
        axes.plot([0, *range(1, steps + 1), steps], heights, ds="steps-pre", label=label, **look)
    _name_brute_force_corners(axes, study)
    axes.set(xscale="log", yscale="log", ylim=(0.8, 1.6 * study.table.candidates))
    axes.set_xlim(0.8, 1.3 * max(len(result.profile) for result in study.methods.values()))
    _plain_log_ticks(axes.xaxis)
    _plain_log_ticks(axes.yaxis)
    _legend(figure, axes)
    return figure


def _name_brute_force_corners(axes: Axes, study: Comparison) -> None:
    corners = [
        (len(r.profile), name)
        for name, r in study.methods.items()
        if SPECS[r.method].runs_all_alike
    ]
    last_steps = line = 0
    for steps, name in sorted(corners):
        line = line + 1 if steps < 1.7 * last_steps else 0  # near names go above one another
        where: dict[str, Any] = {"xytext": (0, 3 + 8 * line), "textcoords": "offset points"}
        axes.annotate(name, (steps, study.table.candidates), ha="center", fontsize=7, **where)
        last_steps = steps


def frequencies(study: Comparison) -> Figure:
    """How often each method picks the best candidate, the second best, and so on."""
    columns = min(len(study.methods), 3 if len(study.methods) in (5, 6, 9) else 4)
    rows = ceil(len(study.methods) / columns)
    figure = Figure((WIDTH_INCHES, 0.7 + 1.4 * rows))
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    shown = min(RANKS_SHOWN, study.table.candidates)
    for axes, (name, result) in zip(panels, study.methods.items(), strict=False):
        percent = 100 * np.array(result.wins_by_rank) / study.trials
        color = _look(result.method)["color"]
        axes.bar(np.arange(len(percent[:shown])) + 1, percent[:shown], color=color)
        ticks = {rank: str(rank) for rank in (1, (shown + 1) // 2, shown)}
        if study.table.candidates > shown:
            axes.bar(shown + 2.5, percent[shown:].sum(), fill=False, edgecolor=color, hatch="/////")
            ticks[shown + 2.5] = f">{shown}"  # type: ignore[index]
        axes.set_xticks(list(ticks), list(ticks.values()), fontsize=8)
        axes.set(title=name, xlim=(0.2, max(ticks) + 0.8))
    for axes in panels[len(study.methods) :]:
        axes.remove()
    figure.supxlabel("Rank of the winner on the whole table", fontsize=9)
    figure.supylabel("Trials (%)", fontsize=9)
    return figure


def regret(study: Comparison) -> Figure:
    figure, axes = _plot("Budget (runs per candidate)", "Regret (%)")
    for method, curve in study.curves.items():
        budgets = [point.budget_runs / study.table.candidates for point in curve]
        regrets = np.array([point.regret_percent for point in curve])
        margins = np.array([point.regret_margin for point in curve])
        bars = [np.minimum(margins, regrets), margins]
        axes.errorbar(budgets, regrets, bars, elinewidth=0.7, label=method, **_look(method))
    axes.set_xscale("log")
    _plain_log_ticks(axes.xaxis)
    _fit_regret_axis(axes, [point for curve in study.curves.values() for point in curve])
    axes.grid(color="#E5E5E5", linewidth=0.5)
    _legend(figure, axes)
    return figure


def _fit_regret_axis(axes: Axes, points: list[CurvePoint]) -> None:
    regrets = np.array([point.regret_percent for point in points])
    if regrets.max() > 10 * max(regrets.min(), 0.1):
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)  # regret may be exactly 0
        lowest = min(point.regret_percent - point.regret_margin for point in points)
        highest = max(point.regret_percent + point.regret_margin for point in points)
        ticks = [0, 0.5, *(step * 10**power for power in range(5) for step in (1, 2, 5))]
        axes.set_yticks([tick for tick in ticks if tick < 1.2 * highest])
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.set_ylim(0 if lowest < 1 else 0.8 * lowest, 1.2 * highest)
    else:
        axes.set_ylim(bottom=0)


def overtuning(study: Overtuning) -> Figure:
    """The second panel magnifies the test curve, whose turn is small beside the optimism."""
    figure = Figure((WIDTH_INCHES, 2.8))
    both, test = figure.subplots(1, 2, sharex=True)
    both.plot(study.efforts, study.tuning_cost, "--", color="#D55E00", label="tuning instances")
    both.plot(study.efforts, study.test_cost, color="#0072B2", label="test instances")
    both.set(xscale="log", ylabel="Mean cost of the winner")
    both.legend()
    test.plot(study.efforts, study.test_regret_percent, color="#0072B2")
    test.axvline(study.best_effort, color="#777777", linestyle=":", linewidth=1)
    test.set_title(f"Lowest at an effort of {study.best_effort:,}")
    test.set_ylabel("Regret on test instances (%)")
    _plain_log_ticks(both.xaxis, dense_up_to_decades=2)
    figure.supxlabel("Tuning effort (candidates tried)", fontsize=9)
    return figure


def _plot(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH_INCHES, 3.2))
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def _legend(figure: Figure, axes: Axes) -> None:
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper", handlelength=3)


def _plain_log_ticks(axis: Axis, dense_up_to_decades: int = 3) -> None:
    low, high = axis.get_view_interval()
    is_short = high / low < 10**dense_up_to_decades
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_short else (1,)))
    axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axis.set_minor_formatter(NullFormatter())
