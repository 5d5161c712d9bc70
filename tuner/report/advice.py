"""The advice in words: one sentence that says what to use, and one on what that rests on."""

from tuner.report import changes
from tuner.report.formats import count, first_few
from tuner.report.verdicts import DISASTERS, where_both_ran
from tuner.results.types import Advice, AdviceReason, CostComparison, CostKind

_MOST_IN_A_SENTENCE = 100  # characters of flags

_SENTENCES: dict[AdviceReason, str] = {
    "better": "Use {flags}: {figures}.",
    "better_on_all": "Use {flags}: {figures}.",
    "baseline_ruled_out": "{use} {flags}: with {baseline}, the solver {ruled_out}.",
    "neither": "Use neither: {id} failed a check, and with {baseline} the solver {ruled_out}.",
    "baseline_won": "Keep {baseline}: nothing tried was clearly better.",
    "unproven": "Keep {baseline}: nothing tried was clearly better.",
    "worse": "Keep {baseline}: the best that was found, {id}, turned out worse.",
    "worse_in_part": "Keep {baseline}: {id} is worse in a subdomain.",
    "fails_more": "Keep {baseline}: {id} fails more often.",
    "breaks_constraint": "Keep {baseline}: {id} broke a constraint when it was tested.",
    "contradicts": "Keep {baseline}: {id} gives other answers.",
    "too_few_runs": "{id} won the race, but has had too few runs against {baseline} to tell.",
    "may_be_luck": "{id} won the race, but is not proven better than {baseline}.",
    "rare_disasters": "Keep {baseline} for now: rare, very bad runs could undo the gain of {id}.",
    "cut_short": "Keep {baseline} for now: the time ran out during a very slow run of {id}.",
    "missed_instances": "{id} won the race, but its final missed instances that decide the mean.",
    "no_baseline": "The best that was found is {flags}; there is no baseline to compare it with.",
    "no_winner": "No winner can be named.",
    "unfinished": "No advice yet: the race has not ended.",
}
_ADD_TESTS = "add new instances as `test_instances`"


def sentence(advice: Advice, kind: CostKind | None) -> str:
    reason = advice.reason
    if reason == "too_few_runs" and advice.runs:
        reason = "may_be_luck"
    return _SENTENCES[reason].format(
        id=advice.candidate,
        use="Use" if advice.use == "winner" else "Consider",
        flags=flags(advice) if names_the_flags(advice) else _in_short(advice),
        figures=figures(advice, kind) or f"it beat {_baseline(advice)} on unseen instances",
        baseline=_baseline(advice),
        ruled_out=advice.ruled_out,
    )


def names_the_flags(advice: Advice) -> bool:
    """Whether the sentence has room for them."""
    is_short = 0 < len(flags(advice)) <= _MOST_IN_A_SENTENCE
    return is_short and "{flags}" in _SENTENCES[advice.reason]


def flags(advice: Advice, most: int | None = None) -> str:
    """The candidate's changes, in at most so many characters."""
    left_out = [f"without {', '.join(advice.left_out)}"] * bool(advice.left_out)
    if left_out and not advice.flags:
        left_out.insert(0, _baseline(advice))
    return first_few([*advice.flags, *left_out], most)


def figures(advice: Advice, kind: CostKind | None) -> str:
    """Such as "2.4 times faster than the defaults (2.0 to 2.9) on 60 unseen instances"."""
    if not (found := advice.comparison) or not kind:
        return ""
    change, baseline = changes.change(found, kind), _baseline(advice)
    if _is_made_up(found):
        is_better = (found.difference > 0) == kind.maximised
        ours, theirs = ("results", "none") if is_better else ("no result", "one")
        return f"it gave {ours} where {baseline} gave {theirs}, {where(advice)}"
    if not found.difference:
        change = f"the same {changes.statistic(kind)} as with {baseline}"
    elif change.endswith(("faster", "slower")) and kind.quantile is None:
        change = f"{change} than {baseline}"
    else:
        change = f"{changes.statistic(kind)} {change} than with {baseline}"
    ends = _interval(advice, kind)
    priced = ", with a price on failed runs" * bool(found.priced_failures)
    return f"{change}{f' ({ends})' * bool(ends)} {where(advice)}{priced}"


def where(advice: Advice) -> str:
    if advice.basis in ("test", "unseen"):
        return f"on {count(advice.instances, 'unseen instance')}"
    instances = count(advice.instances, "tuning instance")
    if advice.basis == "fresh":
        return f"in {count(advice.runs, 'new run')} on {instances}"
    return f"on {instances}"


def is_exact(advice: Advice) -> bool:
    return advice.difference_interval == [advice.difference] * 2


def grounds(advice: Advice, kind: CostKind | None) -> str:
    """What the sentence leaves out, and what to do next."""
    said = []
    if advice.use == "winner" and advice.flags and not advice.baseline_is_defaults:
        said.append("Keep the baseline's other settings.")
    if "{figures}" not in _SENTENCES[advice.reason] and (found := figures(advice, kind)):
        said.append(f"{advice.candidate}: {found}.")
    if (compared := advice.comparison) and kind:
        said.append(where_both_ran(compared, kind))
        if _interval(advice, kind) and not _is_made_up(compared):
            said.append(f"The interval has {changes.confidence(compared.level)} confidence.")
    return " ".join(filter(None, [*said, _next_step(advice)]))


def _next_step(advice: Advice) -> str:
    if advice.reason == "no_baseline":
        return "Add `baseline: {}` to learn whether it beats the solver's own defaults."
    if advice.basis == "test":  # the verdict has its own
        return ""
    if advice.reason == "rare_disasters":
        return f"{DISASTERS} Only more runs can rule them out."
    if advice.use == "winner" and advice.basis != "unseen":
        return f"To learn if it holds on others, {_ADD_TESTS}."
    if advice.reason == "may_be_luck" or (advice.reason == "too_few_runs" and advice.runs):
        return f"To settle it, {_ADD_TESTS}." if advice.basis == "tuning" else "Raise the budget."
    if advice.reason in ("too_few_runs", "cut_short", "missed_instances"):
        return f"Raise the budget, or {_ADD_TESTS}."
    is_hopeful = advice.comparison and advice.comparison.p_better < advice.comparison.p_worse
    return "A larger budget could settle it." if advice.reason == "unproven" and is_hopeful else ""


def _is_made_up(found: CostComparison) -> bool:
    """The two never both gave a result, so the figure would only be the price of a failure."""
    return found.priced_failures >= found.instances


def _interval(advice: Advice, kind: CostKind) -> str:
    """Empty if there is none, or if the figure is exact."""
    if not advice.comparison or is_exact(advice) or advice.difference_interval == [None, None]:
        return ""
    return changes.interval(advice.comparison, kind)


def _in_short(advice: Advice) -> str:
    changed = len(advice.flags) + len(advice.left_out)
    return (
        f"{advice.candidate} with its {count(changed, 'change')}" if changed else advice.candidate
    )


def _baseline(advice: Advice) -> str:
    return "the defaults" if advice.baseline_is_defaults else "the baseline"
