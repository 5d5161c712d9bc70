"""Branch and bound for the travelling salesman, with a formula that picks the next city."""

from typing import Any

import numpy as np

from tuner.problems.bb_tsp.tree_search import shortest_tour
from tuner.problems.branch_and_bound import MAX_NODES, Search
from tuner.problems.heuristic import load_heuristic
from tuner.problems.instance_file import InstanceError
from tuner.problems.limits import MAX_BRANCHED
from tuner.problems.mmas_tsp.tsplib import read_tsplib
from tuner.problems.parameters import Parameter, read_parameters

PARAMETERS = {
    "rank": Parameter("c", "the lowest city is visited first", variables=("c", "m")),
    "max_nodes": MAX_NODES,
}


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> dict[str, Any]:
    """The nodes expanded for a TSPLIB file, and the length of its shortest tour."""
    return search(params, instance).facts()


def search(params: dict, instance: str) -> Search:
    distances = read_tsplib(instance)
    if not 2 <= len(distances) <= MAX_BRANCHED:
        raise InstanceError(f"{instance}: it has {len(distances)} cities; use 2 to {MAX_BRANCHED}")
    return _search_matrix(distances.astype(np.int64), params)


def _search_matrix(distances: np.ndarray, params: dict) -> Search:
    values = read_parameters(params, PARAMETERS, is_anytime=False)
    rank = load_heuristic(values["rank"])
    nodes, is_done, length, tour = shortest_tour(distances, rank, values["max_nodes"])
    return Search(nodes, length if is_done else None, tour)


# Load the kernels now, so that a process forked for each run does not have to.
_search_matrix(np.ones((3, 3), np.int64), {})
