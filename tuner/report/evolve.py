"""The result of `tune evolve`, for the terminal."""

from pathlib import Path

from tuner.report import words
from tuner.report.result import print_result, print_validation
from tuner.report.terminal import Screen
from tuner.report.words import Entry, count


def print_evolution(screen: Screen, result: Entry, folder: Path | None) -> None:
    evolution, validation = result["evolution"], result.get("validation")
    print_result(screen, {key: result[key] for key in result if key != "validation"}, folder)
    if not result["winner"]:
        return
    screen.line(
        f"\n{count(len(evolution['generations']), 'generation')}; "
        f"{count(evolution['duplicates'], 'duplicate')} skipped; "
        f"tau reached {evolution['tau']:.3g}."
    )
    if best := evolution["best"]:
        screen.line((f"Best in learning: {best['id']}", "bold"), f"  {words.settings(best)}")
        if validation:
            print_validation(screen, validation, best["id"])
    for note in _notes(result):
        screen.line((note, "yellow"))


def _notes(result: Entry) -> list[str]:
    evolution, notes = result["evolution"], []
    if result["stop_reason"] == "interrupted":
        return ["Nothing has been verified yet."]
    if evolution["best"] and (names := evolution["not_learned_on"]):
        notes.append(f"Not used in learning: {', '.join(names)}.")
    if evolution["best"] and (names := evolution["not_tested_on"]):
        notes.append(f"Not verified, for lack of test instances: {', '.join(names)}.")
    if "validation" not in result:
        notes.append("Nothing was verified on unseen instances. Add: test_instances: 30%")
    if not evolution["generations"]:
        notes.append("The budget did not last for one generation. Raise it.")
    if result["winner"]["is_baseline"]:
        notes.append("No formula was shown to beat the baseline, so the baseline is returned.")
    return notes
