"""The stored results as Markdown tables."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, stdev

from scipy.stats import ttest_ind_from_stats

from .drivers import CAPPING, NO_CAPPING, PARALLEL, PEERS
from .results import Result
from .targets import PLANS

SIGNIFICANCE = 0.05
CLEARLY_WORSE = 1.05  # times the defaults' cost
Group = list[Result]  # the seeds of one search
Groups = dict[tuple[str, str, int], Group]  # by target, tuner and budget
Rows = Iterator[list[str]]  # the first is the header


def mean_quality(group: Group) -> float:
    return fmean(result.quality for result in group)


def moments(group: Group) -> tuple[float, float, int]:
    return mean_quality(group), stdev(result.quality for result in group), len(group)


def quality_text(group: Group | None) -> str:
    """The mean, its standard error, and the mean number of changes."""
    if not group:
        return ""
    mean = mean_quality(group)
    decimals = 0 if abs(mean) >= 1000 else 1 if group[0].kind == "surrogate" else 2
    text = f"{mean:,.{decimals}f}"
    if len(group) > 1:
        text += f" ± {moments(group)[1] / math.sqrt(len(group)):,.{decimals}f}"
    changes = [result.changes for result in group if result.changes is not None]
    return f"{text} ({fmean(changes):.0f})" if changes else text


def span(numbers: list[float]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def verdict(ours: Group | None, theirs: Group | None) -> str:
    """Welch's test over the seeds. A tie says which way it leans, so that it hides no loss."""
    if not (ours and theirs):
        return ""
    lead = mean_quality(theirs) - mean_quality(ours)
    if lead == 0:
        return "tie"
    if min(len(ours), len(theirs)) == 1:
        return "ahead, one seed" if lead > 0 else "behind, one seed"
    test = ttest_ind_from_stats(*moments(ours), *moments(theirs), equal_var=False)
    if test.pvalue < SIGNIFICANCE:
        return "**win**" if lead > 0 else "**loss**"
    return "tie, ahead" if lead > 0 else "tie, behind"


def targets_of(groups: Groups) -> list[str]:
    return sorted({target for target, _, _ in groups})


def searches_of(groups: Groups) -> list[tuple[str, int]]:
    """Tuners and their budgets of runs, on one worker."""
    variants = (PARALLEL, CAPPING, NO_CAPPING)
    return sorted({key[1:] for key in groups if not key[1].startswith(variants)})


def qualities(groups: Groups) -> Rows:
    targets = targets_of(groups)
    yield ["Tuner", "Runs", "Seeds", *targets, "Own ms a run", "Peak MB"]
    for tuner, budget in searches_of(groups):
        cells = [groups.get((target, tuner, budget)) for target in targets]
        found = [group for group in cells if group]
        own_ms = [round(fmean(r.own_cpu_ms_per_run for r in group), 1) for group in found]
        peak = max(result.peak_memory_mb for group in found for result in group)
        seeds = span([len(group) for group in found])
        yield [tuner, f"{budget:,}", seeds, *map(quality_text, cells), span(own_ms), str(peak)]


def against_the_best_peer(groups: Groups) -> Rows:
    yield ["Target", "Runs", "Best peer", "`tune`, ¼ of the runs", "`tune`, ½", "`tune`, all"]
    plan = PLANS[next(iter(groups.values()))[0].kind]
    for target in targets_of(groups):
        for budget in plan.peer_budgets:
            peers = [group for peer in PEERS if (group := groups.get((target, peer, budget)))]
            ours = [groups.get((target, "tune", budget // share)) for share in (4, 2, 1)]
            if peers and any(ours):
                best = min(peers, key=mean_quality)
                cells = [f"{quality_text(g)}: {verdict(g, best)}" if g else "" for g in ours]
                yield [target, f"{budget:,}", f"{best[0].tuner}: {quality_text(best)}", *cells]


def harm_text(group: Group | None) -> str:
    if not group:
        return ""
    worse = [result for result in group if (result.cost_ratio or 0) > CLEARLY_WORSE]
    text = f"{len(worse) / len(group):.0%}"
    if not any(result.advice for result in group):
        return text
    wrongly, at_all = (sum(r.advice == "winner" for r in each) for each in (worse, group))
    return f"{text} / {wrongly / len(group):.0%} / {at_all / len(group):.0%}"


def harms(groups: Groups) -> Rows:
    groups = {key: group for key, group in groups.items() if group[0].cost_ratio}
    targets = targets_of(groups)
    yield ["Tuner", "Runs", *targets]
    for tuner, budget in searches_of(groups):
        yield [tuner, f"{budget:,}", *(harm_text(groups.get((t, tuner, budget))) for t in targets)]


def many_workers(groups: Groups) -> Rows:
    yield ["Target", "Tuner", "Runs", "One worker", "16 workers", "Ratio", "16 against one"]
    for (target, tuner, budget), many in sorted(groups.items()):
        alone = tuner.replace(PARALLEL, "tune")
        if alone != tuner and (one := groups.get((target, alone, budget))):
            ratio = f"{mean_quality(many) / mean_quality(one):.2f}" if mean_quality(one) else ""
            cells = [quality_text(one), quality_text(many), ratio, verdict(many, one)]
            yield [target, alone, f"{budget:,}", *cells]


def capping(groups: Groups) -> Rows:
    columns = ["None, T/2", "None, T", "Capping, T/2", "Capping, T"]
    yield ["Target", "Tuner", "T, in time limits", *columns, "Capping at T/2 against none at T"]
    for (target, tuner, whole), plain in sorted(groups.items()):
        capped = tuner.replace(NO_CAPPING, CAPPING)
        if capped != tuner and (quick := groups.get((target, capped, whole // 2))):
            four = [groups.get((target, tuner, whole // 2)), plain]
            four += [quick, groups.get((target, capped, whole))]
            name = tuner.replace(NO_CAPPING, "tune")
            yield [target, name, str(whole), *map(quality_text, four), verdict(quick, plain)]


TABLES = {
    "Mean ± standard error (parameters changed)": qualities,
    "Against the best peer, by Welch's test": against_the_best_peer,
    "Races whose winner is over 5% worse than the defaults / and advised / advised at all": harms,
    "Runs pending at once": many_workers,
    "A budget of solver time": capping,
}


def summarize(results: list[Result]) -> str:
    by_kind: dict[str, Groups] = defaultdict(dict)
    for result in results:
        by_kind[result.kind].setdefault(result.key[:3], []).append(result)
    lines = [", ".join(sorted({f"{r.tuner} {r.version}" for r in results if r.tuner in PEERS})), ""]
    for kind in filter(by_kind.__contains__, PLANS):
        lines += [f"## {kind}: {PLANS[kind].quality}", ""]
        for title, table in TABLES.items():
            header, *rows = table(by_kind[kind])
            if rows:
                rows = [header, ["---"] * len(header), *rows]
                lines += [f"{title}:", "", *("| " + " | ".join(row) + " |" for row in rows), ""]
    return "\n".join(lines).strip()
