"""What the readers of instance files share: text in, numbers or one clear message out."""

import codecs
import re
from typing import NamedTuple

import numpy as np

# Looked up now, so that a process forked for each run need not import the codec.
_ENCODING = codecs.lookup("utf-8-sig").name
# An older numpy stops at a bad word without raising. A mark after the text shows it read all.
_END_MARK = -987_654_321
_PATTERNS = {
    int: ("a whole number", re.compile(r"[-+]?[0-9]+")),
    float: ("a number", re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")),
}


class InstanceError(ValueError):
    """An instance file that a solver cannot use."""


class InstanceFile(NamedTuple):
    path: str
    text: str

    def error(self, offset: int, message: str) -> InstanceError:
        """An error about the line that holds the character at `offset`."""
        line = self.text.count("\n", 0, offset) + 1
        return InstanceError(f"{self.path}:{line}: {message}")

    def numbers(self, start: int, end: int, kind: type[int] | type[float]) -> np.ndarray:
        """The numbers between two offsets."""
        try:
            numbers = np.fromstring(f"{self.text[start:end]} {_END_MARK}", dtype=kind, sep=" ")
        except ValueError:
            raise self._bad_word(start, end, kind) from None
        if numbers[-1:].tolist() != [_END_MARK] or not np.isfinite(numbers).all():
            raise self._bad_word(start, end, kind)
        return numbers[:-1]

    def _bad_word(self, start: int, end: int, kind: type) -> InstanceError:
        expected, pattern = _PATTERNS[kind]
        for word in re.compile(r"\S+", re.ASCII).finditer(self.text, start, end):
            if not pattern.fullmatch(word[0]):
                return self.error(word.start(), f"found {word[0][:20]!r}; write {expected} here")
        return self.error(start, "a number from here on is too large; scale the numbers down")


def read_instance_file(path: str) -> InstanceFile:
    try:
        with open(path, encoding=_ENCODING, errors="replace") as file:
            return InstanceFile(path, file.read())
    except OSError as error:
        raise InstanceError(f"{path}: {error.strerror}; give the path of an instance") from None
