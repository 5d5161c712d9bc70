"""The scenario being put together, with notes on what was changed or left out."""

import re
from dataclasses import dataclass, field, replace
from math import floor, log10
from pathlib import Path
from typing import Any, NamedTuple

from tuner.errors import suggest
from tuner.importers.files import Line, path_from
from tuner.importers.shell import special_sign
from tuner.scenario.node import Node
from tuner.scenario.number_marks import doubtful_point
from tuner.scenario.read_space import MAX_PARAMETERS, read_expression, read_parameters
from tuner.scenario.solver import PLACEHOLDERS
from tuner.space.space import Space
from tuner.space.values import Candidate, from_python, typed

_RESERVED = (*PLACEHOLDERS, "and", "or", "not", "in")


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
    step: float | None = None
    is_ordinal: bool = False
    when: Line | None = None
    default: str | None = None
    spellings: dict[str, str] = field(default_factory=dict)  # irace's listed values, and ours

    def require(self, condition: Line) -> None:
        """Add a condition to those that must hold already."""
        parts = [line.text for line in (self.when, condition) if line]
        if len(parts) > 1:
            parts = [f"({part})" if " or " in part else part for part in parts]
        self.when = Line(" and ".join(parts), condition.at)

    @property
    def only_value(self) -> str | None:
        """Set if the parameter is fixed, also by a range with equal ends."""
        if self.ends:
            return str(from_python(self.ends[0])) if self.ends[0] == self.ends[1] else None
        return self.values[0] if len(self.values) == 1 else None

    def own_value(self, text: str) -> str:
        """Our spelling of a value that the other tuner's files give. A number goes to its step."""
        if self.ends and self.step and (number := typed(text).number) is not None:
            steps = round((number - self.ends[0]) / self.step, 0)
            return str(round(self.ends[0] + steps * self.step, 12 - floor(log10(self.step))))
        return self.spellings.get(text, text)

    def section(self) -> dict[str, Any]:
        """Its keys in a scenario."""
        keys: dict[str, Any] = {"values": self.values or [self.only_value]}
        if self.ends and self.only_value is None:
            is_whole = self.integer and all(end % 1 == 0 for end in self.ends)
            keys = {"range": [int(end) if is_whole else end for end in self.ends]}
            keys |= {key: x for key in ("integer", "log", "step") if (x := getattr(self, key))}
        if self.default is not None:
            keys["default"] = self.default
        return keys | {"flag": self.flag} | ({"when": self.when.text} if self.when else {})


@dataclass
class Draft:
    """Our scenario's keys, and notes on what was changed or left out."""

    source: Path
    folder: Path  # where our scenario goes
    solver: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Definition] = field(default_factory=dict)  # by their original names
    forbidden: list[Line] = field(default_factory=list)
    candidates: list[dict[str, str]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # all other keys
    instance_words: set[str] = field(default_factory=set)  # all that the solver gets for them
    _notes: dict[tuple[str, int, str], None] = field(default_factory=dict)

    def define(self, name: str, definition: Definition) -> None:
        if name in self.parameters:
            raise definition.at.error(f"'{name}' is defined twice", "Remove one.")
        if len(self.parameters) == MAX_PARAMETERS:
            raise definition.at.error(f"over {MAX_PARAMETERS} parameters", "Remove some.")
        if own_name(name) != name:
            self.note(definition.at, f"{name} is called {own_name(name)} here; its flag is kept")
        if (place := doubtful_point(definition.values)) is not None:
            value = definition.values[place]
            self.note(definition.at, f"{value} is passed as it is: its point marks no thousands")
        self.parameters[name] = definition

    def definition(self, name: str, at: Node) -> Definition:
        if name not in self.parameters:
            raise at.error(f"'{name}' is not a parameter", suggest(name, self.parameters))
        return self.parameters[name]

    @property
    def has_defaults(self) -> bool:
        """Then they are the baseline. Otherwise the first candidate is."""
        return any(definition.default is not None for definition in self.parameters.values())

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
        if sign := special_sign(text):
            self.note(at, f"no shell reads this now, so {sign} reaches the solver as it is")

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
    """A name must not be taken for a placeholder, or for a keyword or a number in a condition."""
    name = re.sub(r"[\s{}\"']", "_", name)
    return f"{name}_" if name in _RESERVED or typed(name).number is not None else name
