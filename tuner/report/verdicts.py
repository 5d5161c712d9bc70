"""A validation in words, for the terminal and the report alike."""

from tuner.report import changes
from tuner.report.formats import count
from tuner.results.types import CostComparison, CostKind, SubdomainTest, Validation
from tuner.scenario.instances import WHOLE_DOMAIN
from tuner.stats.comparison import fewest_pairs

CONSISTENCY = "Gain (+1 is twice as good) and P(win) count all instances alike, and decide nothing."
DISASTERS = "Candidates like it had such runs in the race."
_EARLIER_RELEASE = (
    "An earlier release gave this verdict, by the probability of win. The same command "
    "judges the stored runs again, by the statistic that was tuned."
)
_NAMES_SHOWN = 3


def verdict(validation: Validation, name: str) -> str:
    """Whether the candidate, which is called `name`, is accepted, and why."""
    if validation.candidate.id == validation.baseline.id:
        return finding(validation, name)
    label = "Accepted" if validation.accepted else "Not accepted"
    return f"{label}. {finding(validation, name)}"


def finding(validation: Validation, name: str) -> str:
    if validation.candidate.id == validation.baseline.id:
        return f"{name} is the baseline itself: nothing better was found."
    entries = validation.subdomains
    if validation.accepted:
        everywhere = len(entries) > 1 and not _judged(validation, "unproven")
        where = " in every subdomain" if everywhere else ""
        return f"{name} beats the baseline on unseen instances{where}."
    if not loses(validation) and (names := _some(_crashes(validation))):
        return f"{name} is not proven as reliable as the baseline: it alone failed on {names}."
    if validation.fails_more:
        where = _where([key for key, entry in entries.items() if entry.fails_more])
        return f"{name} fails more often than the baseline on {where}."
    if loses(validation):
        return f"{name} loses to the baseline on {_where(_judged(validation, 'loses'))}."
    if validation.cost:
        unproven = [key for key, entry in entries.items() if not entry.comparison]
    else:  # an earlier release asked for a win in every subdomain
        unproven = _judged(validation, "unproven")
    return f"{name} is not proven better than the baseline on {_where(unproven)}."


def size(validation: Validation) -> str:
    """How much the tuned statistic changed; empty if that is not known."""
    found, kind = validation.comparison, validation.cost
    if not found or not kind:
        return ""
    what = f"{changes.statistic(kind).capitalize()} on {count(found.instances, 'instance')}"
    if found.is_weighted:
        what += ", weighted by subdomain"
    return f"{what}: {changes.with_interval(found, kind)}. {where_both_ran(found, kind)}".strip()


def where_both_ran(found: CostComparison, kind: CostKind) -> str:
    """The price of a failure is made up, so the change without it is said too."""
    if not found.priced_failures or not found.where_both_ran:
        return ""
    cost, baseline = found.where_both_ran
    return f"Where both gave a result: {changes.between(cost, baseline, kind)}."


def subdomain_sizes(validation: Validation) -> list[str]:
    """Likewise for each subdomain, if there are several."""
    return [
        f"{name}: {changes.with_interval(entry.comparison, validation.cost)}"
        for name, entry in validation.subdomains.items()
        if entry.comparison and validation.cost and len(validation.subdomains) > 1
    ]


def loses(validation: Validation) -> bool:
    return validation.verdict == "loses" or bool(_judged(validation, "loses"))


def advice(validation: Validation) -> str:
    if validation.accepted:
        return ""
    if loses(validation):
        is_wrong = any(entry.contradictions for entry in validation.subdomains.values())
        better = [] if is_wrong else _judged(validation, "wins")
        return f"Keep the baseline, except on {_where(better)}." if better else "Keep the baseline."
    if validation.fails_more:
        return "Use it only if you can explain that, or bear it: `runs.csv` gives the reason."
    if not validation.cost:
        return ""
    if not validation.comparison or not all(e.comparison for e in validation.subdomains.values()):
        return "Add test instances that the solver can run."
    if validation.comparison.instances < (needed := fewest_pairs(1 - validation.tau)):
        return f"At least {needed} test instances are needed: on fewer, chance can win them all."
    if validation.disasters:
        rare = "Rare runs of ten times the usual cost could undo the gain."
        return f"{rare} {DISASTERS} More test instances could rule them out."
    if not validation.comparison.difference:
        return "Keep the baseline."
    return "The difference may be chance. More test instances could settle it."


