"""Reads DIMACS graphs: `p edge VERTICES EDGES`, and then `e U V` for each edge."""

import re

import numpy as np

from tuner.problems.instance_file import read_instance_file
from tuner.problems.limits import MAX_BRANCHED

_HEADER = re.compile(r"^[ \t]*p[ \t]+\w+[ \t]+([0-9]{1,9})[ \t]+([0-9]{1,9})\b", re.I | re.M)
_COMMENT = re.compile(r"^[ \t]*c.*", re.I | re.M)


def read_graph(path: str) -> np.ndarray:
    """The adjacency matrix."""
    file = read_instance_file(path)
    file = file._replace(text=_COMMENT.sub("", file.text))
    header = _HEADER.search(file.text)
    if header is None:
        raise file.error(0, "this is not a DIMACS graph; start it with: p edge VERTICES EDGES")
    size, edges = int(header[1]), int(header[2])
    if not 1 <= size <= MAX_BRANCHED:
        raise file.error(header.start(), f"there are {size} vertices; use 1 to {MAX_BRANCHED}")
    file = file._replace(text=file.text.replace("e", " ").replace("E", " "))
    ends = file.numbers(header.end(), len(file.text), int) - 1
    if len(ends) != 2 * edges or ((ends < 0) | (ends >= size)).any():
        raise file.error(header.start(), f"give {edges} edges between the vertices 1 to {size}")
    is_edge = np.zeros((size, size), dtype=bool)
    is_edge[ends[::2], ends[1::2]] = is_edge[ends[1::2], ends[::2]] = True
    if is_edge.trace():
        raise file.error(header.start(), "an edge joins a vertex to itself; remove it")
    return is_edge
