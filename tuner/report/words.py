"""Numbers and results in words, for the terminal and for the HTML report."""

import re
from typing import Any

Entry = dict[str, Any]

STOP_REASONS = {
    "budget": "the budget ran out",
    "instances": "the instances ran out",
    "one_survivor": "one candidate was left",
    "settled": "the answer was settled",
    "tie": "the leaders cannot be told apart",
    "interrupted": "it was interrupted; the same command goes on from here",
    "all_failed": "every run failed",
    "all_barred": "every candidate gave a wrong answer or broke a constraint",
    "running": "it is still running",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """A solver's output must not be able to steer the terminal."""
    return _CONTROL.sub("?", text)


def number(value: float | None, digits: int = 5) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def rounded(value: float, digits: int = 2) -> str:
    near = float(f"{value:.{digits}g}")
    return f"{near:,.0f}" if 10**digits <= near < 1e9 else f"{near:g}"


def gain(value: float | None) -> str:
    """A symmetric improvement: +100% is twice as good."""
    if value is None:
        return "-"
    sign = "+" if value > 0 else "\N{MINUS SIGN}" if value < 0 else ""
    return f"{sign}{rounded(100 * abs(value), 2 if abs(value) < 1 else 3)}%"


def percent(share: float | None) -> str:
    """Never rounds to certainty."""
    if share is None:
        return "-"
    return ">99.9%" if share > 0.999 else "<0.1%" if share < 0.001 else f"{share:.1%}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def settings(entry: Entry, only: list[str] | None = None) -> str:
    pairs = [f"{k}={v}" for k, v in entry["as_typed"].items() if only is None or k in only]
    return printable(" ".join(pairs)) if entry["as_typed"] else "(the solver's defaults)"


def behind(entry: Entry) -> str:
    """How much worse than the leader, on the runs that they share."""
    if entry["behind"] is None:
        return "-"
    margin = "" if entry["behind_margin"] is None else f" ± {number(entry['behind_margin'], 2)}"
    return f"{'+' if entry['behind'] > 0 else ''}{number(entry['behind'], 2)}{margin}"


def budget_left(result: Entry) -> str:
    kinds = result["budget"]
    parts = []
    if kinds["runs"]["limit"]:
        parts.append(f"{kinds['runs']['left']:,} of {count(kinds['runs']['limit'], 'run')}")
    for kind, name in (("solver_time_s", "solver time"), ("wall_time_s", "wall time")):
        if kinds[kind]["limit"]:
            left, limit = duration(kinds[kind]["left"]), duration(kinds[kind]["limit"])
            parts.append(f"{left} of {limit} {name}")
    return ", ".join(parts)


def caveats(result: Entry) -> list[str]:
    """What a reader should know before trusting the winner."""
    winner, notes = result["winner"], []
    if tie := result["tie"]:
        names = ", ".join(tie[:8]) + (f" and {len(tie) - 8} more" if len(tie) > 8 else "")
        notes.append(f"This is a tie: {names} did equally well.")
        if len(tie) >= result["candidates"]:
            notes[-1] += " The parameters may have no effect: see the command with `tune check`."
    if best := result["best_mean"]:
        basis = "the quantile" if result["cost"]["quantile"] else "rank"
        notes.append(
            f"The winner was decided by {basis}, and {basis} and mean disagree: {best['id']} "
            f"({settings(best)}) has the best mean, {number(best['mean_cost'])} against "
            f"{number(winner['mean_cost'])}."
        )
    if winner["runs"] < result["first_test"] and result["candidates"] > 1:
        notes.append(f"The winner rests on only {count(winner['runs'], 'run')}: little evidence.")
    if any(e.get("chance_best", 0) > winner.get("chance_best", 1) for e in result["survivors"]):
        notes.append("The winner has the best expected cost, but not the best chance.")
    if result.get("is_catching_up"):
        notes.append("The budget ended before the new candidates caught up: raise it, and go on.")
    if winner["failures"]:
        share = f"{winner['failures']} of its {winner['runs']} runs"
        notes.append(f"The winner failed or timed out in {share}.")
    return notes


def verdict(validation: Entry, name: str = "The winner") -> str:
    if validation["candidate"]["id"] == validation["baseline"]["id"]:
        return f"{name} is the baseline itself: nothing better was found."
    subdomains = validation["subdomains"]
    if validation["accepted"]:
        where = " in every subdomain" if len(subdomains) > 1 else ""
        return f"Accepted. {name} beats the baseline on unseen instances{where}."
    parts = []
    for kind, words in (("loses", "loses to"), ("unproven", "is not proven better than")):
        if names := [key for key, entry in subdomains.items() if entry["verdict"] == kind]:
            where = "unseen instances" if names == ["all"] else ", ".join(names)
            parts.append(f"{words} the baseline on {where}")
    return f"Not accepted. {name} {', and '.join(parts)}."


def validation_notes(validation: Entry) -> list[str]:
    notes = []
    for name, entry in validation["subdomains"].items():
        label = "" if name == "all" else f"{name}: "
        if entry["instances"] < 2:
            notes.append(f"{label}at least 2 test instances are needed.")
        elif validation["decided_by"] == "bayes" and entry["p_win_bayes"] is None:
            notes.append(f"{label}too few candidates were raced to give a Bayesian prior.")
        if entry["failures"] or entry["baseline_failures"]:
            counts = f"{entry['failures']} runs, the baseline in {entry['baseline_failures']}"
            notes.append(f"{label}the candidate failed or timed out in {counts}.")
        if wrong := entry["contradictions"]:
            notes.append(f"{label}its answer contradicts the baseline's on {', '.join(wrong[:3])}.")
        notes += [f"{label}it breaks the constraint {t}." for t in entry["broken_constraints"]]
        if entry["measure"] == "difference":
            notes.append(f"{label}costs reach zero, so the gain is a difference in mean costs.")
        if entry["one_distribution"] is False:
            notes.append(f"{label}the gains are not bell-shaped: consider more subdomains.")
    notes += [f"{a} and {b} look alike, and could be merged." for a, b in validation["could_merge"]]
    return [note if ": " in note or " look alike" in note else note.capitalize() for note in notes]


def specialist(name: str, entry: Entry, overall_id: str) -> str:
    winner, test = entry["winner"], entry.get("test")
    if winner is None:
        return f"{name}: its share of the budget was too small to name a winner."
    if winner["id"] == overall_id or (entry["pays"] is False and not test):
        return f"{name}: the overall winner is best here too, so specialising does not pay."
    start = f"{name}: {winner['id']} ({settings(winner)})."
    if not test:
        return f"{start} Without test instances it is unknown whether specialising pays."
    facts = f"gain {gain(test['symmetric_improvement'])}, chance of a win {percent(test['p_win'])}"
    return f"{start} Specialising {'pays' if entry['pays'] else 'is not proven to pay'}: {facts}."
