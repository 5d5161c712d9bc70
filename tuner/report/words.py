"""Results in words, for the terminal and the report alike. Nothing reads these sentences back."""

from tuner.methods.protocol import Exit, ExitReason
from tuner.printable import printable
from tuner.report import changes
from tuner.report.formats import count, duration, first_few, number
from tuner.results.types import (
    CheckResult,
    CostKind,
    Failures,
    FormulaHistory,
    NamedCandidate,
    RaceResult,
    Specialist,
    StopReason,
    Survivor,
)

STOP_REASONS: dict[StopReason, str] = {
    "budget": "the budget ran out",
    "instances": "the instances ran out",
    "one_survivor": "one candidate was left",
    "settled": "the answer was settled",
    "tie": "the leaders cannot be told apart",
    "interrupted": "it was interrupted; the same command goes on from here",
    "all_failed": "every run failed",
    "all_barred": "the last candidates gave a wrong answer, broke a constraint or mostly failed",
    "running": "it is still running",
}
EXIT_REASONS: dict[ExitReason, str] = {
    "friedman": "ranked worse than the leader (Friedman test, Conover's post-test)",
    "wilcoxon": "lost the final (Wilcoxon test)",
    "t_test": "a worse mean than the leader (paired t-test)",
    "hoeffding": "its lower bound is above the leader's upper bound (Hoeffding)",
    "sign_test": "above the leader's quantile more often than the leader (sign test)",
    "worse_half": "in the worse half by rank",
    "unlikely": "unlikely to be best",
    "only_failed": "all its runs failed",
    "same_costs": "it had the same costs as {}",
    "behind": "it was behind after {} runs",
    "not_elite": "others were better after {} runs",
    "below_tau": "its probability of win was not above {} in every subdomain",
    "beaten": "it was beaten in every subdomain",
    "not_verified": "it was not verified",
    "wrong_answer": "answered {} on {}, but others {}",
    "constraint": "breaks the constraint {}",
    "mostly_fails": "fails on most instances that another candidate solves",
    "as_worded": "{}",  # by an earlier release
}
FAILURES = {"failed": "failed", "timeout": "timed out", "memout": "ran out of memory"}
_LONGEST_CHANGES = 60  # characters, within a sentence


def exit_reason(exit: Exit | None) -> str:
    return EXIT_REASONS[exit.reason].format(*exit.facts) if exit else "outside the leading group"


def settings(entry: NamedCandidate) -> str:
    pairs = [f"{name}={text}" for name, text in entry.as_typed.items()]
    return printable(" ".join(pairs)) if entry.as_typed else "(the solver's defaults)"


def changed(entry: NamedCandidate) -> list[str]:
    """Its changes from the baseline, each as name=value."""
    # A default need not be passed, so it may have no text.
    texts = {name: entry.as_typed.get(name, value) for name, value in (entry.changes or {}).items()}
    left_out = [name for name, text in texts.items() if text is None]
    settings = [f"{name}={text}" for name, text in texts.items() if text is not None]
    return settings + [f"without {', '.join(left_out)}"] * bool(left_out)


def differences(entry: NamedCandidate, other: NamedCandidate) -> list[str]:
    """Its settings where they are not the other's."""
    ours, theirs = entry.as_typed, other.as_typed
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    return [f"{name}={ours[name]}" if name in ours else f"no {name}" for name in names]


def own_cost(entry: Survivor, kind: CostKind) -> str:
    cost = entry.mean_cost if kind.quantile is None else entry.quantile_cost
    if cost is None:
        return ""
    figure = f"{changes.statistic(kind).capitalize()} {number(cost)}{' s' * kind.is_time}"
    return f"{figure} in {count(entry.runs, 'tuning run')}, which is optimistic."


def in_short(entry: NamedCandidate) -> str:
    """Its changes, or the first of many."""
    return printable(first_few(changed(entry), _LONGEST_CHANGES)) or settings(entry)


def behind(entry: Survivor) -> str:
    """How much worse than the leader, on the runs that they share."""
    if entry.behind is None:
        return "-"
    margin = "" if entry.behind_margin is None else f" ± {number(entry.behind_margin, 2)}"
    return f"{'+' if entry.behind > 0 else ''}{number(entry.behind, 2)}{margin}"


def budget_left(result: RaceResult) -> str:
    budget, parts = result.budget, []
    if budget.runs.limit:
        parts.append(f"{budget.runs.left:,} of {count(int(budget.runs.limit), 'run')}")
    for time, name in ((budget.solver_time_s, "solver time"), (budget.wall_time_s, "wall time")):
        if time.limit:
            parts.append(f"{duration(time.left or 0)} of {duration(time.limit)} {name}")
    return ", ".join(parts)


