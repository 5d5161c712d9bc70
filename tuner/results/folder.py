"""The output folder: its files, and how to put old ones aside without losing any."""

import json
import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tuner.errors import InputError
from tuner.journal.records import FILE_NAME
from tuner.journal.writer import lock, writing
from tuner.methods.specs import SPECS
from tuner.scenario.model import Scenario

RESULT, DETAILS, RUNS = "result.json", "details.json", "runs.csv"
VALIDATION, REPORT, LOG_FOLDER = "validation.json", "report.html", "failures"
_RESULTS = (RESULT, DETAILS, RUNS, VALIDATION)
_TABLE = ("costs.csv", "candidates.csv")


def default_folder(scenario: Scenario, command: str) -> Path:
    return Path("results") / scenario.name / command


def refuse_foreign_files(folder: Path, writes_table: bool) -> None:
    """Never write over a file that we did not write."""
    is_ours = os.path.exists(folder / FILE_NAME)
    foreign = [] if is_ours else [*_RESULTS]
    if writes_table and not (is_ours and _holds_our_table(folder)):
        foreign += _TABLE
    for name in foreign:
        if os.path.exists(folder / name):
            problem = f"this folder already holds a {name} that would be overwritten"
            raise InputError(problem, "Choose another --output.", folder)


def set_aside(folder: Path) -> Path | None:
    """Move our files to a new folder beside this one. Any other files stay."""
    if not os.path.exists(folder / FILE_NAME):
        return None
    with lock(folder):
        names = [*_RESULTS, LOG_FOLDER, REPORT, FILE_NAME]
        if _holds_our_table(folder):
            names[:0] = _TABLE
        folder = folder.resolve() if folder.name in ("", "..") else folder
        options = (folder.with_name(f"{folder.name}.old-{number}") for number in count(1))
        aside = next(option for option in options if not option.exists())
        with writing(folder):
            aside.mkdir()
            for name in names:
                if (folder / name).exists():
                    (folder / name).rename(aside / name)
        return aside


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    """Readers see the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.new")
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps(content, indent=indent, allow_nan=False) + "\n")
        draft.replace(path)


def _holds_our_table(folder: Path) -> bool:
    """Reads only the journal's starts, since one that is damaged must still be put aside."""
    with (folder / FILE_NAME).open("rb") as file:
        for line in file:
            if line.startswith(b'{"start"'):
                with suppress(ValueError, LookupError):
                    if SPECS[json.loads(line)["start"]["method"]].runs_all_alike:
                        return True
    return False
