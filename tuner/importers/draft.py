"""The scenario being put together, and what the readers of other tuners' files share."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from tuner.errors import InputError, suggest
from tuner.scenario.node import Node
from tuner.scenario.read_space import MAX_PARAMETERS, read_expression, read_parameters
from tuner.scenario.solver import PLACEHOLDERS
from tuner.scenario.text_files import read_text
from tuner.space.space import Space
from tuner.space.values import Candidate, from_python, typed

MAX_BYTES = 2 * 10**6
MAX_LINE_LENGTH = 20_000

_SHELL_SIGN = re.compile(r"[$`|&;<>*?]")


class Line(NamedTuple):
    """A text, and the place to blame for it."""

    text: str
    at: Node


class Commented(NamedTuple):
    """A value that is written with a comment beside it."""

    value: Any
    comment: str


# A script that was written for one run at a time may reuse the same files.
ONE_WORKER = Commented(1, "remove this to use all cores, if runs can share their folder")


@dataclass
class Definition:
    """A parameter, with either listed `values` or `ends`."""

    at: Node
    flag: str
    values: list[str] = field(default_factory=list)
    ends: tuple[float, float] | None = None
    integer: bool = False
    log: bool = False
    when: Line | None = None

    def require(self, condition: Line) -> None:
        """Add a condition to those that must hold already."""
        parts = [line.text for line in (self.when, condition) if line]
        if len(parts) > 1:
            parts = [f"({part})" if " or " in part else part for part in parts]
        self.when = Line(" and ".join(parts), condition.at)

    def section(self) -> dict[str, Any]:
        """Its keys in a scenario."""
        keys: dict[str, Any] = {"range": list(self.ends)} if self.ends else {"values": self.values}
        if self.ends:
            keys |= {key: True for key in ("integer", "log") if getattr(self, key)}
        return keys | {"flag": self.flag} | ({"when": self.when.text} if self.when else {})


@dataclass
class Draft:
    """Our scenario's keys, and notes on what was changed or left out."""

    source: Path
    folder: Path  # where our scenario goes
    solver: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Definition] = field(default_factory=dict)  # by their original names
    forbidden: list[Line] = field(default_factory=list)
    candidates: list[dict[str, str]] = field(default_factory=list)  # the first is the baseline
    settings: dict[str, Any] = field(default_factory=dict)  # all other keys
    _notes: dict[tuple[str, int, str], None] = field(default_factory=dict)

    def define(self, name: str, definition: Definition) -> None:
        if name in self.parameters:
            raise definition.at.error(f"'{name}' is defined twice", "Remove one.")
        if len(self.parameters) == MAX_PARAMETERS:
            raise definition.at.error(f"over {MAX_PARAMETERS} parameters", "Remove some.")
        if own_name(name) != name:
            self.note(definition.at, f"{name} is called {own_name(name)} here; its flag is kept")
        self.parameters[name] = definition

    def definition(self, name: str, at: Node) -> Definition:
        if name not in self.parameters:
            raise at.error(f"'{name}' is not a parameter", suggest(name, self.parameters))
        return self.parameters[name]

    def checked_space(self) -> Space:
        """Made by the scenario's own readers, which blame the lines that it came from."""
        nodes = {}
        for name, definition in self.parameters.items():
            keys = {key: _node(data, definition.at) for key, data in definition.section().items()}
            if definition.when:
                keys["when"] = _node(*definition.when)
            if own_name(name) in nodes:
                raise definition.at.error(f"'{own_name(name)}' is defined twice", "Rename one.")
            nodes[own_name(name)] = replace(definition.at, content=keys)
        parameters = read_parameters(Node(nodes)).parameters
        return Space(parameters, [read_expression(_node(*r), parameters) for r in self.forbidden])

    def add_candidate(self, space: Space, given: dict[str, str], at: Node) -> None:
        """Inactive values are dropped. Each active parameter must have one of its own values."""
        for name in given:
            self.definition(name, at)
        values = {own_name(name): typed(text) for name, text in given.items()}
        candidate: Candidate = {}
        for parameter in space.parameters:
            value = values.get(parameter.name, typed("NA"))
            spelled = parameter.spelled(value)
            candidate[parameter.name] = value if spelled is None else spelled
        candidate = space.without_inactive(candidate)
        for name, value in candidate.items():
            if space.by_name[name].spelled(value) is None:
                problem = f"{name} is active, but cannot be '{value}'"
                raise at.error(problem, "Give one of its values.")
        if space.allows(candidate):
            self.candidates.append({name: str(value) for name, value in candidate.items()})
        else:
            self.note(at, "this candidate is forbidden, and is left out")

    def note(self, at: Node, text: str) -> None:
        self._notes[str(at.file), at.line or 0, text] = None

    def note_shell_signs(self, at: Node, text: str) -> None:
        """The other tuner ran its command in a shell, and we do not."""
        if sign := _SHELL_SIGN.search(text):
            self.note(at, f"no shell reads this now, so {sign[0]} reaches the solver as it is")

    def note_lines(self) -> list[str]:
        return [
            f"{file}:{line}: {text}" if line else f"{file}: {text}"
            for file, line, text in sorted(self._notes, key=lambda note: note[:2])
        ]

    def set_budget(self, limits: dict[str, float | None], at: Node) -> None:
        """Takes the keys of our `budget`. Zero or None is no limit."""
        if budget := {key: limit for key, limit in limits.items() if limit}:
            self.settings["budget"] = budget["runs"] if list(budget) == ["runs"] else budget
        else:
            self.note(at, "no budget is given: race with --budget RUNS")

    def set_workdir(self, workdir: Path) -> None:
        if (name := path_from(self.folder, workdir)) != ".":
            self.solver["workdir"] = name


