"""The advice that follows from a result's other facts. Results of earlier releases get it too."""

from msgspec.structs import replace

from tuner.results.types import (
    Advice,
    AdviceReason,
    Basis,
    CostComparison,
    NamedCandidate,
    RaceResult,
    Use,
    Validation,
    Verdict,
)

_USES: dict[Verdict, Use] = {"wins": "winner", "loses": "baseline", "unproven": "undecided"}
_REASONS: dict[Verdict, AdviceReason] = {"wins": "better", "loses": "worse", "unproven": "unproven"}


def undecided(reason: AdviceReason) -> Advice:
    return Advice("undecided", None, None, None, None, 0, reason)


def baseline_won() -> Advice:
    return Advice("baseline", 1.0, [1.0, 1.0], 0.0, [0.0, 0.0], 0, "baseline_won")


def from_comparison(
    verdict: Verdict, found: CostComparison | None, fails_more: bool, basis: Basis
) -> Advice:
    use, reason = _USES[verdict], "fails_more" if fails_more else _REASONS[verdict]
    if reason == "unproven" and (not found or found.difference_interval == [None, None]):
        reason = "too_few_runs"
    if reason in ("unproven", "too_few_runs") and basis == "tuning":
        reason = "may_be_luck" if found and found.p_better < found.p_worse else reason
    if not found:
        return replace(undecided(reason), use=use, basis=basis)
    return Advice(
        use,
        found.ratio,
        found.ratio_interval,
        found.difference,
        found.difference_interval,
        found.instances,
        reason,
        basis,
        instances=found.instances,
        comparison=found,
    )


def from_validation(validation: Validation) -> Advice:
    """It says to use the candidate exactly when that is accepted."""
    if validation.candidate.id == validation.baseline.id:
        return baseline_won()
    entries = validation.subdomains.values()
    verdict: Verdict = "wins" if validation.accepted else "unproven"
    if validation.verdict == "loses" or any(entry.verdict == "loses" for entry in entries):
        verdict = "loses"
    advice = from_comparison(verdict, validation.comparison, validation.fails_more, "test")
    if any(entry.contradictions for entry in entries):
        advice.reason = "contradicts"
    elif any(entry.broken_constraints for entry in entries):
        advice.reason = "breaks_constraint"
    elif advice.use == "undecided" and validation.disasters and not validation.fails_more:
        advice.reason = "rare_disasters"
    elif advice.reason == "worse" and len(entries) > 1:
        is_worse = (found := validation.comparison) and found.p_worse < 1 - validation.tau
        advice.reason = "worse" if is_worse else "worse_in_part"
    return replace(advice, candidate=validation.candidate.id)


def with_plain_flags(advice: Advice, entry: NamedCandidate, baseline: dict[str, str]) -> Advice:
    """Without the scenario, it is not known how the solver is given a value."""
    flags = [
        f"{name}={text}" for name, text in entry.as_typed.items() if baseline.get(name) != text
    ]
    left_out = [name for name in baseline if name not in entry.as_typed]
    return replace(advice, candidate=entry.id, flags=flags, left_out=left_out)


def without_runs(result: RaceResult, has_baseline: bool) -> Advice:
    """When the winner and the baseline have not met after the race."""
    if result.is_unfinished:
        return undecided("unfinished")
    if not result.winner:
        return undecided("no_winner")
    if result.winner.is_baseline:
        return baseline_won()
    return undecided("too_few_runs" if has_baseline else "no_baseline")
