"""The scenario being put together, and what the readers of other tuners' files share."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.scenario.node import Node
from tuner.scenario.read_space import MAX_PARAMETERS
from tuner.scenario.solver import PLACEHOLDERS
from tuner.scenario.text_files import read_text

MAX_BYTES = 2 * 10**6
MAX_LINE_LENGTH = 20_000

_SHELL_SIGN = re.compile(r"[$`|&;<>*?]")


class Line(NamedTuple):
    text: str
    at: Node


class Commented(NamedTuple):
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

    def note(self, at: Node, text: str) -> None:
        self._notes[str(at.file), at.line or 0, text] = None

    def note_shell_signs(self, at: Node, text: str) -> None:
        if sign := _SHELL_SIGN.search(text):
            self.note(at, f"no shell reads this now, so {sign[0]} reaches the solver as it is")

    def note_lines(self) -> list[str]:
        return [
            f"{file}:{line}: {text}" if line else f"{file}: {text}"
            for file, line, text in sorted(self._notes, key=lambda note: note[:2])
        ]

    def set_workdir(self, workdir: Path) -> None:
        if (name := path_from(self.folder, workdir)) != ".":
            self.solver["workdir"] = name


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
    return Path(os.path.normpath(folder / os.path.expanduser(name)))


def path_from(folder: Path, path: Path | str) -> str:
    """Relative where the two could move together, and else in full."""
    full, start = os.path.abspath(path), os.path.abspath(folder)
    relative = os.path.relpath(full, start)
    is_sure = os.path.realpath(os.path.join(start, relative)) == os.path.realpath(full)
    return relative if is_sure and os.path.commonpath([full, start]) != os.sep else full


def shell_words(text: str, at: Node) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise at.error(f"cannot be split into words ({error})", "Close the quote.") from None


def literal(text: str) -> str:
    """For a template: what looks like a placeholder stays text."""
    return re.sub(r"\{[^\s{}\"']+\}", r"{\g<0>}", text)


def quoted(value: str, at: Node) -> str:
    """For a condition."""
    if '"' in value and "'" in value:
        raise at.error("a condition cannot name a value with both kinds of quote", "Remove one.")
    return f"'{value}'" if '"' in value else f'"{value}"'
