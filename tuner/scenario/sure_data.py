"""What in a cost table is data, however much it looks like a comment, a summary or notes."""

import csv
from functools import cached_property
from pathlib import Path


class SureData:
    """A text after an apostrophe, and what the runs.csv of `tune brute` beside the table names."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, cell: object) -> bool:
        text = str(cell)
        spellings = {text, text.rpartition("#")[0]}  # NAME#2 is an instance's second seed
        return text[:1] == "'" or not spellings.isdisjoint(self._run[1])

    def has_column(self, name: str) -> bool:
        return name in self._run[0]

    @cached_property
    def _run(self) -> tuple[list[str], set[str]]:
        """Its columns, and its instances and values with a #. It is read only when in doubt."""
        texts: set[str] = set()
        try:
            with (self.folder / "runs.csv").open(encoding="utf-8", newline="") as file:
                header = next(rows := csv.reader(file), [])
                place = header.index("instance")
                for row in rows:
                    texts.update(row[place : place + 1], (cell for cell in row if "#" in cell))
        except OSError, ValueError, csv.Error:
            return [], set()
        return header, texts - {""}