def _node(data: Any, at: Node) -> Node:
    if isinstance(data, list):
        return replace(at, content=[_node(item, at) for item in data])
    return at.with_text(data) if isinstance(data, str) else replace(at, content=from_python(data))


def own_name(name: str) -> str:
    """A parameter cannot share its name with a placeholder, such as {seed}."""
    return f"{name}_" if name in PLACEHOLDERS else name


def text_of(path: Path, named_at: Node | None = None, max_bytes: int = MAX_BYTES) -> str:
    if not os.path.isfile(path):  # nor a pipe, which might never end
        problem, remedy = f"there is no file {path}", "Check the path."
        raise named_at.error(problem, remedy) if named_at else InputError(problem, remedy)
    return read_text(path, max_bytes)


def lines_of(path: Path, named_at: Node | None = None, max_bytes: int = MAX_BYTES) -> list[Line]:
    """Without comments, outer blanks and empty lines."""
    lines = []
    for number, raw in enumerate(text_of(path, named_at, max_bytes).split("\n"), start=1):
        if text := raw.partition("#")[0].strip():
            lines.append(Line(text, Node(None, path, number)))
        if len(text) > MAX_LINE_LENGTH:
            problem = f"the line has over {MAX_LINE_LENGTH} characters"
            raise lines[-1].at.error(problem, "Is it the right file?")
    return lines


def located(folder: Path, name: str) -> Path:
    """The path that a name in the other tuner's files means, seen from the folder."""
    return Path(os.path.normpath(folder / os.path.expanduser(name)))


def path_from(folder: Path, path: Path | str) -> str:
    """Relative where the two could move together, and else in full."""
    full, start = os.path.abspath(path), os.path.abspath(folder)
    relative = os.path.relpath(full, start)
    is_sure = os.path.realpath(os.path.join(start, relative)) == os.path.realpath(full)
    return relative if is_sure and os.path.commonpath([full, start]) != os.sep else full


def literal(text: str) -> str:
    """For a template: what looks like a placeholder stays text."""
    return re.sub(r"\{[^\s{}\"']+\}", r"{\g<0>}", text)
