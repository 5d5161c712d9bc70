"""Cost tables as spreadsheets save them."""

import itertools

import pytest

from tuner.errors import InputError
from tuner.scenario.table import read_table


@pytest.mark.parametrize(
    ("separator", "ending", "start"),
    list(itertools.product(",;\t", ["\n", "\r\n", "\r"], ["", "\ufeff", "My costs\n\n"])),
)
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, separator, ending, start):
    files = {
        "costs": "Instance|c0|c1|\ni|1.5| 2|\n|||\nj|3|4|\n",
        "candidates": "id|p\nc1|\nc0|0.5\n",
    }
    for name, text in files.items():
        text = text.replace(".", ",") if separator == ";" else text
        saved = (start + text).replace("|", separator).replace("\n", ending)
        (tmp_path / f"{name}.csv").write_bytes(saved.encode())
    table = read_table(tmp_path)
    assert table.costs.tolist() == [[1.5, 2], [3, 4]]
    assert table.candidates == [{"p": "0.5"}, {}]


@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ("i;1;", "costs.csv:2: the cost of c1 is missing"),
        ("i;1,234;2", "decimals or thousands"),
        ("i;1,5;1.200", "decimals or thousands"),
        ("i;1;2\nTotal;1;2", "costs.csv:3: 'Total' looks like a summary"),
    ],
)
def test_a_doubtful_table_is_refused(project, costs, expected):
    project.write("costs.csv", f"instance;c0;c1\n{costs}\n")
    project.write("candidates.csv", "candidate\nc0\nc1\n")
    with pytest.raises(InputError, match=expected):
        read_table(project.folder)
