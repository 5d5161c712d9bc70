"""Read the text and CSV files that people type, or save from a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError

MAX_DATA_FILE_BYTES = 500 * 10**6

_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path, max_bytes: int = MAX_DATA_FILE_BYTES) -> str:
    try:
        if path.stat().st_size > max_bytes:
            limit = f"{max_bytes / 10**6:g} MB"
            raise InputError(f"the file is larger than {limit}", "Is it the right file?", path)
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", "Check the path.", path) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text", "Save the file as UTF-8.", path, line) from None
    if "\0" in text:
        raise InputError("this is not UTF-8 text", "Save the file as UTF-8.", path, 1)
    return text


def read_csv(path: Path) -> tuple[Row, list[Row]]:
    """The header and the rows, each as wide as the header, without padding or empty rows."""
    text = read_text(path)
    separator = max(",;\t|", key=lambda separator: _regularity(text, separator, path))
    rows = list(_rows(text, separator, path))
    if not rows:
        raise InputError("the file is empty", "Give a header line, then the rows.", path, 1)
    # A title above the header fills one cell.
    start = next((i for i, row in enumerate(rows[:10]) if sum(map(bool, row.cells)) > 1), 0)
    header, body = rows[start], rows[start + 1 :]
    while not header.cells[-1]:
        header.cells.pop()
    width = len(header.cells)
    for line, cells in body:
        if any(cells[width:]):
            problem = f"this row has {len(cells)} cells, but the header has {width}"
            raise InputError(problem, f"Quote any cell that holds '{separator}'.", path, line)
        cells[:] = cells[:width] + [""] * (width - len(cells))
    if separator != "," and "," in text:
        _read_decimal_commas(body, path)
    return header, body


def refuse_repeats(names: list[str], lines: list[int], kind: str, path: Path) -> None:
    """Also refuses an empty name. `lines` has the line of each name, and `kind` says what it is."""
    seen = set()
    for name, line in zip(names, lines, strict=True):
        if not name:
            raise InputError(f"one {kind} has no name", "Name it, or remove it.", path, line)
        if name in seen:
            raise InputError(f"{kind} '{name}' appears twice", "Rename or remove one.", path, line)
        seen.add(name)


def _rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        remedy = "Look for a quote that is never closed."
        raise InputError(str(error), remedy, path, reader.line_num) from None


def _regularity(text: str, separator: str, path: Path) -> tuple[int, bool]:
    """How many of the first rows this separator cuts into equally many cells."""
    try:
        widths = Counter(len(row.cells) for row in islice(_rows(text, separator, path), 20))
    except InputError:
        return 0, False
    agreeing = max((count for width, count in widths.items() if width > 1), default=0)
    return agreeing, agreeing > 0 and separator != ","  # commas may be decimal marks


def _read_decimal_commas(rows: list[Row], path: Path) -> None:
    found = [
        (row, column)
        for row in rows
        for column, cell in enumerate(row.cells)
        if _COMMA_NUMBER.fullmatch(cell)
    ]
    if not found:
        return
    # Once a comma is known to mark decimals, it is a point before three digits that is doubtful.
    commas_are_decimal = not all(_THOUSANDS.fullmatch(row.cells[column]) for row, column in found)
    doubtful = "." if commas_are_decimal else ","
    for line, cells in rows:
        for cell in cells:
            if doubtful in cell and _THOUSANDS.fullmatch(cell):
                problem = f"the '{doubtful}' in {cell} may mark decimals or thousands"
                raise InputError(problem, "Use decimal points and no thousands marks.", path, line)
    for row, column in found:
        row.cells[column] = row.cells[column].replace(",", ".")