def costs(entry: SubdomainTest) -> tuple[float | None, float | None]:
    """The candidate's statistic, and the baseline's."""
    if found := entry.comparison:
        return found.cost, found.baseline_cost
    return entry.mean_cost, entry.baseline_mean_cost


def won_and_lost(entry: SubdomainTest) -> tuple[int, int]:
    gains = [gain or 0.0 for *_, gain in entry.by_instance.values()]
    return sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)


def chance(entry: SubdomainTest, analysis: str) -> float | None:
    """Wah's probability of win, except on so few instances that it would mislead."""
    if entry.comparison and entry.comparison.difference_interval == [None, None]:
        return None
    return entry.p_win_bayes if analysis == "bayes" else entry.p_win


def notes(validation: Validation) -> list[str]:
    found = [
        note[0].upper() + note[1:] if name == WHOLE_DOMAIN else f"{name}: {note}"
        for name, entry in validation.subdomains.items()
        for note in _subdomain_notes(entry)
    ]
    kind, comparison = validation.cost, validation.comparison
    if not kind:
        return [*found, _EARLIER_RELEASE]
    if comparison and comparison.priced_failures:
        other = "the worst cost" if kind.quantile else "the other side's cost"
        found.append(f"A run without a cost counts as at least twice as bad as {other}.")
    if comparison and comparison.is_weighted:
        found.append("Subdomains weigh equally, or by `weights`, however many instances they have.")
    if (tried := validation.tried or 1) > 1:
        found.append(
            f"{tried} candidates were tried on these instances, and one could pass by luck. "
            f"So this one must be better with {changes.confidence(validation.tau)} confidence."
        )
    alike = [f"{a} and {b} look alike, and could be merged." for a, b in validation.could_merge]
    return found + alike


def _subdomain_notes(entry: SubdomainTest) -> list[str]:
    found, both = [], len(entry.both_failed)
    failed = entry.failures - both - entry.timeouts
    baseline_failed = entry.baseline_failures - both - entry.baseline_timeouts
    if both:
        names = _some(entry.both_failed)
        found.append(f"neither side gave a result on {names}: look at the instance or the limits.")
    for what, ours, theirs in (
        ("failed", failed, baseline_failed),
        ("timed out", entry.timeouts, entry.baseline_timeouts),
        ("crashed and worked at the second try", entry.retries, entry.baseline_retries),
    ):
        if ours or theirs:
            counts = f"{count(ours, 'instance')}, and the baseline on {theirs}"
            found.append(f"the candidate {what} on {counts}.")
    if wrong := entry.contradictions:
        found.append(f"its answer contradicts the baseline's on {_some(wrong)}.")
    found += [f"it breaks the constraint {text}." for text in entry.broken_constraints]
    won, lost = won_and_lost(entry)
    if entry.comparison and entry.verdict == "wins" and lost > won:
        found.append("it is worse on most instances, and makes up for that on the others.")
    return found


def _crashes(validation: Validation) -> list[str]:
    entries = validation.subdomains.values()
    return [name for entry in entries if entry.fails_more for name in entry.crashed_on]


def _judged(validation: Validation, verdict: str) -> list[str]:
    return [name for name, entry in validation.subdomains.items() if entry.verdict == verdict]


def _where(subdomains: list[str]) -> str:
    return "unseen instances" if subdomains in ([], [WHOLE_DOMAIN]) else ", ".join(subdomains)


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
