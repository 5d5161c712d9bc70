"""Reads symmetric TSPLIB files."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from tuner.problems.instance_file import InstanceError, InstanceFile, read_instance_file
from tuner.problems.limits import MAX_CITIES
from tuner.problems.mmas_tsp import distances

MAX_DISTANCE = 2**31 - 1
MAX_COORDINATE = MAX_DISTANCE // 6  # Three axes, each from -MAX_COORDINATE to MAX_COORDINATE.

# Edge weight type: its metric, and the number of coordinates of a city.
METRICS = {
    "EUC_2D": (distances.EUCLIDEAN, 2),
    "EUC_3D": (distances.EUCLIDEAN, 3),
    "CEIL_2D": (distances.CEILING, 2),
    "MAN_2D": (distances.MANHATTAN, 2),
    "MAN_3D": (distances.MANHATTAN, 3),
    "MAX_2D": (distances.MAXIMUM, 2),
    "MAX_3D": (distances.MAXIMUM, 3),
    "ATT": (distances.PSEUDO_EUCLIDEAN, 2),
    "GEO": (distances.GEOGRAPHIC, 2),
}
# Edge weight format: which cells it lists, row by row. Going by columns mirrors the triangle.
LISTED_CELLS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "FULL_MATRIX": lambda row, column: (row >= 0) & (column >= 0),
    "UPPER_ROW": np.less,
    "LOWER_COL": np.less,
    "LOWER_ROW": np.greater,
    "UPPER_COL": np.greater,
    "UPPER_DIAG_ROW": np.less_equal,
    "LOWER_DIAG_COL": np.less_equal,
    "LOWER_DIAG_ROW": np.greater_equal,
    "UPPER_DIAG_COL": np.greater_equal,
}
_KEYWORD = re.compile(r"^[ \t]*([A-Za-z]\w*)[ \t]*:?", re.MULTILINE)


class Entry(NamedTuple):
    """The offsets of what follows a keyword, up to the next one."""

    start: int
    end: int


class TsplibFile:
    def __init__(self, file: InstanceFile) -> None:
        self.file = file
        keywords = list(_KEYWORD.finditer(file.text))
        ends = [*(keyword.start() for keyword in keywords[1:]), len(file.text)]
        self.entries = {
            keyword[1].upper(): Entry(keyword.end(), end)
            for keyword, end in zip(keywords, ends, strict=False)
        }

    def entry(self, keyword: str) -> Entry:
        if keyword not in self.entries:
            raise self.file.error(0, f"{keyword} is missing; give a TSPLIB file that has it")
        return self.entries[keyword]

    def error(self, keyword: str, message: str) -> InstanceError:
        return self.file.error(self.entry(keyword).start, f"{keyword} {message}")

    def word(self, keyword: str) -> str:
        start, end = self.entry(keyword)
        return "".join(self.file.text[start:end].split()[:1]).upper()

    def choice(self, keyword: str, choices: Collection[str]) -> str:
        word = self.word(keyword)
        if word not in choices:
            raise self.error(keyword, f"is {word[:20]!r}; this solver reads {', '.join(choices)}")
        return word

    def numbers(self, keyword: str, count: int) -> np.ndarray:
        numbers = self.file.numbers(*self.entry(keyword), float)
        if len(numbers) != count:
            raise self.error(
                keyword,
                f"has {len(numbers)} numbers, not {count}; check it against the lines above",
            )
        return numbers


def read_tsplib(path: str) -> np.ndarray:
    """The matrix of distances between the cities."""
    file = TsplibFile(read_instance_file(path))
    if "TYPE" in file.entries:
        file.choice("TYPE", ["TSP"])
    if "FIXED_EDGES_SECTION" in file.entries:
        raise file.error("FIXED_EDGES_SECTION", "is not supported; remove it to free those edges")
    dimension = file.word("DIMENSION")
    if not (dimension.isdecimal() and 1 <= float(dimension) <= MAX_CITIES):
        raise file.error("DIMENSION", f"is {dimension[:20]!r}; use 1 to {MAX_CITIES} cities")
    weight_type = file.choice("EDGE_WEIGHT_TYPE", [*METRICS, "EXPLICIT"])
    if weight_type == "EXPLICIT":
        return _listed_distances(file, int(dimension))
    return _computed_distances(file, int(dimension), *METRICS[weight_type])


def _computed_distances(file: TsplibFile, size: int, metric: int, axes: int) -> np.ndarray:
    section = "NODE_COORD_SECTION"
    rows = file.numbers(section, size * (1 + axes)).reshape(size, 1 + axes)
    if len(set(rows[:, 0].tolist())) != size:
        raise file.error(section, "lists a city twice; give each city its own number")
    if np.abs(rows).max() > MAX_COORDINATE:
        raise file.error(section, f"has a number beyond {MAX_COORDINATE}; scale the map down")
    points = np.zeros((3, size))
    points[:axes] = rows[rows[:, 0].argsort(), 1:].T
    return distances.distance_matrix(points, metric)


def _listed_distances(file: TsplibFile, size: int) -> np.ndarray:
    section = "EDGE_WEIGHT_SECTION"
    is_listed = LISTED_CELLS[file.choice("EDGE_WEIGHT_FORMAT", LISTED_CELLS)]
    listed = is_listed(np.arange(size)[:, None], np.arange(size))
    weights = file.numbers(section, int(listed.sum()))
    if not ((weights >= 0) & (weights <= MAX_DISTANCE) & (weights == weights.round())).all():
        raise file.error(section, f"has a bad weight; use whole numbers from 0 to {MAX_DISTANCE}")
    matrix = np.zeros((size, size), np.int32)
    matrix.T[listed] = weights
    matrix[listed] = weights
    if (matrix != matrix.T).any():
        raise file.error(section, "is not symmetric; give the same weight in both directions")
    np.fill_diagonal(matrix, 0)
    return matrix
