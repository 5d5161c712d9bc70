"""Cost tables as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from contextlib import suppress

import numpy as np
import pytest
from fuzzing import edited, edits
from hypothesis import given
from hypothesis import strategies as st

from tuner.errors import InputError
from tuner.scenario.summaries import find_summary
from tuner.scenario.table import Table, read_table, write_table
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import typed

HEAD = "instance,a,b,c\n"
TOP, BOTTOM = "p,1203.5,17,0.25\nq,40,2210.75,9\n", "r,7,310,64.5\ns,88.25,3,1500\n"
COSTS = HEAD + TOP + BOTTOM
NUMBERS = [[1203.5, 17, 0.25], [40, 2210.75, 9], [7, 310, 64.5], [88.25, 3, 1500]]
LISTING = "candidate,mode,rate\na,slow,0.5\nb,fast,0.5\nc,fast,\n"
SETTINGS = [{"mode": "slow", "rate": "0.5"}, {"mode": "fast", "rate": "0.5"}, {"mode": "fast"}]


def read(folder, costs=COSTS, listing=LISTING):
    (folder / "costs.csv").write_bytes(costs.encode())
    (folder / "candidates.csv").write_bytes(listing.encode())
    return read_table(folder)


def beside(text, cells, in_front=False):
    pairs = zip(text.splitlines(), cells.split("|"), strict=True)
    return "".join(f"{cell},{line}\n" if in_front else f"{line},{cell}\n" for line, cell in pairs)


def row(name, numbers, digits=2):
    return ",".join([name, *(str(round(number, digits)) for number in numbers)]) + "\n"


@pytest.mark.parametrize(
    ("separator", "ending", "start"),
    list(itertools.product(",;\t", ["\n", "\r\n", "\r"], ["", "\ufeff", "My costs\n\n"])),
)
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, separator, ending, start):
    def saved(text):
        text = text.replace(".", ",") if separator == ";" else text
        return (start + text).replace("|", separator).replace("\n", ending)

    costs = saved("Instance|c0|c1|\ni|1.5| 2|\n|||\nj|3|4|\n")
    table = read(tmp_path, costs, saved("id|p\nc1|\nc0|0.5\n"))
    assert table.costs.tolist() == [[1.5, 2], [3, 4]]
    assert table.candidates == [{"p": "0.5"}, {}]


ORDINARY_COSTS = {
    "titles": "Runs, March, second try, all seeds\nMachine,big\nRows,4\n" + COSTS,
    "group names": "Instance,Slow,Fast,\n" + COSTS,
    "other label": "Runs, March\n" + COSTS.replace("instance", "graph"),
    "no label": COSTS.replace("instance", ""),
    "remarks": f"{HEAD}{TOP}#see below\n#slow, I think\n{BOTTOM}",
    "comments": f'# a, "b\n{HEAD}{TOP}# t,1,2,3\n// u,4,5,6\n"# v, w",,,\n{BOTTOM}# done\n',
    "many comments": "# run; again; later\n" * 30 + COSTS,
    "old header": "#instance,a,b,c\n" + COSTS,
    "numpy header": "# " + COSTS,
    "end comments": COSTS.replace("0.25", "0.25  # rerun, twice").replace(",9\n", ",9,# odd\n"),
    "joined": f"\ufeff{HEAD}{TOP}\ufeff{HEAD.upper()}{BOTTOM}",
    "units": f"{HEAD},s,s,s\n{TOP}{BOTTOM}",
    "index": beside(COSTS.replace("instance", "graph"), "|0|1|5|6", in_front=True),
    "two indexes": beside(COSTS, ",Unnamed: 0|0,0|1,1|2,2|3,3", in_front=True),
    "row numbers": beside(COSTS, "#|1|2|3|4", in_front=True),
    "named index": beside(COSTS.replace("instance", "graph"), "No.|1|2|3|4", in_front=True),
    "other comments": f"{HEAD}// t,1,2,3\n% u,1,2,3\n{TOP}; v\n-- w\n{BOTTOM}",
    "family in front": beside(COSTS, "family|x|x|y|y", in_front=True),
    "notes": beside(COSTS, 'why||"two\nlines"||slow'),
    "unnamed notes": beside(COSTS, "||odd||"),
    "mean column": beside(COSTS, "Mittelwert|406.9|753.2|127.2|530.4"),
    "best column": beside(COSTS, "best|0.25|9|7|3"),
    "empty column": re.sub(r"(?m)^(\w+),", r"\1,,", COSTS),
    "decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', COSTS),
    "thousands": COSTS.replace("1203.5", '"1,203.5"').replace("1500", '"1,500"'),
    "german": "instance;a;b;c\np;1.203,5;17;0,25\nq;40;2 210,75;9\nr;7;310;64,5\ns;88,25;3;1.500\n",
    "markdown": "|instance|a|b|c|\n|:--|--:|:-:|--|\n" + (TOP + BOTTOM).replace(",", "|"),
}
ORDINARY_COSTS["markdown"] = re.sub(r"(?m)^(\w.*)", r"|\1|", ORDINARY_COSTS["markdown"])


@pytest.mark.parametrize("name", ORDINARY_COSTS)
def test_ordinary_costs_read_like_the_clean_ones(tmp_path, name):
    table = read(tmp_path, ORDINARY_COSTS[name])
    assert (table.instances, table.ids) == (list("pqrs"), list("abc"))
    assert table.costs.tolist() == NUMBERS


@pytest.mark.parametrize(
    "listing",
    [
        "Settings, final, checked\n" + LISTING,
        beside(LISTING.replace("candidate", "setting"), "|0|1|2", in_front=True),
        "mode,rate,key\nslow,0.5,a\nfast,0.5,b\nfast,,c\n",
        beside(LISTING, "Bemerkungen|ok|ok|neu"),
        beside(LISTING, "remarks|seen|seen|seen"),
        beside(LISTING, "why||best of last week|"),
        beside(LISTING, "mean|334.69|635.19|393.44"),
        LISTING.replace(",", ";").replace("0.5", "0,5"),
        LISTING.replace("slow,0.5", "slow,0.5 # first try"),
        LISTING + "# d,fast,1\n,,1\nTotal,,1\n",
    ],
)
def test_ordinary_candidates_read_like_the_clean_ones(tmp_path, listing):
    assert read(tmp_path, listing=listing).candidates == SETTINGS


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", ["10,5", "0,1", "8"]),
        ("x", ["100 100", "200 050", "1"]),
        ("x", ["Fast", "fast", "fast."]),
        ("region", ["NA", "EU", "EU"]),
        ("memo", ["on", "off", "auto"]),
        ("comments", ["on", "off", "off"]),
        ("rule", ["", "first improvement", "best improvement"]),
        ("x", ["run # 1", "run # 2", "#f00"]),
        ("x", ["name", "method", "id"]),
    ],
)
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_parameter_stays_as_it_is_typed(tmp_path, name, values, quoting):
    rows = [("candidate", "n", name), *zip("abc", "123", values, strict=True)]
    csv.writer(text := io.StringIO(), quoting=quoting).writerows(rows)
    candidates = read(tmp_path, listing=text.getvalue()).candidates
    assert [candidate.get(name, "") for candidate in candidates] == values


@pytest.mark.parametrize("cell", ["5,000", "\uff10\uff0e\uff15"])
def test_a_disguised_number_is_refused_and_an_apostrophe_makes_it_a_text(tmp_path, cell):
    with pytest.raises(InputError, match=r"candidates.csv:2: rate .* not a plain number"):
        read(tmp_path, listing=LISTING.replace("0.5", f'"{cell}"'))
    table = read(tmp_path, listing=LISTING.replace("0.5", f'"\'{cell}"'))
    assert table.candidates[0]["rate"] == cell


def test_notes_that_tell_candidates_apart_are_a_parameter(tmp_path):
    table = read(tmp_path, listing="candidate,comment\na,the first\nb,\nc,a third\n")
    assert table.candidates == [{"comment": "the first"}, {}, {"comment": "a third"}]


@pytest.mark.parametrize(
    "names",
    [
        "#1 #2 #3 #4",
        "max min best n",
        "p mean r total-order-3",
        "0 1 2 3",
        "media news shop tv",
        "par2 par8 par16 par32",
        "Q1 Q2 Q3 Q4",
        "10% 20% 30% 50%",
    ],
)
def test_an_instance_may_have_a_misleading_name(tmp_path, names):
    costs = HEAD + "".join(map(row, names.split(), NUMBERS, strict=True))
    assert read(tmp_path, costs).instances == names.split()


def test_data_that_agrees_by_chance_is_no_summary(tmp_path):
    sizes = "small,100,210,330\nmedium,200,450,520\nlarge,300,660,850\n"
    assert read(tmp_path, HEAD + sizes).instances == ["small", "medium", "large"]
    letters = "".join(f"{letter},1,2,2\n" for letter in "klmnop")
    assert read(tmp_path, HEAD + letters).instances == list("klmnop")


def test_three_decimals_are_in_doubt_only_beside_semicolons(tmp_path):
    costs = f"{HEAD}p,1.234,2.345,60\n".replace(",", "\t")
    assert read(tmp_path, costs).costs.tolist() == [[1.234, 2.345, 60]]


SUMMARIES = """Average gap (%)|Weighted average|Harmonic mean|Wins vs baseline|Total so far|Q1|Range
95th percentile|Relative to c0|Best"""
COMMENTED = ["#3sat-hard", "#SAT-1", "#7", "%50", "-- size 5", ";d", "//t"]


@pytest.mark.parametrize("name", re.split("[|\n]", SUMMARIES) + COMMENTED)
def test_a_doubtful_row_is_refused_and_both_remedies_work(tmp_path, name):
    with pytest.raises(InputError, match=r"costs.csv:6: .*(summary|comment)"):
        read(tmp_path, f"{COSTS}{name},1,2,3\n")
    assert read(tmp_path, f"{COSTS}# {name},1,2,3\n").instances == list("pqrs")
    assert read(tmp_path, f"{COSTS}'{name},1,2,3\n").instances == [*"pqrs", name]


def test_what_brute_ran_is_data_also_without_an_apostrophe(project):
    """As the first release wrote its tables."""
    names = ["# a", "#7", "%50", "instance", "p", "sum squares", "Total"]
    parameters = {"x": [1, 2], "notes": {"values": ["1 # 2"], "when": "x == 2"}}
    project.scenario(
        {"command": "sh -c 'echo {x}' {params}"}, parameters=parameters, instances=names
    )
    project.tune("brute", "scenario.yaml", "--budget", "14x", "--output", "out")
    for name in ("costs.csv", "candidates.csv"):
        path = project.folder / "out" / name
        path.write_text(path.read_text().replace("'", ""))
    table = read_table(path.parent)
    assert sorted(table.instances) == sorted(names + [f"{name}#2" for name in names])
    assert table.candidates == [{"x": "1"}, {"x": "2", "notes": "1 # 2"}]


MEANS, SUMS = np.mean(NUMBERS, axis=0), np.sum(NUMBERS, axis=0)


@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        (COSTS + "t,1,2,\n", "costs.csv:6: the cost of c is missing"),
        (HEAD + 'p,"1,234",2,3\n', "costs.csv:2: .* decimals or thousands"),
        ("instance;a;b;c\np;1,5;1.200;3\n", "decimals or thousands"),
        ("instance;a;b;c\np;987;1.200;3\n", "decimals or thousands"),
        (HEAD + "p,1,5,2,3\n", "decimal comma"),
        (beside(HEAD + TOP, "why|slow|") + "r,7,5,310,64\n", "column 'why' may hold costs"),
        (beside(COSTS, "d|1|2|3|4"), "column 'd' may hold costs, but has no row"),
        (beside(COSTS, "best|1|20|8|3"), "column 'best' may hold costs"),
        (beside(COSTS, "mean|1|20|8|3"), "column 'mean' may hold costs"),
        (beside(COSTS, "d" + "|timeout" * 4), "column 'd' may hold costs"),
        (HEAD + "1,5,6,7\n2,8,9,7\nn,2,2,2\n", "'n' looks like"),
        (HEAD + TOP + "Mean,1,2,3\n" + BOTTOM, "costs.csv:4: 'Mean' looks like"),
        (COSTS + row("25%", np.percentile(NUMBERS, 25, axis=0)), "'25%' looks like"),
        (beside(COSTS, 'why|"odd|||'), "costs.csv:2: a quote is never closed"),
        (TOP + HEAD + BOTTOM, "costs.csv:1: .* above the header on line 3"),
        (HEAD + TOP + "instance,c,b,a\n" + BOTTOM, "costs.csv:4: .* second header"),
        (HEAD + TOP + "Large graphs\n" + BOTTOM, "costs.csv:4: .*\n.* title"),
        ("candidate,p,q\na,1,2\nb,3,4\nc,5,6\n", "candidates are in rows"),
        (COSTS + "PAR10,1,2,3\n", "costs.csv:6: 'PAR10' looks like a summary"),
        (COSTS + row("max", np.max(NUMBERS, axis=0)), "'max' looks like a summary"),
        (HEAD + "p,1,2,3\nq,2,3,4\nsum of both,3,5,7\n", "'sum of both' looks like a summary"),
        (HEAD + "p,1,2,3\nSubtotal,1,2,3\n" + BOTTOM, "'Subtotal' looks like a summary"),
        (COSTS + row("", MEANS), "this row looks like a summary"),
        (COSTS + row("Meðaltal", MEANS, 1), "'Meðaltal' looks like a summary"),
        (HEAD + row("Jumlah", SUMS) + TOP + BOTTOM, "costs.csv:2: 'Jumlah' looks like"),
        (HEAD + TOP + row("Small", np.sum(NUMBERS[:2], axis=0)) + BOTTOM, "'Small' looks like"),
        (HEAD + TOP + row("Avg.", MEANS, 0) + BOTTOM, "'Avg.' looks like"),
        (COSTS + "lægst,7,3,0.25\n" + row("snit", MEANS), "'snit' looks like"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, costs, expected):
    with pytest.raises(InputError, match=expected):
        read(tmp_path, costs)


def test_parameters_below_the_header_are_no_instance(tmp_path):
    with pytest.raises(InputError, match="values of the parameter x"):
        read(tmp_path, HEAD + "x,1,2,4\n" + TOP, "candidate,x\na,1\nb,2\nc,4\n")


def test_data_is_rarely_taken_for_a_summary():
    rng = np.random.default_rng(1)
    names = ["".join(pair) for pair in itertools.product("pqrstuvw", repeat=2)]
    tables = [np.add.outer(np.arange(5) * 1.25, [1, 2, 7]), np.outer([1, 2, 3.0], [1.25, 7.5])]
    for rows, columns, top in itertools.product((3, 5, 60), (2, 3, 6), (3, 30, 1000)):
        tables += list(rng.integers(top, size=(3, rows, columns)).astype(float))
    assert [t for t in tables if find_summary(names[: len(t)], t) is not None] == []


words = st.sampled_from(
    [
        "mean",
        "#x",
        "# y",
        "'z",
        "=1",
        "0,1",
        "NA",
        "instance",
        "a # b",
        "1",
        "x;y",
        "5,000",
        'q"',
        "'mean",
    ]
)


@given(
    st.lists(words, min_size=1, max_size=4, unique=True), st.lists(words, min_size=2, max_size=2)
)
def test_a_written_table_reads_back(tmp_path, instances, values):
    candidates = [{"x": typed(value)} for value in values]
    costs = np.arange(2.0 * len(instances)).reshape(-1, 2)
    write_table(
        tmp_path, Table(instances, ["c0", "c1"], candidates, costs, Space([Parameter("x")]))
    )
    table = read_table(tmp_path)
    assert (table.instances, table.candidates) == (instances, candidates)
    assert table.costs.tolist() == costs.tolist()


@given(edits, edits)
def test_any_edit_gives_a_table_or_a_message(tmp_path, of_costs, of_listing):
    with suppress(InputError):
        table = read(tmp_path, edited(COSTS, of_costs), edited(LISTING, of_listing))
        assert table.costs.shape == (len(table.instances), len(table.candidates))
        assert (table.costs > -np.inf).all()


@pytest.mark.parametrize("listing", ["candidate\n1.5\n15\nc\n", "candidate,x\n1.5,1\n15,1\nc,1\n"])
def test_the_baseline_is_the_column_that_is_named(project, listing):
    rows = "".join(f"i{n},{n + 1},{n + 20},{n + 40}\n" for n in range(12))
    read(project.folder, f"instance,1.5,15,c\n{rows}", listing)
    keys = {"parameters": None, "instances": None, "method": None, "test_instances": "50%"}
    project.scenario({"table": "."}, baseline=15, **keys)
    result = project.race(command="brute")
    assert [s["id"] for s in result["survivors"] if s["is_baseline"]] == ["15"]
    assert (result["winner"]["id"], result["validation"]["baseline"]["id"]) == ("1.5", "15")
