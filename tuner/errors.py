"""The errors that users see as one message, without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
lazy from difflib import get_close_matches

from tuner.printable import printable


class TuneError(Exception):
    """The work cannot go on. Finished runs are kept."""

    exit_status = 1

    def __str__(self) -> str:
        return printable(super().__str__())  # here, since a program's traceback shows it too


class InputError(TuneError):
    """A mistake in what the user gave, with where it is and how to mend it."""

    exit_status = 2

    def __init__(
        self,
        problem: str,
        remedy: str = "",
        file: Path | str | None = None,
        line: int | None = None,
        key: str = "",
    ) -> None:
        place = f"{file}:{line}" if file and line else str(file or "")
        text = ": ".join(part for part in (place, key, problem) if part)
        super().__init__(f"{text}\n  {remedy}" if remedy else text)
        self.problem, self.remedy = problem, remedy


@contextmanager
def explained(problem: str, remedy: str, file: Path | str) -> Iterator[None]:
    """Turns an OSError into an InputError, with the system's own reason after the problem."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{problem} ({error.strerror})", remedy, file) from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for an unknown word: the nearest choice, or else the choices."""
    by_lower = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower()[:100], by_lower, n=1):
        return f"Did you mean '{by_lower[close[0]]}'?"
    names = list(by_lower.values())
    if not names:
        return "Remove it."
    return f"Use one of: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
