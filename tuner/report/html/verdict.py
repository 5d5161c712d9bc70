"""The top of the page: what to use, how far to trust it, and what it changes."""

from typing import Any, NamedTuple

from tuner.report import advice as advice_words
from tuner.report import verdicts, words
from tuner.report.formats import count
from tuner.results.output import OutputFolder
from tuner.results.types import Advice, CostKind, NamedCandidate, RaceResult, Validation

_IF_KILLED = "If the race was killed, the same command resumes it."
_OPEN_CHANGES = 10  # the rest are folded away


class Headline(NamedTuple):
    tone: str  # good, bad, unsure or open
    label: str
    sentence: str
    grounds: str = ""


def verdict(folder: OutputFolder) -> dict[str, Any]:
    result, validation, advice = folder.result, folder.validation, folder.advice
    chosen = result.winner if result else validation and validation.candidate
    kind = result.cost if result else validation.cost if validation else None
    rows = _changes(chosen, folder.baseline_settings or {}) if chosen else []
    return {
        "headline": _headline(folder, kind),
        "advice": advice,
        "kind": kind,
        "chosen": chosen,
        "changed": (rows[:_OPEN_CHANGES], rows[_OPEN_CHANGES:]),
    }


def _changes(entry: NamedCandidate, baseline: dict[str, str]) -> list[tuple[str | None, ...]]:
    """Each with its value and the baseline's. Earlier releases did not list them."""
    ours, names = entry.as_typed, entry.changes
    differing = [name for name in ours | baseline if ours.get(name) != baseline.get(name)]
    return [(n, ours.get(n), baseline.get(n)) for n in (differing if names is None else names)]


def _headline(folder: OutputFolder, kind: CostKind | None) -> Headline:
    result, validation, advice = folder.result, folder.validation, folder.advice
    if result and result.is_unfinished:
        return _unfinished(result)
    if result and not result.winner:
        grounds = f"The race stopped because {words.STOP_REASONS[result.stop_reason]}."
        return Headline("bad", "No winner", "No winner can be named.", grounds)
    if not advice:
        runs = count(len(folder.records.runs), "run")
        grounds = f"The journal holds {runs}. Try again in a few seconds. {_IF_KILLED}"
        return Headline("open", "No result yet", "The work has only begun.", grounds)
    said = [advice_words.grounds(advice, kind)]
    if validation:
        is_winner = result and result.winner and result.winner.id == validation.candidate.id
        finding = verdicts.finding(validation, "The winner" if is_winner else advice.candidate)
        said = [finding, *said, "" if advice.ruled_out else verdicts.advice(validation)]
    grounds = " ".join(filter(None, said))
    return Headline(
        *_label(result, validation, advice), advice_words.sentence(advice, kind), grounds
    )


def _label(
    result: RaceResult | None, validation: Validation | None, advice: Advice
) -> tuple[str, str]:
    if advice.reason == "baseline_won" or (result and result.winner and result.winner.is_baseline):
        return "unsure", "Baseline stays"
    if validation and validation.accepted:
        return "good", "Accepted"
    if validation:
        return "bad" if advice.use == "baseline" else "unsure", "Not accepted"
    if advice.use == "winner":
        return "good", "Advised"
    if result and result.tie:
        return "unsure", "Tie"
    return ("unsure", "Not proven") if advice.runs else ("open", "Not validated")


def _unfinished(result: RaceResult) -> Headline:
    lead = f"{result.winner.id} leads" if result.winner else "No candidate leads yet"
    sentence = f"{lead} after {count(result.runs, 'run')}."
    if result.stop_reason == "interrupted":
        return Headline("open", "Interrupted", sentence, "The same command goes on from here.")
    return Headline("open", "Running", sentence, f"This may still change. {_IF_KILLED}")