def failures_without_pattern(failures: Failures) -> str:
    if not (names := failures.broken_instances):
        return "The failures share no setting."
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")
    blamed = "instances seem" if names[1:] else "instance seems"
    return f"Every run failed on {listed}, whatever the settings: the {blamed} broken."


def failure_kinds(failures: Failures) -> list[tuple[str, float]]:
    """Such as "3 timed out", each with its share of the runs."""
    counts = {label: getattr(failures, status) for status, label in FAILURES.items()}
    return [(f"{n:,} {label}", n / failures.runs) for label, n in counts.items() if n]


def barred(result: RaceResult, most: int) -> list[str]:
    """Who cannot win and why, for at most so many."""
    lines = [f"{id} cannot win: it {reason}." for id, reason in result.barred.items()]
    rest = [f"Nor can {len(lines) - most} more; result.json names them."] if lines[most:] else []
    return lines[:most] + rest


def caveats(result: RaceResult) -> list[str]:
    """What a reader should know before trusting the winner."""
    if (winner := result.winner) is None:
        return []
    notes = []
    if tie := result.tie:
        names = ", ".join(tie[:8]) + (f" and {len(tie) - 8} more" if len(tie) > 8 else "")
        notes.append(f"This is a tie: {names} did equally well.")
        if len(tie) >= result.candidates:
            notes[-1] += " The parameters may have no effect: see the command with `tune check`."
    if best := result.best_mean:
        basis = "the quantile" if result.cost.quantile else "rank"
        notes.append(
            f"The winner was decided by {basis}, and {basis} and mean disagree: {best.id} "
            f"({in_short(best)}) has the best mean, {number(best.mean_cost)} against "
            f"{number(winner.mean_cost)}."
        )
    is_advised = result.advice and result.advice.use == "winner"
    if winner.runs < result.first_test and result.candidates > 1 and not is_advised:
        notes.append(f"The winner rests on only {count(winner.runs, 'run')}: little evidence.")
    is_likeliest = all((e.chance_best or 0) <= (winner.chance_best or 0) for e in result.survivors)
    has_won_final = result.advice and result.advice.candidate != winner.id
    if not (is_likeliest or has_won_final):
        notes.append("Another has a better chance, but a worse expected cost or less evidence.")
    if result.is_catching_up:
        notes.append("The budget ended before the new candidates caught up: raise it, and go on.")
    if winner.failures:
        share = f"{winner.failures} of its {winner.runs} runs"
        notes.append(f"The winner failed or timed out in {share}.")
    return notes


def specialist(name: str, entry: Specialist, overall_id: str, kind: CostKind) -> str:
    winner, test = entry.winner, entry.test
    if winner is None:
        return f"{name}: no winner, since its share of the budget was too small or its runs failed."
    if winner.id == overall_id or (entry.pays is False and not test):
        return f"{name}: the overall winner is best here too, so specialising does not pay."
    start = f"{name}: {winner.id} ({in_short(winner)})."
    if not test:
        return f"{start} Without test instances it is unknown whether specialising pays."
    facts = f": {changes.with_interval(test.comparison, kind)}" if test.comparison else ""
    return f"{start} Specialising {'pays' if entry.pays else 'is not proven to pay'}{facts}."


def learning_notes(result: RaceResult, learning: FormulaHistory) -> list[str]:
    """What a reader should know before trusting a formula."""
    if result.stop_reason == "interrupted":
        return ["Nothing has been verified yet."]
    notes = untested_subdomains(learning)
    if not result.validation:
        notes.append("Nothing was verified on unseen instances. Add: test_instances: 30%")
    if not learning.generations:
        notes.append("The budget did not last for one generation. Raise it.")
    if result.winner and result.winner.is_baseline:
        notes.append("No formula was shown to beat the baseline, so the baseline is returned.")
    return notes


def untested_subdomains(learning: FormulaHistory) -> list[str]:
    groups = {
        "Not used in learning": learning.not_learned_on,
        "Not verified, for lack of test instances": learning.not_tested_on,
    }
    return [f"{k}: {', '.join(names)}." for k, names in groups.items() if names and learning.best]


def seed_advice(check: CheckResult) -> str | None:
    if check.seed_matters is None:
        return None if check.seed_is_passed or check.deterministic else "The solver gets no {seed}."
    if not check.seed_matters:
        advice = "" if check.deterministic else " If it never does, set `deterministic: true`."
        return f"The seed did not matter here.{advice}"
    if not check.seed_is_passed:
        return "The costs differ, but the solver gets no {seed}: its runs cannot be repeated."
    advice = " So remove `deterministic: true`." if check.deterministic else ""
    return f"The seed matters.{advice}"
