"""What a journal holds, and how to read one. docs/results.md describes the format."""

import gc
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import ValidationError

from tuner.errors import InputError
from tuner.journal.environment import plain_values
from tuner.journal.lines import check_lines
from tuner.methods.specs import SPECS
from tuner.secrecy import could_be_key, hide_values, is_key

FORMAT = 3  # each earlier format has only some of these lines
FILE_NAME = "journal.jsonl"
TUNING, FINAL, TEST = "tuning", "final", "test"  # there are other phases, such as a subdomain's
_LINES_AT_ONCE = 20_000


class RunRecord(NamedTuple):
    """A run as the journal holds it: raw facts, from which `Scoring` makes a cost."""

    step: int
    candidate: str
    status: str
    cost: float | None
    cpu_s: float
    wall_s: float
    at_s: float  # how long its phase had been going, over all starts
    details: dict[str, Any] | None = None

    def detail(self, name: str) -> Any:
        return self.details.get(name) if self.details else None

    @property
    def was_cut(self) -> bool:
        """Ended by the budget, which says nothing about the candidate."""
        return self.status == "capped" and self.detail("cap_s") is None


StepKey = tuple[str, str, int, str | None]


@dataclass(slots=True)
class Step:
    """One instance with one seed, and the runs on it."""

    phase: str
    instance: str
    seed: int
    effort: str | None
    number: int
    runs: dict[str, RunRecord] = field(default_factory=dict)  # each candidate's latest
    retried: set[str] = field(default_factory=set)
    kind: str | None = None  # of the hosts that made `runs`, when cost is time
    starts: tuple[int, ...] = ()  # those that made its runs
    earlier: Step | None = None  # the same instance and seed, timed on another occasion
    size: int = 0  # if it has an earlier one: how many were to run on it


class Records:
    """All that a journal holds."""

    def __init__(self) -> None:
        self.format = FORMAT
        self.starts: list[dict[str, Any]] = []
        self.runs_before: list[int] = []  # for each start, how many runs there were
        self.candidates: dict[str, dict[str, str]] = {}
        self.instances: dict[str, dict[str, Any]] = {}
        self.steps: list[Step] = []
        self.steps_by_key: dict[StepKey, Step] = {}
        self.runs: list[RunRecord] = []
        self.race: dict[str, Any] | None = None  # the latest `RaceDetails`
        self.validations: dict[str, Any] = {}  # the latest, by the path to its output folder
        self.outputs: set[str] = set()  # labels of files that the solver writes itself
        self.secrets: dict[str, str] = {}  # that earlier formats hold, and that must go no further
        self.whole_bytes = 0  # up to the end of the last complete line

    def take(self, record: Any) -> None:
        """Add the next line."""
        if type(record) is list:
            run = RunRecord(*record)
            step = self.steps[run.step]
            if run.candidate not in self.candidates:
                raise KeyError(run.candidate)
            if self.secrets and run.details:
                texts = run.details.keys() & {"reason", "output"}
                run.details.update({k: hide_values(run.details[k], self.secrets) for k in texts})
            if run.details and (kind := run.details.get("kind", step.kind)) != step.kind:
                if step.kind:  # times from hosts of two kinds cannot be compared
                    step.runs, step.retried = {}, set()
                step.kind = kind
            if run.candidate in step.runs and step.runs[run.candidate].status == "failed":
                step.retried.add(run.candidate)
            step.runs[run.candidate] = run
            if len(self.starts) not in step.starts:
                step.starts += (len(self.starts),)
            self.runs.append(run)
        elif "step" in record:
            instance = self.instances[record["instance"]]["instance"]
            key = record["phase"], instance, record["seed"], record.get("effort")
            earlier, size = self.steps_by_key.get(key), record.get("size", 0)
            self.steps.append(Step(*key, len(self.steps), earlier=earlier, size=size))
            self.steps_by_key[key] = self.steps[-1]
        elif "candidate" in record:
            self.candidates[record["candidate"]] = record["parameters"]
        elif "instance" in record:
            self.instances[record["instance"]] = record
        elif "race" in record:
            self.race = record["race"]
        elif "validate" in record:
            self.validations[record["output"]] = record["validate"]
        elif "outputs" in record:
            self.outputs.update(record["outputs"])
        else:
            self.starts.append(record["start"])
            self.runs_before.append(len(self.runs))
            values = plain_values(record["start"]).items()
            self.secrets |= {name: v for name, v in values if is_key(name, v) or could_be_key(v)}

    def runs_of(self, phase: str) -> list[RunRecord]:
        """Without those of a step that was timed anew."""
        numbers = {step.number for step in self.steps_by_key.values() if step.phase == phase}
        return [run for run in self.runs if run.step in numbers]


def is_race(start: dict[str, Any]) -> bool:
    """Whether a start line names a method, and not a command that races nothing."""
    return start["method"] in SPECS


def command_of(start: dict[str, Any]) -> str:
    """The command that wrote a start line."""
    return SPECS[start["method"]].command if is_race(start) else start["method"]


def read_records(path: Path) -> Records:
    """Safe while a tuner is writing: a last line that is not complete is left out."""
    records = Records()
    gc.disable()  # millions of new objects would start one useless collection after another
    try:
        with path.open("rb") as file:
            header = file.readline()
            if not header.endswith(b"\n"):
                return records
            records.format = _read_format(header, path)
            records.whole_bytes, line = len(header), 2
            while lines := list(islice(file, _LINES_AT_ONCE)):
                is_cut = not lines[-1].endswith(b"\n")
                _take_lines(records, lines[: len(lines) - is_cut], path, line)
                line += len(lines)
                if is_cut:
                    break
    finally:
        gc.enable()
    return records


def _take_lines(records: Records, lines: list[bytes], path: Path, first_line: int) -> None:
    try:
        parsed: Iterable[Any] = check_lines(json.loads(b"[%s]" % b",".join(lines)))
    except ValueError, ValidationError, RecursionError:  # go slowly, to find the line
        parsed = (check_lines([json.loads(line)])[0] for line in lines)
    taken = 0
    try:
        for record in parsed:
            records.take(record)
            taken += 1
    except ValueError, ValidationError, RecursionError, LookupError:
        remedy = "Restore it from a copy, or cut the file off before this line to keep the rest."
        raise InputError("this line is damaged", remedy, path, first_line + taken) from None
    records.whole_bytes += sum(map(len, lines))


def _read_format(header: bytes, path: Path) -> int:
    try:
        version = json.loads(header)["format"]
    except ValueError, LookupError, TypeError:
        raise InputError("this is not a journal", "Choose another --output.", path, 1) from None
    if version not in range(1, FORMAT + 1):
        problem = f"the journal has format {version}, and this release reads up to format {FORMAT}"
        raise InputError(problem, "Upgrade tune.", path, 1)
    return version
