"""An output folder as a whole, whichever command wrote it and however far that came."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tuner.errors import InputError
from tuner.journal.records import FILE_NAME, TEST, Records, is_race
from tuner.results.advice import from_validation, with_plain_flags, without_runs
from tuner.results.folder import DETAILS, RESULT, VALIDATION
from tuner.results.stored import from_json, read_journal, read_race, read_result, read_typed
from tuner.results.types import Advice, RaceDetails, RaceResult, ValidateResult, Validation


@dataclass(frozen=True)
class OutputFolder:
    """`validations` has one for each candidate that was tested."""

    path: Path
    records: Records
    details: RaceDetails | None  # None if there is no race, or it has only just begun
    validations: list[Validation]

    @property
    def result(self) -> RaceResult | None:
        return self.details.result if self.details else None

    @cached_property
    def starts(self) -> list[dict[str, Any]]:
        """Those of the command that the folder is about: the race, or else the validation."""
        starts = self.records.starts
        return [s for s in starts if is_race(s) == bool(self.details)] or starts

    @property
    def name(self) -> str:
        file = self.starts and self.starts[-1]["scenario_file"]
        return Path(file).stem if file else self.path.resolve().name

    @property
    def validation(self) -> Validation | None:
        """The one that gives the verdict."""
        if not (result := self.result):
            return self.validations[0] if self.validations else None
        # When the best formula of `tune evolve` fails its test, the baseline is the winner.
        tested = result.validation.candidate if result.validation else result.winner
        return next((v for v in self.validations if tested and v.candidate.id == tested.id), None)

    @cached_property
    def advice(self) -> Advice | None:
        """The race's own, unless a later validation knows better or an earlier release had none."""
        result, validation = self.result, self.validation
        own = result.advice if result else None
        if result and own and (result.is_unfinished or validation is result.validation):
            return own
        if validation and not (result and result.is_unfinished):
            advice, entry = from_validation(validation), validation.candidate
        elif result and result.winner:
            advice, entry = without_runs(result, self.baseline_settings is not None), result.winner
        else:
            return None
        if own and result and result.winner and result.winner.changes == entry.changes:
            spelling = own.flags, own.left_out, own.baseline_is_defaults
            advice.flags, advice.left_out, advice.baseline_is_defaults = spelling
            return advice
        return with_plain_flags(advice, entry, self.baseline_settings or {})

    @property
    def baseline_settings(self) -> dict[str, str] | None:
        """None if there is no baseline, or it has not run."""
        if self.validation:
            return self.validation.baseline.as_typed
        return self.records.candidates.get((self.details and self.details.baseline) or "")


def open_folder(path: Path) -> OutputFolder:
    if not any(os.path.isfile(path / name) for name in (FILE_NAME, RESULT)):
        problem = "this is not an output folder" if os.path.exists(path) else "no such folder"
        raise InputError(problem, _where_to_look(path), path)
    details, records = read_race(path)
    if details and records.starts:
        return OutputFolder(
            path, records, details, _race_validations(path, details.result, records)
        )
    stored = read_result(path)
    if isinstance(stored, RaceResult):
        remedy = "Copy the whole output folder, or run the race again."
        raise InputError(f"{DETAILS if records.starts else FILE_NAME} is missing", remedy, path)
    if stored and stored.validations and not records.starts:
        theirs = read_journal(path / stored.journal_folder)
        records = theirs if _holds_runs_of(theirs, stored.validations[0]) else records
    return OutputFolder(path, records, None, stored.validations if stored else [])


def _race_validations(path: Path, result: RaceResult, records: Records) -> list[Validation]:
    """The race's own, and those of `tune validate`. For each candidate, the one with most runs."""
    later: list[ValidateResult | None] = [
        from_json(each, ValidateResult, path / FILE_NAME) for each in records.validations.values()
    ]
    # What was validated while the journal had format 1 stands only in these files.
    for file in (path / VALIDATION, path.resolve().parent / "validate" / RESULT):
        with suppress(InputError):  # their trouble must not cost the race its own result
            later.append(read_typed(file, ValidateResult))
    found = [result.validation] if result.validation else []
    found += [v for each in later if each for v in each.validations if _holds_runs_of(records, v)]
    by_candidate: dict[str, Validation] = {}
    for validation in found:
        if validation.runs > by_candidate.setdefault(validation.candidate.id, validation).runs:
            by_candidate[validation.candidate.id] = validation
    return list(by_candidate.values())


def _holds_runs_of(records: Records, validation: Validation) -> bool:
    tests = {step.instance: step.runs for step in records.steps if step.phase == TEST}
    instances = [name for s in validation.subdomains.values() for name in s.by_instance]
    return all(
        records.candidates.get(entry.id) == entry.as_typed
        and all(entry.id in tests.get(name, ()) for name in instances)
        for entry in (validation.candidate, validation.baseline)
    )


def _where_to_look(path: Path) -> str:
    patterns = (path, "*"), (path, "*/*"), (Path("results") / path.stem, "*")
    found = [file for top, depth in patterns for file in sorted(top.glob(f"{depth}/{FILE_NAME}"))]
    if path.name in (FILE_NAME, RESULT, DETAILS) and os.path.isfile(path):
        found = [path]
    if found:
        return f"Did you mean: tune report {found[0].parent}"
    return "Give the folder that a race wrote, such as results/SCENARIO-NAME/race."
