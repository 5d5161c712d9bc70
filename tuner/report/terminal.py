"""Building blocks for terminal output. Users' text is always a Text, never markup."""

import sys
from collections.abc import Iterable
from math import ceil
from typing import IO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tuner.printable import printable

COLUMNS = 80  # of the screen that results are made to fit
_WIDTH_OFF_TERMINAL = 160  # for tables that cannot be shortened

Line = tuple[str, str]  # a text and its style


class Screen:
    """Prints lines, of plain or (text, style) parts, and tables."""

    def __init__(self, file: IO[str] | None = None) -> None:
        file = file or sys.stdout
        width = None if file.isatty() else _WIDTH_OFF_TERMINAL
        self.console = Console(file=file, width=width, markup=False, emoji=False, highlight=False)
        self._is_terminal = width is None

    @property
    def width(self) -> int:
        return self.console.width if self._is_terminal else COLUMNS

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Never wrapped, so that a command can be pasted."""
        text = Text.assemble(*((p, "") if isinstance(p, str) else p for p in parts))
        text.plain = printable(text.plain)
        self.console.print(text, soft_wrap=True)

    def lines(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self.line(line)

    def table(self, table: Table) -> None:
        self.console.print(table)


def rows_of(lines: Iterable[Line]) -> int:
    """How many they take on the screen."""
    parts = (part for text, _ in lines for part in text.split("\n"))
    return sum(max(ceil(cell_len(part) / COLUMNS), 1) for part in parts)


def make_table(*headers: str, left: tuple[int, ...] = (0,), is_ruled: bool = True) -> Table:
    """The `left` columns hold text, and the others numbers."""
    rules = box.SIMPLE_HEAD if is_ruled else None
    table = Table(box=rules, show_edge=False, pad_edge=False, header_style="dim")
    for column, header in enumerate(headers):
        is_text = column in left
        table.add_column(
            printable(header),
            justify="left" if is_text else "right",
            overflow="fold",
            no_wrap=not is_text or column == 0,
        )
    return table


def add_row(table: Table, cells: list[str], style: str = "") -> None:
    table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
