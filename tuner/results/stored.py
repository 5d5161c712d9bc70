"""Read the results of an output folder. It takes no lock, so a race may be running."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from tuner.errors import InputError, explained
from tuner.journal.records import FILE_NAME, Records, read_records
from tuner.results.folder import DETAILS, RESULT
from tuner.results.types import DETAILS_FORMAT, RaceDetails, RaceResult, ValidateResult

_REMEDY = "Run the command that made this folder again: it writes the file from stored runs."


def read_race(folder: Path) -> tuple[RaceDetails | None, Records]:
    """The folder's race, if it has stored a standing yet, and its journal.

    `details.json` is newer than the journal's result while a race runs, and a journal of format 1
    holds no result at all. Otherwise the file is only a copy, which may be lost or damaged.
    """
    details, damage = None, None
    try:
        # The file first: a running race's journal then holds every run that it counts.
        details = read_typed(folder / DETAILS, RaceDetails)
    except InputError as error:
        damage = error
    records = read_journal(folder)
    if damage and not records.race:
        raise damage
    return details or journal_details(records, folder), records


def read_result(folder: Path) -> RaceResult | ValidateResult | None:
    """That of the last command that ended here: from its file, or else from the journal."""
    path, damage = folder / RESULT, None
    try:
        if (content := _read_json(path)) is not None:
            if isinstance(content, dict) and "validations" in content:
                return from_json(content, ValidateResult, path)
            return from_json(content, RaceResult, path)
    except InputError as error:
        damage = error
    records = read_journal(folder)
    if details := journal_details(records, folder):
        return details.result
    if own := records.validations.get("."):
        return from_json(own, ValidateResult, folder / FILE_NAME)
    if damage:
        raise damage
    return None


def journal_details(records: Records, folder: Path) -> RaceDetails | None:
    """Those of the last race that ended."""
    return from_json(records.race, RaceDetails, folder / FILE_NAME) if records.race else None


def read_journal(folder: Path) -> Records:
    """Empty if the folder has none."""
    path = folder / FILE_NAME
    with explained("cannot be read", "Check its permissions.", path):
        return read_records(path) if path.exists() else Records()


def read_typed[T](path: Path, kind: type[T]) -> T | None:
    """None if there is no such file."""
    content = _read_json(path)
    return None if content is None else from_json(content, kind, path)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", _REMEDY, path) from None
    except ValueError as error:
        line = getattr(error, "lineno", None)
        raise InputError("this file is damaged", _REMEDY, path, line) from None


def from_json[T](content: Any, kind: type[T], path: Path) -> T:
    """Stored JSON as today's type. `path` is where it came from."""
    with suppress(msgspec.ValidationError, LookupError, TypeError, AttributeError):
        if content["format"] <= DETAILS_FORMAT:
            return msgspec.convert(_upgraded(content, kind), kind)
    raise InputError("this is not a result that this release can read", _REMEDY, path)


def _upgraded(content: Any, kind: type) -> Any:
    if kind is RaceResult:  # the earliest results lack two keys
        failures = {"runs": content["runs"]} | content["failures"]
        return {"is_catching_up": False} | content | {"failures": failures}
    if kind is not RaceDetails or content["format"] != 1:
        return content
    exits = {}
    # Format 1 has each exit as a sentence, which for a test starts with its step.
    for id, sentence in content["exits"].items():
        dated = re.fullmatch(r"after (\d+) instances: (.*)", sentence)
        step, text = (int(dated[1]), dated[2]) if dated else (None, sentence)
        exits[id] = {"reason": "as_worded", "facts": [text], "step": step}
    return content | {"result": _upgraded(content["result"], RaceResult), "exits": exits}
