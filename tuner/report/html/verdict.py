"""The top of the page: what to use, and how far to trust it."""

from tuner.report import words
from tuner.report.html.folder import Folder
from tuner.report.words import Entry, count

_ADD_TESTS = "Add `baseline` and `test_instances` to the scenario, and run `tune validate`."

_IF_KILLED = "If the race was killed, the same command resumes it."


def verdict(folder: Folder) -> Entry:
    result, validation = folder.result, folder.validation
    chosen = result["winner"] if result else validation and validation["candidate"]
    tone, label, headline, advice = _headline(folder)
    return {
        "tone": tone,
        "label": label,
        "headline": headline,
        "advice": advice,
        "chosen": chosen,
        "role": "Leader so far" if folder.is_unfinished else "Winner" if result else "Candidate",
        "settings": _against_baseline(folder, chosen) if chosen else [],
        "caveats": words.caveats(result) if result and chosen else [],
    }


def _headline(folder: Folder) -> tuple[str, str, str, str]:
    """A tone, a label, the verdict as a sentence, and what to do next."""
    result, validation = folder.result, folder.validation
    if validation and not folder.is_unfinished:
        return _validated(validation, result.get("winner"))
    if not result:
        runs = count(len(folder.records.runs), "run")
        advice = f"The journal holds {runs}. Try again in a few seconds. {_IF_KILLED}"
        return "open", "No result yet", "The work has only begun.", advice
    winner = result["winner"]
    if folder.is_unfinished:
        lead = f"{winner['id']} leads" if winner else "No candidate leads yet"
        headline = f"{lead} after {count(result['runs'], 'run')}."
        if result["stop_reason"] == "interrupted":
            return "open", "Interrupted", headline, "The same command goes on from here."
        return "open", "Running", headline, f"This may still change. {_IF_KILLED}"
    if not winner:
        reason = words.STOP_REASONS[result["stop_reason"]]
        return "bad", "No winner", "No winner can be named.", f"The race stopped because {reason}."
    if result["tie"]:
        headline = f"{count(len(result['tie']), 'candidate')} did equally well."
        return "unsure", "Tie", headline, f"None was tested on unseen instances. {_ADD_TESTS}"
    if winner["is_baseline"]:
        return "unsure", "Baseline stays", "Nothing was shown to beat the baseline.", ""
    headline = f"{winner['id']} won the race, but was not tested on unseen instances."
    advice = f"Its costs come from the instances that chose it, so they flatter it. {_ADD_TESTS}"
    if (rivals := len(result["survivors"]) - 1) and result["method"] != "brute":
        advice = f"{count(rivals, 'other survivor')} may be as good as {winner['id']}. {advice}"
    return "open", "Not validated", headline, advice


def _validated(validation: Entry, winner: Entry | None) -> tuple[str, str, str, str]:
    tested = validation["candidate"]["id"]
    is_winner = winner is not None and winner["id"] == tested
    sentence = words.verdict(validation, "The winner" if is_winner else tested)
    if tested == validation["baseline"]["id"]:
        return "unsure", "Baseline stays", sentence, ""
    label, _, sentence = sentence.partition(". ")
    if winner and not is_winner:
        return "unsure", "Baseline stays", sentence, f"{tested} was the best in learning."
    if validation["accepted"]:
        return "good", label, sentence, ""
    if any(entry["verdict"] == "loses" for entry in validation["subdomains"].values()):
        return "bad", label, sentence, "Keep the baseline where it wins."
    advice = "The difference may be chance. More test instances could settle it."
    return "unsure", label, sentence, advice


def _against_baseline(folder: Folder, chosen: Entry) -> list[Entry]:
    """Each setting, with the baseline's value where that is another. None is not passed."""
    ours = theirs = chosen["as_typed"]
    if folder.validation:
        theirs = folder.validation["baseline"]["as_typed"]
    elif folder.details["baseline"] in folder.records.candidates:
        theirs = folder.records.candidates[folder.details["baseline"]]
    return [
        {"name": name, "value": ours.get(name), "baseline": theirs.get(name)}
        for name in ours | theirs
    ]
