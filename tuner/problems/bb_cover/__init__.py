"""Branch and bound for the minimum vertex cover, with a formula that picks where to branch."""

from typing import Any

import numpy as np

from tuner.problems.bb_cover.dimacs import read_graph
from tuner.problems.bb_cover.tree_search import smallest_cover
from tuner.problems.branch_and_bound import MAX_NODES, Search
from tuner.problems.heuristic import load_heuristic
from tuner.problems.parameters import Parameter, read_parameters

PARAMETERS = {
    "priority": Parameter("l", "the highest vertex is branched on", variables=("l", "n", "dl")),
    "max_nodes": MAX_NODES,
}


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> dict[str, Any]:
    """The nodes expanded for a DIMACS graph, and the size of its smallest cover."""
    return search(params, instance).facts()


def search(params: dict, instance: str) -> Search:
    return _search_graph(read_graph(instance), params)


def _search_graph(is_edge: np.ndarray, params: dict) -> Search:
    values = read_parameters(params, PARAMETERS, is_anytime=False)
    priority = load_heuristic(values["priority"])
    nodes, is_done, cover = smallest_cover(is_edge, priority, values["max_nodes"])
    return Search(nodes, len(cover) if is_done else None, cover)


# Load the kernels now, so that a process forked for each run does not have to.
_search_graph(~np.eye(3, dtype=bool), {})
