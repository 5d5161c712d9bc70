"""Find the table in a CSV file, among the titles, comments and notes that people put around it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from tuner.errors import InputError
from tuner.scenario.number_marks import is_number
from tuner.scenario.text_files import COMMENT, END_COMMENT, MAYBE_COMMENT, folded, read_text

_SAMPLE_ROWS = 100  # the separator and the header are looked for in these
_SAMPLE_COLUMNS = 20
_SPREADSHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N/A|NV)")
_RULE = re.compile(r":?[-=]{3,}:?")
_MARKDOWN_RULE = re.compile(r"[-=:]+")
_QUOTED_WITH_HASH = re.compile(r'"([^"#\n]*#[^"\n]*)"')
_INDEX_NAMES = ("index", "row", "no", "nr", "id")
_NO_NAME = re.compile(r"(Unnamed: \d+)?")  # as pandas names a column that has no name

CountNames = Callable[[set[str]], int]  # how much a row's folded cells look like the header


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """Every row is as wide as the header. Columns go by their places, counted from 0."""

    path: Path
    separator: str
    header: Row
    rows: list[Row]

    @property
    def names(self) -> list[str]:
        return self.header.cells

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that there is, in any letter case."""
        found = list(map(folded, self.names))
        return next((found.index(name) for name in names if name in found), None)

    def error(self, problem: str, remedy: str, row: Row | None = None) -> InputError:
        return InputError(problem, remedy, self.path, (row or self.header).line)

    def refuse_error_value(self, row: Row, column: int) -> None:
        if _SPREADSHEET_ERROR.fullmatch(cell := row.cells[column]):
            problem = f"{self.names[column]} is {cell}, a spreadsheet's error"
            raise self.error(problem, "Give a value, or leave the cell empty.", row)

    def holds_no_data(self, column: int) -> bool:
        return self._numbers_rows(column) or self._is_spare(column)

    def _numbers_rows(self, column: int) -> bool:
        """As pandas and R do, in front of the named columns."""
        is_index = column == 0 and folded(self.names[0]).strip(".") in _INDEX_NAMES
        is_in_front = all(map(_NO_NAME.fullmatch, self.names[: column + 1]))
        return (is_index or is_in_front) and all(map(str.isdigit, self.cells(column)))

    def _is_spare(self, column: int) -> bool:
        """Without a name, and either empty or with notes to the right of the table."""
        if not _NO_NAME.fullmatch(self.names[column]):
            return False
        cells = self.cells(column)
        return not any(cells) or not (any(self.names[column:]) or any(map(is_number, cells)))

    def labelled_by(self, column: int) -> Sheet:
        """Without rows of units or notes, which have no label and no number."""
        rows = [row for row in self.rows if row.cells[column] or any(map(is_number, row.cells))]
        return replace(self, rows=rows)

    def refuse_possible_comment(self, row: Row, if_data: str) -> None:
        """For a reader to which it matters whether a row like `#a,1,2` is one."""
        if MAYBE_COMMENT.match(first := row.cells[0]) and not _SPREADSHEET_ERROR.fullmatch(first):
            remedy = f"For a comment, start the row with # and a space. {if_data}"
            raise self.error(f"'{first}' may be data, or the start of a comment", remedy, row)


SECOND_HEADER = (
    "this is a second header, and differs from the first",
    "Keep one header, with the same columns for all rows.",
)


def read_csv(path: Path, count_names: CountNames, values: Container[str] = ()) -> Sheet:
    """`values` are data, however they look."""
    text = read_text(path).replace("\ufeff", "")  # each of several joined files may start with one
    present = [separator for separator in ",;\t|" if separator in text] or [","]
    separator = present[0]
    if len(present) > 1:
        separator = max(present, key=lambda separator: _regularity(text, separator, path))
    rows = list(_rows(text, separator, path))
    if not rows:
        raise InputError("the file is empty", "Give a header line, then the rows.", path, 1)
    start = _header_place(rows[:_SAMPLE_ROWS], count_names)
    header = rows[start]
    if not count_names({folded(header.cells[0])}):
        header.cells[0] = re.sub(r"^#\s*(?=\D|$)", "", header.cells[0])  # as NumPy writes it
    sheet = Sheet(path, separator, header, [])
    quoted = set(_QUOTED_WITH_HASH.findall(text))
    for row in rows[:start]:
        if not MAYBE_COMMENT.match(row.cells[0]) or row.cells[0] in values:
            _refuse_data_above(sheet, row, values)
    for row in rows[start + 1 :]:
        if not (_is_comment(sheet, row) or _repeats_header(sheet, row)) or row.cells[0] in values:
            sheet.rows.append(_fitted(sheet, _without_end_comment(sheet, row, values, quoted)))
    return sheet


