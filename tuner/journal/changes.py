"""Refuse to mix runs of two problems: between starts, and while a race goes on."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from time import monotonic
from typing import Any

from tuner.errors import InputError, TuneError
from tuner.journal.earlier_presets import as_of_today
from tuner.journal.environment import changed_variables
from tuner.journal.fingerprint import OBJECT_AS_A_VALUE, digest, settings_without_keys, stamp
from tuner.journal.records import Records
from tuner.journal.solver_files import FILE_OF_A_VALUE, SolverFiles
from tuner.journal.writer import Journal
from tuner.scenario.model import Scenario

_LOOK_INTERVAL_S = 1.0
_PYTHON = "python"  # its name for `solver.ignore`
_REMEDY = "Undo the change, or race anew with another --output or with --fresh, which keeps them."


def refuse_changes(records: Records, now: dict[str, Any], scenario: Scenario, folder: Path) -> None:
    """Raises InputError if the fingerprint `now`, or an instance, is not as the runs had it."""
    if not records.starts:
        return
    for change, name in _changes(records, now, scenario):
        if not (name and _is_ignored(name, scenario)):
            remedy = f"{_REMEDY}\n  {_how_to_ignore(name)}" if name else _REMEDY
            raise InputError(f"{change} since the runs in {folder} were stored", remedy)
    if not _is_ignored(_PYTHON, scenario):
        _refuse_other_python(records, now, scenario, folder)


def _refuse_other_python(
    records: Records, now: dict[str, Any], scenario: Scenario, folder: Path
) -> None:
    for start in records.starts:
        labels = _cannot_be_compared(start, now) & _watched(start, records)
        differing = (label for label in labels if start["code"][label] != now["code"][label])
        if doubtful := sorted(d for d in differing if not _is_ignored(_name(d), scenario)):
            by = f"under Python {start['python']}" if "python" in start else "by an earlier release"
            raise InputError(
                f"the runs in {folder} were stored {by}, so under Python {now['python']} it is "
                f"not known whether these are still the same: the {', the '.join(doubtful)}",
                f"If you have not changed them, give tuner.tune ignore=[{_PYTHON!r}], or add that "
                "to the list `ignore` under `solver`. Later changes are still noticed.\n"
                "  Otherwise race anew with another output, or with fresh=True.",
            )


def _cannot_be_compared(start: dict[str, Any], now: dict[str, Any]) -> set[str]:
    return set() if start.get("python") == now["python"] else set(now["bound_to_python"])


class FileWatch:
    """Stops a race whose solver changes. A file that its first runs change is its own output."""

    def __init__(
        self, scenario: Scenario, files: SolverFiles, now: dict[str, Any], journal: Journal
    ) -> None:
        labels = _watched(now, journal.records) | files.own.keys()
        self._journal, self._own, self._digests = journal, files.own, now["code"]
        self._paths = {
            label: path
            for label, path in files.paths.items()
            if label in labels and not _is_ignored(_name(label), scenario)
        }
        self._stamps = {label: stamp(path) for label, path in self._paths.items()}
        self._runs_seen, self._has_worked = len(journal.records.runs), False
        self._next_look = 0.0

    def look(self) -> list[str]:
        """Call often. Gives the files that have just turned out to be outputs. Raises TuneError."""
        runs, outputs = self._journal.records.runs, []
        if not self._has_worked and len(runs) > self._runs_seen:
            self._has_worked = any(run.cost is not None for run in runs[self._runs_seen :])
            self._runs_seen = len(runs)
            if outputs := [label for label in self._changed() if label not in self._own]:
                self._journal.append({"outputs": outputs})
                self._paths = {k: path for k, path in self._paths.items() if k not in outputs}
        if monotonic() >= self._next_look:
            self._next_look = monotonic() + _LOOK_INTERVAL_S
            for label in self._changed():
                if self._has_worked or label in self._own:
                    self._refuse_other_content(label)
        return [*map(_name, outputs)]

    def _refuse_other_content(self, label: str) -> None:
        path = self._paths[label]
        if not os.path.exists(path):  # an outage, if runs fail
            return
        if digest(path) != self._digests.get(label):
            remedy = "Put it back and run the same command, or start again with --fresh."
            hint = _how_to_ignore(_name(label))
            raise TuneError(f"{path} was changed during the race\n  {remedy}\n  {hint}")
        self._stamps[label] = stamp(path)

    def _changed(self) -> list[str]:
        return [label for label, path in self._paths.items() if stamp(path) != self._stamps[label]]


def _changes(
    records: Records, now: dict[str, Any], scenario: Scenario
) -> Iterator[tuple[str, str]]:
    """Each in words, with its name for `solver.ignore` if it may be of no consequence."""
    is_known = not scenario.solver.is_the_caller
    if now["workdir"] and (moved := _other_folder(records.starts[-1], now["workdir"], scenario)):
        yield f"the solver's working folder has changed from {moved}", "workdir"
    for start in records.starts:
        settings, upgraded = settings_without_keys(start["settings"]), as_of_today(start)
        for key, value in now["settings"].items():
            if value not in (settings.get(key), upgraded["settings"].get(key)):
                yield f"{key} has changed from {settings.get(key)!r} to {value!r}", ""
        for name in changed_variables(start, now["env"]):
            yield f"{name} in solver.env has changed", name
        for name, before in start["flags"].items():
            if now["flags"].get(name, before) != before:
                yield f"the flag of parameter {name} has changed", ""
        labels = (_watched(start, records) & now["code"].keys()) - _cannot_be_compared(start, now)
        for label in sorted(labels) if is_known else ():
            if now["code"][label] not in (start["code"][label], upgraded["code"][label]):
                yield f"the solver's {label} has changed", _name(label)
        for label, before in start.get("versions", {}).items():
            if (version := now["versions"].get(label, before)) != before:
                yield f"the solver's {label} has changed from {before} to {version}", _name(label)
    yield from ((change, "") for change in _changed_instances(records, scenario))


def _other_folder(start: dict[str, Any], today: dict[str, str], scenario: Scenario) -> str | None:
    """Not if the project was moved, or was copied together with its results."""
    if before := start.get("workdir"):
        path, is_other = before["path"], all(before[key] != today[key] for key in today)
    else:  # earlier formats hold only the scenario's path, as it was typed
        file = start["scenario_file"] or ""
        path = os.path.realpath(os.path.dirname(file))
        holds_results = set(Path(today["from_output"]).parts) <= {os.pardir}
        is_other = os.path.isfile(file) and path != os.path.realpath(scenario.folder)
        is_other &= not holds_results
    return f"{path} to {today['path']}" if is_other and os.path.isdir(path) else None


def _watched(start: dict[str, Any], records: Records) -> set[str]:
    """A file that was not there at first is the solver's output, unless a new value names it."""
    first = next((each for each in records.starts if "stamps" in each), start)
    return {
        label
        for label in start["code"]
        if "stamps" not in start
        or label in first["code"]
        or label.startswith((FILE_OF_A_VALUE, OBJECT_AS_A_VALUE))
    } - records.outputs


def _changed_instances(records: Records, scenario: Scenario) -> Iterator[str]:
    instances = scenario.all_instances
    if records.runs and not any(instance.name in records.instances for instance in instances):
        yield "the whole set of instances has changed"
    for instance in instances:
        # One with arguments after its path may have been stored as a mere name.
        if (stored := records.instances.get(instance.name)) and (
            stored["sha256"] or instance.is_file
        ):
            if not (path := instance.path):
                yield f"the instance file {instance.name} has gone"
            elif stored["stamp"] != stamp(path) and stored["sha256"] != digest(path):
                yield f"the instance file {instance.name} has changed"


def _name(label: str) -> str:
    """The label without its kind."""
    return label.removeprefix(FILE_OF_A_VALUE).partition(" ")[2] or label


def _is_ignored(name: str, scenario: Scenario) -> bool:
    spellings = name, os.path.normpath(name)
    return any(p == n or fnmatchcase(n, p) for p in scenario.solver.ignore for n in spellings)


def _how_to_ignore(name: str) -> str:
    return f"If it cannot change a run's result, add {name!r} to the list `ignore` under `solver`."
