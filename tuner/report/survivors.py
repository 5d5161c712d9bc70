"""The first survivors as a table, with one row each however many parameters they have."""

from rich.table import Table

from tuner.report import formats, words
from tuner.report.terminal import add_row, make_table
from tuner.results.survivors import ran_alike
from tuner.results.types import Survivor

_GAP = 2  # between columns
_LONGEST_ID, _NARROWEST_CHANGES = 24, 12


def survivors_table(entries: list[Survivor], width: int) -> Table:
    """Means are shown only if they were all taken on the same steps."""
    first, is_alike = entries[0], ran_alike(entries)
    columns = {
        "mean": lambda e: (">=" if e.capped else "") + formats.number(e.mean_cost),
        "quantile": lambda e: formats.number(e.quantile_cost),
        "runs": lambda e: str(e.runs),
        "behind": lambda e: "" if e is first else words.behind(e),
        "shared": lambda e: "" if e is first else str(e.shared_runs),
        "best?": lambda e: formats.percent(e.chance_best),
    }
    is_shown = {
        "mean": is_alike,
        "quantile": is_alike and first.quantile_cost is not None,
        "shared": not is_alike,
        "best?": first.chance_best is not None,
    }
    heads = [head for head in columns if is_shown.get(head, True)]
    rows = [
        [formats.shortened(e.id, _LONGEST_ID), *(columns[head](e) for head in heads)]
        for e in entries
    ]
    taken = sum(max(map(len, column)) + _GAP for column in zip(["", *heads], *rows, strict=True))
    room = max(width - taken, _NARROWEST_CHANGES)
    table = make_table("", *heads, "changes", left=(0, len(heads) + 1), is_ruled=False)
    for entry, cells in zip(entries, rows, strict=True):
        changes = formats.first_few(_changes(entry, first), room)
        add_row(table, [*cells, changes], "bold" if entry is first else "")
    return table


def _changes(entry: Survivor, first: Survivor) -> list[str]:
    """Rivals share most of their changes, so the later ones show how they differ from the first."""
    if entry.is_baseline:
        return ["(the baseline)"]
    if entry is first or first.is_baseline:
        return words.changed(entry)
    differences = words.differences(entry, first)
    return [f"but {differences[0]}", *differences[1:]] if differences else []
