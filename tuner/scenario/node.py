"""A piece of a scenario that knows where it came from, so that every mistake can be placed."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf, nan
from pathlib import Path
from typing import Any

import numpy as np

from tuner.errors import InputError, suggest
from tuner.scenario import number_marks
from tuner.space.values import Value, from_python, typed

RELATIVE_PATHS = "Paths are relative to the scenario file."
SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
SWITCHES |= {"false": False, "no": False, "off": False, "0": False}
_SECRET_KEY = re.compile(r"(solver\.)?(<<\.)?env(ironment)?(\.|$)", re.IGNORECASE)
_CITED = re.compile(r"'.*'|\{.*\}|(?<=\*)\S+(?= is)", re.DOTALL)


@dataclass(frozen=True)
class Node:
    """Its readers, such as `text` and `number`, raise an InputError with file, line and key."""

    content: Value | list[Node] | dict[str, Node] | None
    file: Path | None = None
    line: int | None = None
    key: str = ""
    unquoted: str = ""  # a value, or a list in brackets, as it was typed, without what is in quotes

    def __str__(self) -> str:
        if isinstance(self.content, dict):
            return "{" + ", ".join(f"{key}: {node}" for key, node in self.content.items()) + "}"
        if isinstance(self.content, list):
            return f"[{', '.join(map(str, self.content))}]"
        return str(self.content or "")

    def error(self, problem: str, remedy: str) -> InputError:
        if is_secret(self.key):
            problem, remedy = (_CITED.sub("...", text) for text in (problem, remedy))
        return InputError(problem, remedy, self.file, self.line, self.key)

    def with_text(self, text: str) -> Node:
        """The same place, to read a part of the text or a respelling of it."""
        return replace(self, content=typed(text))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give this node's place to errors from code that only saw its text."""
        try:
            yield
        except InputError as error:
            raise self.error(error.problem, error.remedy) from None

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.content, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.content, list)

    def entries(self) -> dict[str, Node]:
        """A mapping whose keys the user chooses."""
        if not isinstance(self.content, dict):
            remedy = "Write `name: value` pairs, with a space after each colon."
            raise self.error("expected a mapping", remedy)
        return self.content

    def section(self, allowed: Collection[str]) -> dict[str, Node]:
        """A mapping with our keys, in any letter case. A key without a value is left out."""
        found: dict[str, Node] = {}
        for spelling, node in self.entries().items():
            key = spelling.lower().replace("-", "_").replace(" ", "_")
            if key not in allowed:
                raise node.error("unknown key", suggest(key, allowed))
            if key in found:
                raise node.error("this key appears twice", "Remove one.")
            found[key] = node
        return {key: node for key, node in found.items() if not node._is_blank()}

    def items(self) -> list[Node]:
        """A list; a single item needs no brackets."""
        return self.content if isinstance(self.content, list) else [self]

    def value(self) -> Value:
        if isinstance(self.content, dict) and len(self.content) == 1:
            [(name, inner)] = self.content.items()
            if inner.content is None:  # YAML reads an unquoted {placeholder} as a mapping
                return Value(f"{{{name}}}", f"{{{name}}}")
        if not isinstance(self.content, Value):
            remedy = "Give one value. Quote it if it holds brackets, or a colon and a space."
            raise self.error("expected a single value", remedy)
        return self.content

    def text(self) -> str:
        text = str(self.value())
        if "\0" in text:
            raise self.error("the text holds a NUL character", "Remove it.")
        return text

    def path(self, folder: Path) -> Path:
        """Seen from the folder; `~` is the user's home."""
        return folder / os.path.expanduser(self.text())

    def choice(self, choices: Collection[str]) -> str:
        """The choice that is meant, whatever the letter case and punctuation."""
        if self.text() in choices:
            return self.text()
        meant = [choice for choice in choices if _letters(choice) == _letters(self.text())]
        if len(meant) != 1:
            raise self.error(f"'{self.text()}' is not known", suggest(self.text(), choices))
        return meant[0]

    def switch(self) -> bool:
        if self.text().lower() not in SWITCHES:
            raise self.error(f"'{self.text()}' is not a switch", "Write true or false.")
        return SWITCHES[self.text().lower()]

    def number(self, low: float = -inf, high: float = inf) -> float:
        if low <= (number_marks.as_thousands(self.text()) or nan) <= high:
            refuse_doubtful_points([self])
        return self.plain_number(low, high)

    def plain_number(self, low: float = -inf, high: float = inf) -> float:
        """For a number whose point is known to mark decimals."""
        number = typed(self.text().replace("_", "")).number
        if number is None:
            remedy = "Write it like 1500, 0.25 or 1e3, with no decimal comma or thousands mark."
            if number_marks.is_marked(self.text()):
                remedy = number_marks.advice(self.text())
            raise self.error(f"'{self.text()}' is not a number", remedy)
        if not low <= number <= high:
            span = f"at least {low:g}" if high == inf else f"from {low:g} to {high:g}"
            raise self.error(f"{self.text()} is out of range", f"It must be {span}.")
        return number

    def numbers(self, low: float = -inf, high: float = inf) -> list[float]:
        """A list of them, which show each other's meaning: 1.000 is one beside 0.125."""
        self.refuse_split_number()
        refuse_doubtful_points(self.items())
        return [item.plain_number(low, high) for item in self.items()]

    def integer(self, low: float = -inf, high: float = inf) -> int:
        if "." in self.text() and number_marks.as_thousands(self.text()):
            raise self.doubtful_point()
        number = self.plain_number(low, high)
        if number != int(number):
            raise self.error(f"{self.text()} is not a whole number", "Round it.")
        return int(number)

    def doubtful_point(self) -> InputError:
        problem = f"the point in {self.text()} may mark decimals or thousands"
        return self.error(problem, number_marks.advice(self.text()))

    def refuse_split_number(self) -> None:
        if self.is_list and (number := number_marks.split_number(self.unquoted)):
            problem = f"the comma in {number} may be part of a number, or separate two"
            remedy = f"{number_marks.advice(number)} For two, put a space after every comma."
            raise self.error(problem, remedy)

    def share(self) -> float:
        """Strictly between 0 and 1, written like `0.2` or `20%`."""
        text = self.text()
        digits = self.with_text(text.removesuffix("%").strip())
        share = digits.plain_number() / (100 if text.endswith("%") else 1)
        if not 0 < share < 1:
            raise self.error(f"{text} is not between 0 and 1", "Write it like 0.95 or 95%.")
        return share

    def _is_blank(self) -> bool:
        is_null = isinstance(self.content, Value) and self.content.data is None
        return self.content is None or is_null


def is_secret(key: str) -> bool:
    """Whether it is `solver.env` or lies under it, so that no message may cite its text."""
    return bool(_SECRET_KEY.match(key))


def refuse_doubtful_points(nodes: Sequence[Node]) -> None:
    """Python's own numbers are never in doubt."""
    typed_in = [node for node in nodes if node.file or node.key.startswith("--")]
    if (place := number_marks.doubtful_point([node.text() for node in typed_in])) is not None:
        raise typed_in[place].doubtful_point()


def python_node(data: Any, key: str = "") -> Node:
    """A scenario, or a part of one, that was given as Python objects or on the command line."""
    if isinstance(data, Mapping):
        prefix = f"{key}." if key else ""
        return Node({str(k): python_node(v, f"{prefix}{k}") for k, v in data.items()}, key=key)
    if isinstance(data, set | frozenset):
        data = sorted(data, key=str)
    if isinstance(data, list | tuple | range | np.ndarray):
        return Node([python_node(item, key) for item in data], key=key)
    return Node(from_python(data), key=key)


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower()))
