"""The stored results as Markdown: a table and a verdict for each target and budget."""

import math
from collections import defaultdict
from statistics import fmean, stdev

from scipy.stats import ttest_ind_from_stats

from .results import Result
from .targets import TUNE_BUDGET_DIVISORS, plan_of

SIGNIFICANCE = 0.05
Groups = dict[tuple[str, int], list[Result]]  # one target's results by tuner and budget


def mean_quality(group: list[Result]) -> float:
    return fmean(result.quality for result in group)


def moments(group: list[Result]) -> tuple[float, float, int]:
    return mean_quality(group), stdev(result.quality for result in group), len(group)


def quality_text(group: list[Result]) -> str:
    mean, deviation, count = moments(group)
    decimals = 0 if abs(mean) >= 1000 else 2
    return f"{mean:,.{decimals}f} ± {deviation / math.sqrt(count):,.{decimals}f}"


def verdict(ours: list[Result], theirs: list[Result]) -> str:
    """Welch's test over the seeds. A tie says which way it leans, so that it hides no loss."""
    lead = mean_quality(theirs) - mean_quality(ours)
    if lead == 0:
        return "tie"
    test = ttest_ind_from_stats(*moments(ours), *moments(theirs), equal_var=False)
    if test.pvalue < SIGNIFICANCE:
        return "**win**" if lead > 0 else "**loss**"
    return "tie, ahead" if lead > 0 else "tie, behind"


def tuner_cells(group: list[Result]) -> list[str]:
    return [
        f"{group[0].tuner} {group[0].version}",
        f"{group[0].budget:,}",
        str(len(group)),
        quality_text(group),
        f"{fmean(result.own_cpu_ms_per_run for result in group):.1f}",
        str(max(result.peak_memory_mb for result in group)),
    ]


def table(groups: Groups, budget: int) -> list[str]:
    peers = [group for (tuner, runs), group in groups.items() if tuner != "tune" and runs == budget]
    peers.sort(key=mean_quality)
    tune_keys = [("tune", budget // divisor) for divisor in TUNE_BUDGET_DIVISORS]
    ours = [groups[key] for key in tune_keys if key in groups]
    opponents = peers if ours else []
    header = ["Tuner", "Runs", "Seeds", "Quality", "Own ms a run", "Peak MB"]
    header += [f"Against {peer[0].tuner}" for peer in opponents]
    rows = [header, ["---"] * len(header)]
    rows += [tuner_cells(peer) + [""] * len(opponents) for peer in peers]
    rows += [tuner_cells(group) + [verdict(group, peer) for peer in opponents] for group in ours]
    return ["| " + " | ".join(row) + " |" for row in rows]


def summarize(results: list[Result]) -> str:
    by_target: dict[str, Groups] = defaultdict(lambda: defaultdict(list))
    for result in results:
        by_target[result.target][result.tuner, result.budget].append(result)
    lines = []
    for target, groups in by_target.items():
        repeated = {key: group for key, group in groups.items() if len(group) > 1}
        plan = plan_of(target)
        for budget in plan.budgets:
            lines += [f"### {target}, {budget:,} runs", "", f"Quality: {plan.quality}.", ""]
            lines += [*table(repeated, budget), ""]
    return "\n".join(lines).rstrip()
