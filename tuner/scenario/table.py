"""Cost tables: a folder with `costs.csv` and `candidates.csv`."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tuner.errors import InputError
from tuner.scenario.text_files import Row, read_csv, refuse_repeats
from tuner.space.candidates import CandidateSet
from tuner.space.parameter import Parameter
from tuner.space.space import MAX_LISTED, Space
from tuner.space.values import Candidate, typed
from tuner.stats.arrays import Floats

# A spreadsheet would run such a cell as a formula. Numbers and plain flags such as -no-elim are
# harmless, and stay as they are.
_FORMULA = re.compile(r"'*([=@\t\r]|[-+](?![-\w.+]*$))")

_SUMMARY_ROWS = ("total", "totals", "grand total", "sum", "mean", "average", "median")


@dataclass(frozen=True)
class Table:
    """The cost of every candidate on every instance."""

    instances: list[str]
    ids: list[str]
    candidates: list[Candidate]
    costs: Floats  # one row for each instance; +inf is a failed run
    space: Space

    @cached_property
    def candidate_set(self) -> CandidateSet:
        """The candidates for the methods, numbered as the columns are."""
        candidates = CandidateSet(self.space)
        for id, candidate in zip(self.ids, self.candidates, strict=True):
            candidates.include(candidate, id)
        return candidates


def read_table(folder: Path) -> Table:
    path = folder / "costs.csv"
    if not path.is_file():
        raise InputError("there is no costs.csv here", "Name a cost table's folder.", folder)
    header, rows = _read_labelled(path, "instance")
    ids, instances = _texts(header.cells[1:]), _texts(row.cells[0] for row in rows)
    if not ids or not rows:
        remedy = "Start with the header instance,c0,c1,... and give a row for each instance."
        raise InputError("there are no costs", remedy, path, header.line)
    if len(ids) > MAX_LISTED:
        raise InputError(f"over {MAX_LISTED} candidates", "Take a sample.", path, header.line)
    refuse_repeats(ids, [header.line] * len(ids), "candidate", path)
    refuse_repeats(instances, [row.line for row in rows], "instance", path)
    if instances[-1].lower().rstrip(":") in _SUMMARY_ROWS:
        problem = f"'{instances[-1]}' looks like a summary of the rows above"
        raise InputError(problem, "Remove the row, or rename the instance.", path, rows[-1].line)
    costs = np.array([_costs(row, ids, path) for row in rows])
    names, candidates = _read_candidates(folder / "candidates.csv", ids, header.cells[0])
    parameters = [
        Parameter(name, values)
        for name in names
        if (values := tuple(dict.fromkeys(c[name] for c in candidates if name in c)))
    ]
    return Table(instances, ids, candidates, costs, Space(parameters))


def write_table(folder: Path, table: Table) -> None:
    names = list(table.space.by_name)
    rows = zip(table.instances, table.costs, strict=True)
    costs = ([as_cell(name), *row.tolist()] for name, row in rows)
    write_csv(folder / "costs.csv", ["instance", *table.ids], costs)
    candidates = (
        [as_cell(id), *(as_cell(candidate.get(name)) for name in names)]
        for id, candidate in zip(table.ids, table.candidates, strict=True)
    )
    write_csv(folder / "candidates.csv", ["candidate", *names], candidates)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Texts in the rows must have gone through `as_cell`."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_cell, header))
        writer.writerows(rows)


def as_cell(text: str | None) -> str | None:
    """With a leading quote if a spreadsheet would take the text for a formula."""
    return f"'{text}" if text and _FORMULA.match(text) else text


def _read_labelled(path: Path, label: str) -> tuple[Row, list[Row]]:
    """With the column of that name first, wherever a spreadsheet has put it."""
    header, rows = read_csv(path)
    column = next((i for i, cell in enumerate(header.cells) if cell.lower() == label), 0)
    for row in (header, *rows):
        row.cells.insert(0, row.cells.pop(column))
    return header, rows


def _texts(cells: Iterable[str]) -> list[str]:
    """Undoes `as_cell`."""
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def _costs(row: Row, ids: list[str], path: Path) -> Floats:
    costs = np.array([_number(cell) for cell in row.cells[1:]])
    if not (is_valid := costs > -np.inf).all():
        column = int(is_valid.argmin())
        cell = row.cells[column + 1]
        problem = f"the cost of {ids[column]} is " + (f"'{cell}'" if cell else "missing")
        remedy = "Give a plain number such as 1234.5, or inf for a failed run."
        raise InputError(problem, remedy, path, row.line)
    return costs


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _read_candidates(path: Path, ids: list[str], corner: str) -> tuple[list[str], list[Candidate]]:
    header, rows = _read_labelled(path, "candidate")
    names, row_ids = _texts(header.cells[1:]), _texts(row.cells[0] for row in rows)
    refuse_repeats(names, [header.line] * len(names), "parameter", path)
    refuse_repeats(row_ids, [row.line for row in rows], "candidate", path)
    by_id = dict(zip(row_ids, rows, strict=True))
    if corner in by_id:
        problem = f"costs.csv starts with the costs of {corner}"
        raise InputError(problem, "Add a first column, `instance`.", path.with_name("costs.csv"), 1)
    by_lower = {id.lower(): row for id, row in by_id.items()}
    candidates = []
    for id in ids:
        row = by_id.get(id) or by_lower.get(id.lower())
        if row is None:
            problem = f"candidate '{id}' of costs.csv has no row here"
            raise InputError(problem, "Add its row, or remove its column.", path, header.line)
        cells = zip(names, _texts(row.cells[1:]), strict=True)
        candidates.append({name: typed(cell) for name, cell in cells if cell})
    return names, candidates
