"""Branch and bound for the 0-1 knapsack, with a formula that picks the object to decide next."""

from typing import Any

import numpy as np

from tuner.problems.bb_knapsack.tree_search import best_packing
from tuner.problems.branch_and_bound import MAX_NODES, Search
from tuner.problems.heuristic import load_heuristic
from tuner.problems.instance_file import read_instance_file
from tuner.problems.limits import MAX_BRANCHED
from tuner.problems.parameters import Parameter, read_parameters

MAX_NUMBER = 2**31  # so that the product of a profit and a weight is exact

PARAMETERS = {
    "priority": Parameter("p / w", "the highest object is decided first", variables=("p", "w")),
    "max_nodes": MAX_NODES,
}


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> dict[str, Any]:
    """The nodes expanded for a knapsack file, and its highest profit."""
    return search(params, instance).facts()


def search(params: dict, instance: str) -> Search:
    return _search_objects(*read_knapsack(instance), params)


def read_knapsack(path: str) -> tuple[np.ndarray, int]:
    """A row of profit and weight for each object, and the capacity."""
    file = read_instance_file(path)
    numbers = file.numbers(0, len(file.text), int)
    if len(numbers) < 2 or len(numbers) != 2 + 2 * int(numbers[0]):
        layout = "the number of objects and the capacity, then each one's profit and weight"
        raise file.error(0, f"this is not a knapsack file; give {layout}")
    if numbers[0] > MAX_BRANCHED or numbers.min() < 1 or numbers.max() > MAX_NUMBER:
        raise file.error(0, f"use 1 to {MAX_BRANCHED} objects, and numbers from 1 to {MAX_NUMBER}")
    return numbers[2:].reshape(-1, 2), int(numbers[1])


def _search_objects(objects: np.ndarray, capacity: int, params: dict) -> Search:
    values = read_parameters(params, PARAMETERS, is_anytime=False)
    priority = load_heuristic(values["priority"])
    nodes, is_done, packed = best_packing(objects, capacity, priority, values["max_nodes"])
    return Search(nodes, int(objects[packed, 0].sum()) if is_done else None, packed)


# Load the kernels now, so that a process forked for each run does not have to.
_search_objects(np.ones((2, 2), np.int64), 1, {})
