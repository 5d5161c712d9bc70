"""The tables and the picture of the guided race's benchmark."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from guided_trials import (
    BUDGETS,
    CLASSIC,
    SCARCE_INSTANCES,
    WORKERS,
    WORKERS_BUDGET,
    Case,
    Trial,
)
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

Results = dict[Case, list[Trial]]
FULL = BUDGETS[-1]
LEAST_REGRET = 0.1  # percent; less is drawn and interpolated as this
COLORS = {"guided": "#D55E00", "f-race": "#0072B2", "t-race": "#009E73", "halving": "#56B4E9"}


def mean(results: Results, case: Case, quantity: str = "regret_percent") -> float:
    return float(np.mean([getattr(trial, quantity) for trial in results[case]]))


def standard_error(results: Results, case: Case) -> float:
    regrets = [trial.regret_percent for trial in results[case]]
    return float(np.std(regrets) / np.sqrt(max(len(regrets) - 1, 1)))


def regret_cell(results: Results, case: Case) -> str:
    regret = mean(results, case)
    digits = 2 if regret < 1 else 1
    return f"{regret:.{digits}f} ± {standard_error(results, case):.{digits}f}"


def best_classic(results: Results, like: Case) -> Case:
    return min((like._replace(method=name) for name in CLASSIC), key=lambda c: mean(results, c))


def saving(results: Results, table: str) -> float:
    """How many times fewer runs reach the regret of the best classic method at the full budget.

    Interpolated on log scales, and never below the smallest budget; beyond the largest, regret is
    taken to fall with the root of the runs.
    """
    goal = max(mean(results, best_classic(results, Case(table, "", FULL))), LEAST_REGRET)
    regrets = np.array([mean(results, Case(table, "guided", budget)) for budget in BUDGETS])
    regrets = np.maximum.accumulate(np.maximum(regrets, LEAST_REGRET)[::-1])
    if goal < regrets[0]:
        return float((goal / regrets[0]) ** 2)
    return float(FULL / np.exp(np.interp(np.log(goal), np.log(regrets), np.log(BUDGETS[::-1]))))


def compared_tables(results: Results) -> list[str]:
    names = sorted({case.table for case in results})
    wanted = [(method, budget) for method in COLORS for budget in BUDGETS]
    return [name for name in names if all(Case(name, *case) in results for case in wanted)]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")


def print_regrets(results: Results, title: str, columns: dict[str, Case]) -> None:
    """A row for each table that has all these cases. The method "" is the best classic one."""
    rows = []
    for name in sorted({case.table for case in results}):
        cases = [case._replace(table=name) for case in columns.values()]
        if all(case._replace(method=case.method or CLASSIC[-1]) in results for case in cases):
            cases = [case if case.method else best_classic(results, case) for case in cases]
            cells = [regret_cell(results, c) for c in cases]
            rows.append([name, *cells, str(min(len(results[case]) for case in cases))])
    print_table(title, ["table", *columns, "trials"], rows)


def print_summary(results: Results) -> None:
    guided = {f"guided {budget}x": Case("", "guided", budget) for budget in BUDGETS}
    classic = {f"{method} {FULL}x": Case("", method, FULL) for method in CLASSIC}
    print_regrets(results, "Regret in percent", classic | guided)
    equal = {f"best classic {budget}x": Case("", "", budget) for budget in BUDGETS}
    print_regrets(results, "The best classic method at each budget", equal)
    rows = [[name, f"{saving(results, name):.1f}"] for name in compared_tables(results)]
    print_table("Times fewer runs than the best classic method", ["table", "saving"], rows)
    for count in SCARCE_INSTANCES:
        columns = {m or "best classic": Case("", m, FULL, instances=count) for m in ("", "guided")}
        print_regrets(results, f"One pass over {count} instances, at {FULL}x", columns)
    columns = {f"{n} workers": Case("", "guided", WORKERS_BUDGET, workers=n) for n in (1, *WORKERS)}
    print_regrets(results, f"Many workers, at {WORKERS_BUDGET}x", columns)
    print_survivors(results, guided)


def print_survivors(results: Results, columns: dict[str, Case]) -> None:
    def cell(case: Case) -> str:
        return (
            f"{mean(results, case, 'best_survives'):.0%} of {mean(results, case, 'survivors'):.0f}"
        )

    rows = []
    for name in compared_tables(results):
        cases = [case._replace(table=name) for case in columns.values()]
        own_ms = mean(results, cases[-2], "own_time_ms") / mean(results, cases[-2], "runs")
        rows.append([name, *map(cell, cases), f"{own_ms:.2f}"])
    header = ["table", *columns, f"ms a run at {BUDGETS[-2]}x"]
    print_table("How often the best survives, of how many survivors", header, rows)


def draw(results: Results, path: Path) -> None:
    if not (tables := compared_tables(results)):
        return
    columns = min(len(tables), 4)
    rows = -(-len(tables) // columns)
    figure = Figure((max(2.9 * columns, 6), 2.6 * rows + 0.7), layout="constrained")
    for position, table in enumerate(tables):
        draw_table(figure.add_subplot(rows, columns, position + 1), results, table)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False)
    figure.supxlabel("Budget, in runs per candidate")
    figure.supylabel("Regret of the winner (%)")
    figure.savefig(path, dpi=110)


def draw_table(axes: Axes, results: Results, table: str) -> None:
    for method, color in COLORS.items():
        cases = [Case(table, method, budget) for budget in BUDGETS]
        regrets = np.maximum([mean(results, case) for case in cases], LEAST_REGRET)
        errors = np.array([standard_error(results, case) for case in cases])
        width = 2.5 if method == "guided" else 1.2
        axes.loglog(BUDGETS, regrets, "o-", color=color, lw=width, ms=2 * width, label=method)
        lowest = np.maximum(regrets - errors, LEAST_REGRET)
        axes.fill_between(BUDGETS, lowest, regrets + errors, color=color, alpha=0.15, lw=0)
    goal = mean(results, best_classic(results, Case(table, "", FULL)))
    axes.axhline(goal, color="0.4", linestyle=":", lw=1, label=f"best classic at {FULL}x")
    axes.set_title(table, fontsize=11)
    axes.set_xticks(BUDGETS, [f"{budget}x" for budget in BUDGETS])
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
