"""Read an output folder, whichever command wrote it and however far that has come."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tuner.commands.folder import DETAILS, RESULT, VALIDATION
from tuner.errors import InputError
from tuner.journal.records import FILE_NAME, FORMAT, TEST, Records, read_records
from tuner.report.words import Entry


@dataclass(frozen=True)
class Folder:
    path: Path
    records: Records
    details: Entry  # empty if there is no race, or it has only just begun
    result: Entry  # the race's; empty when `details` is
    validations: list[Entry]

    @property
    def start(self) -> Entry:
        """The latest start of the command that the page is about."""
        own = [s for s in self.records.starts if (s["method"] != "validate") == bool(self.result)]
        return (own or self.records.starts or [{}])[-1]

    @property
    def name(self) -> str:
        file = self.start.get("scenario_file")
        return Path(file).stem if file else self.path.resolve().name

    @property
    def is_unfinished(self) -> bool:
        return self.result.get("stop_reason") in ("running", "interrupted")

    @property
    def validation(self) -> Entry | None:
        """The one that gives the verdict."""
        if not self.result:
            return self.validations[0] if self.validations else None
        # When the best formula of `tune evolve` fails its test, the baseline is the winner.
        tested = self.result.get("validation", {}).get("candidate") or self.result["winner"]
        own = (v for v in self.validations if tested and v["candidate"]["id"] == tested["id"])
        return next(own, None)

    def candidate(self, id: str) -> Entry:
        """One that has run, in the shape that `words.settings` takes."""
        is_baseline = id == self.details["baseline"]
        return {"id": id, "as_typed": self.records.candidates[id], "is_baseline": is_baseline}


def read_folder(path: Path) -> Folder:
    if not any(os.path.isfile(path / name) for name in (FILE_NAME, RESULT)):
        problem = "this is not an output folder" if os.path.exists(path) else "no such folder"
        raise InputError(problem, _where_to_look(path), path)
    # The details first: a running race's journal then holds every run that they count.
    details = _read_json(path / DETAILS, "result")
    records = _read_journal(path)
    if details and records.starts:
        validations = _race_validations(path, details["result"], records)
        return Folder(path, records, details, details["result"], validations)
    stored = _read_json(path / RESULT, "stop_reason")
    if stored and "validations" not in stored:
        remedy = "Copy the whole output folder, or run the race again."
        raise InputError(f"{FILE_NAME if details else DETAILS} is missing", remedy, path)
    validations = stored.get("validations", [])
    if validations and not records.starts:
        theirs = _read_journal(path / stored["journal_folder"])
        records = theirs if _holds_runs_of(theirs, validations[0]) else records
    return Folder(path, records, {}, {}, validations)


def _race_validations(path: Path, result: Entry, records: Records) -> list[Entry]:
    """The race's own, and those of `tune validate`. For each candidate, the one with most runs."""
    later = _read_json(path / VALIDATION, "validations").get("validations", [])
    with suppress(InputError):  # another folder's trouble must not cost this one its report
        beside = path.resolve().parent / "validate" / RESULT
        later += _read_json(beside, "validations").get("validations", [])
    found = [result["validation"]] if result.get("validation") else []
    found += [validation for validation in later if _holds_runs_of(records, validation)]
    by_candidate: dict[str, Entry] = {}
    for validation in found:
        known = by_candidate.setdefault(validation["candidate"]["id"], validation)
        if validation["runs"] > known["runs"]:
            by_candidate[validation["candidate"]["id"]] = validation
    return list(by_candidate.values())


def _holds_runs_of(records: Records, validation: Entry) -> bool:
    tests = {step.instance: step.runs for step in records.steps if step.phase == TEST}
    instances = [name for s in validation["subdomains"].values() for name in s["by_instance"]]
    return all(
        records.candidates.get(entry["id"]) == entry["as_typed"]
        and all(entry["id"] in tests.get(name, ()) for name in instances)
        for entry in (validation["candidate"], validation["baseline"])
    )


def _read_journal(folder: Path) -> Records:
    try:
        return read_records(folder / FILE_NAME)
    except (FileNotFoundError, NotADirectoryError):
        return Records()
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise InputError(problem, "Check its permissions.", folder / FILE_NAME) from None


def _read_json(path: Path, key: str) -> Entry:
    """Empty if there is no such file."""
    remedy = "Run the command that made this folder again: it writes the file from stored runs."
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", remedy, path) from None
    except ValueError as error:
        line = getattr(error, "lineno", None)
        raise InputError("this file is damaged", remedy, path, line) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT or key not in content:
        raise InputError("this is not a race's result that this release can read", remedy, path)
    return content


def _where_to_look(path: Path) -> str:
    patterns = (path, "*"), (path, "*/*"), (Path("results") / path.stem, "*")
    found = [file for top, depth in patterns for file in sorted(top.glob(f"{depth}/{FILE_NAME}"))]
    if path.name in (FILE_NAME, RESULT, DETAILS) and os.path.isfile(path):
        found = [path]
    if found:
        return f"Did you mean: tune report {found[0].parent}"
    return "Give the folder that a race wrote, such as results/SCENARIO-NAME/race."