def _rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    """Those that hold anything."""
    # A lone quote in a comment must not swallow the lines below it.
    lines = (
        line.replace('"', "") if line.count('"') % 2 and MAYBE_COMMENT.match(line) else line
        for line in io.StringIO(text)
    )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    unclosed = ("a quote is never closed", "Close it, or remove it.", path)
    rule = _MARKDOWN_RULE if separator == "|" else _RULE
    line = 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            if reader.line_num > line and _holds_rows(raw, separator):
                raise InputError(*unclosed, line)
            if not all(map(rule.fullmatch, filter(None, cells))):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(*unclosed, line) from None


def _holds_rows(cells: list[str], separator: str) -> bool:
    """Whether the further lines of a cell have as many separators as a row."""
    lines = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in lines)


def _regularity(text: str, separator: str, path: Path) -> tuple[int, bool]:
    """How many of the first rows this separator cuts into equally many cells."""
    widths: Counter[int] = Counter()
    try:
        for _, cells in islice(_rows(text, separator, path), _SAMPLE_ROWS):
            widths[len(cells)] += not cells[0].startswith("# ")
    except InputError:
        pass  # it is raised again if this is the separator
    agreeing = max((count for width, count in widths.items() if width > 1), default=0)
    return agreeing, agreeing > 0 and separator != ","  # commas may be decimal marks


def _header_place(rows: list[Row], count_names: CountNames) -> int:
    """The first row with the most known names. Failing those, the first that is no title."""
    data = [row for row in rows if not MAYBE_COMMENT.match(row.cells[0])] or rows
    usual = median_low(_filled(row) for row in data[len(data) // 2 :])

    def merit(place: int) -> tuple[int, bool, bool]:
        cells = rows[place].cells
        is_full = _filled(rows[place]) + (not cells[0]) >= usual
        is_comment = bool(MAYBE_COMMENT.match(cells[0]))
        words = {folded(cell).lstrip("# ") for cell in cells[:_SAMPLE_COLUMNS]}
        known = count_names(words)
        is_aside = is_comment and len(cells) != len(data[-1].cells)
        return 0 if is_aside else known, not is_comment or cells[0] == "#", is_full

    return max(range(len(rows)), key=merit)


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _is_comment(sheet: Sheet, row: Row) -> bool:
    """A row like `#a,1,2` is kept if it fits the header, since a name may start so."""
    first, width = row.cells[0], len(sheet.names)
    if not MAYBE_COMMENT.match(first) or _SPREADSHEET_ERROR.fullmatch(first):
        return False
    fits = _filled(row) >= min(2, width) and not any(row.cells[width:])
    return bool(COMMENT.match(first)) or not fits


def _refuse_data_above(sheet: Sheet, row: Row, values: Container[str]) -> None:
    """Sorting a file, or joining two, may leave the header in the middle."""
    count = sum(is_number(cell) or cell in values for cell in row.cells)
    if count >= min(2, _filled(sheet.header)) and 2 * count >= _filled(sheet.header):
        problem = f"this row holds data, but stands above the header on line {sheet.header.line}"
        raise sheet.error(
            problem, "Keep one header, at the top. Start a title with # and a space.", row
        )


def _repeats_header(sheet: Sheet, row: Row) -> bool:
    """As where files were joined."""
    if row.cells[-1][:1].isdigit() and row.cells[-1] not in sheet.names:
        return False  # most rows, at little cost
    cells, names = ([folded(cell) for cell in each.cells if cell] for each in (row, sheet.header))
    if cells != names and sorted(cells) == sorted(names) and not all(map(is_number, names)):
        raise sheet.error(*SECOND_HEADER, row)
    return cells == names


def _without_end_comment(sheet: Sheet, row: Row, values: Container[str], quoted: set[str]) -> Row:
    """Any text may hold a #. So it starts a comment only after a number or one of the `values`."""
    cells, width = row.cells, len(sheet.names)
    if len(cells) <= width and "#" not in cells[-1]:
        return row
    for place in range(min(width, len(cells)) - 1, len(cells)):
        if "#" in (cell := cells[place]) and cell not in values and cell not in quoted:
            rest = END_COMMENT.sub("", cell)
            is_value = not rest or rest in values or is_number(rest)
            if rest != cell and (is_value or len(cells) > width):
                return Row(row.line, [*cells[:place], rest])
    return row


def _fitted(sheet: Sheet, row: Row) -> Row:
    """As wide as the header."""
    cells, width = row.cells, len(sheet.names)
    if len(cells) == width:
        return row
    if len(cells) > width:
        named = max((place for place, name in enumerate(sheet.names, 1) if name), default=0)
        if any(cells[named:]):
            problem = f"this row has {len(cells)} cells, but the header has {named}"
            remedy = f"Name each column. Quote a cell that holds '{sheet.separator}'"
            hint = ", such as a number with a decimal comma." if sheet.separator == "," else "."
            raise sheet.error(problem, remedy + hint, row)
    return Row(row.line, cells[:width] + [""] * (width - len(cells)))
