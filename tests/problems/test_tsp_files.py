"""Generating and reading TSPLIB files, and the solver as a command."""

import subprocess
import sys

import numpy as np
import pytest

from tuner.problems.generators import generate
from tuner.problems.instance_file import InstanceError
from tuner.problems.mmas_tsp import solve
from tuner.problems.mmas_tsp.tsplib import read_tsplib

TRIANGLE = """NAME : triangle
TYPE : TSP
DIMENSION : 3
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3 0
3 3 4
EOF
"""


def listed(weight_format, weights):
    return (
        f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {weight_format}\n"
        f"EDGE_WEIGHT_SECTION\n{weights}\nDISPLAY_DATA_SECTION\n1 0 0\n2 0 1\n3 1 1\n4 1 0\n"
    )


@pytest.fixture
def save(tmp_path):
    def save_text(text):
        (tmp_path / "a.tsp").write_bytes(text.encode())
        return str(tmp_path / "a.tsp")

    return save_text


def test_generated_instances_follow_the_thesis(tmp_path):
    for path in generate("tsp", 5, tmp_path, 1):
        _, x, y = np.loadtxt(path, skiprows=5, comments="EOF").T
        assert 300 <= len(x) <= 500
        assert 0 <= min(*x, *y) < 200 < 9800 < max(*x, *y) <= 10_000
        assert (read_tsplib(str(path)) == np.hypot(x[:, None] - x, y[:, None] - y).round()).all()


@pytest.mark.parametrize(
    "text",
    [
        TRIANGLE,
        "\ufeff" + TRIANGLE.replace("\n", "\r\n\r\n"),
        TRIANGLE.lower().replace(" : ", ":").replace("eof\n", ""),
        TRIANGLE.replace("TSP", "TSP (by hand)\nCOMMENT : é: 1\nCOMMENT : DIMENSION 9"),
        TRIANGLE.replace("1 0 0\n2 3 0", "  2\t3.0e+00 0.\n001 -0 0"),
    ],
)
def test_files_are_read_as_people_save_them(save, text):
    assert read_tsplib(save(text)).tolist() == [[0, 3, 5], [3, 0, 4], [5, 4, 0]]


@pytest.mark.parametrize(
    ("weight_type", "first", "second", "distance"),
    [
        ("EUC_2D", "0 0", "1.5 2", 3),
        ("EUC_2D", "0 0", "1 1", 1),
        ("CEIL_2D", "0 0", "1 1", 2),
        ("EUC_3D", "0 0 0", "2 3 6", 7),
        ("MAN_2D", "0 0", "3 -4", 7),
        ("MAN_3D", "0 0 0", "1 2 -3", 6),
        ("MAX_2D", "0 0", "3 -4", 4),
        ("MAX_3D", "0 0 0", "1 2 -3", 3),
        ("ATT", "0 0", "10 0", 4),
        ("GEO", "0 0", "0 1.30", 167),  # 1.5 degrees of the equator, at 111.32 km each
        ("GEO", "-0.30 5", "0.30 5", 112),
    ],
)
def test_distance_functions(save, weight_type, first, second, distance):
    text = f"DIMENSION: 2\nEDGE_WEIGHT_TYPE: {weight_type}\nNODE_COORD_SECTION\n"
    assert read_tsplib(save(f"{text}1 {first}\n2 {second}")).tolist() == [
        [0, distance],
        [distance, 0],
    ]


@pytest.mark.parametrize(
    ("weight_format", "weights"),
    [
        ("FULL_MATRIX", "99 1 2 3\n1 99 4 5\n2 4 99 6\n3 5 6 99"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_listed_weights(save, weight_format, weights):
    matrix = read_tsplib(save(listed(weight_format, weights)))
    assert matrix.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.tsp:1: DIMENSION is missing"),
        (TRIANGLE.replace(": TSP", ": ATSP"), "a.tsp:2: TYPE is 'ATSP'"),
        (TRIANGLE.replace(": 3", ": 85900"), "a.tsp:3: .* use 1 to 10000 cities"),
        (TRIANGLE.replace("EUC_2D", "XRAY1"), "a.tsp:4: .* reads EUC_2D"),
        (TRIANGLE.replace("3 3 4\n", ""), "a.tsp:5: .* has 6 numbers, not 9"),
        (TRIANGLE.replace("3 3 4", "3 3,5 4"), "a.tsp:8: found '3,5'"),
        (TRIANGLE.replace("3 3 4", "3 nan 4"), "a.tsp:8: found 'nan'"),
        (TRIANGLE.replace("3 3 4", "2 3 4"), "lists a city twice"),
        (TRIANGLE.replace("3 3 4", "3 1e12 4"), "scale the map down"),
        (TRIANGLE.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "a.tsp:9: .* not supported"),
        (listed("UPPER_ROW", "1 2 3 4 5 -6"), "bad weight"),
        (listed("FULL_MATRIX", " ".join(map(str, range(16)))), "not symmetric"),
    ],
)
def test_bad_files_get_one_clear_message(save, text, message):
    with pytest.raises(InstanceError, match=message):
        read_tsplib(save(text))


def test_cities_in_one_place_have_a_tour_of_no_length(save):
    path = save(TRIANGLE.replace("2 3 0", "2 0 0").replace("3 3 4", "3 0 0"))
    assert solve({"work": 100}, path, 1, None) == 0


def test_the_command_prints_a_tour_and_then_its_length(save):
    flags = ["--alpha=1.25", "--local_search=2.5-opt", "--time-limit=0.01"]
    command = [sys.executable, "-m", "tuner.problems.mmas_tsp", save(TRIANGLE), *flags]
    tour, length = subprocess.check_output(command, text=True).splitlines()
    assert sorted(tour.split()[1:]) == ["1", "2", "3"]
    assert length == "12"
