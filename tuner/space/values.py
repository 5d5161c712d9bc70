"""Parameter values: the text that a command gets, and the object that Python gets."""

import re
from math import isfinite
from typing import Any, Self

import numpy as np

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_REAL = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None}


class Value(str):
    """Compares, hashes and prints as the text that the user typed."""

    __slots__ = ("data",)  # a long search holds a million of these
    data: Any

    def __new__(cls, text: str, data: Any) -> Self:
        value = super().__new__(cls, text)
        value.data = data
        return value

    def __getnewargs__(self) -> tuple[str, Any]:  # type: ignore[override]
        return str(self), self.data

    @property
    def number(self) -> float | None:
        is_number = isinstance(self.data, int | float) and not isinstance(self.data, bool)
        return self.data if is_number else None


Candidate = dict[str, Value]
"""The active parameters of a candidate, in the order of the scenario."""


class TableCandidate(Candidate):
    """A column of a cost table. It differs from the other columns even if their values agree."""

    def __init__(self, id: str) -> None:
        self.id = id

    def __eq__(self, other: object) -> bool:
        return getattr(other, "id", self.id) == self.id and dict.__eq__(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other


def typed(text: str) -> Value:
    """Read unquoted text. Unlike in YAML 1.1, `off`, `010` and `1:30` stay words."""
    if _INTEGER.fullmatch(text):
        return Value(text, int(text))
    if _REAL.fullmatch(text) and isfinite(float(text)):
        return Value(text, float(text))
    return Value(text, _WORDS.get(text.lower(), text))


def from_python(data: Any) -> Value:
    """The object, with the text that a command gets for it."""
    if isinstance(data, Value):
        return data
    if isinstance(data, np.generic):
        data = data.item()
    return Value(plain_decimal(data) if isinstance(data, float) else str(data), data)


def plain_decimal(number: float) -> str:
    """No exponent and no needless `.0`, since many solvers can read neither."""
    return np.format_float_positional(number + 0.0, trim="-")


def as_python(candidate: Candidate) -> dict[str, Any]:
    return {name: value.data for name, value in candidate.items()}
