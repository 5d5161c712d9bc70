"""Depth first: an object is packed, or else it is not."""

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.heuristic import Heuristic, apply


@allocating_kernel
def best_packing(
    objects: np.ndarray, capacity: int, priority: Heuristic, max_nodes: float
) -> tuple[int, bool, np.ndarray]:
    """The nodes expanded, whether the search was completed, and the best objects to pack."""
    size = len(objects)
    priorities = np.array([apply(priority, (float(p), float(w))) for p, w in objects])
    order = np.argsort(-priorities, kind="mergesort")
    profits, weights = objects[order, 0], objects[order, 1]  # by the depth that decides them
    by_density = np.argsort(-(profits / weights), kind="mergesort")
    is_packed = np.zeros(size, np.bool_)
    best, best_profit = is_packed.copy(), 0
    profit, room, nodes, depth = 0, capacity, 0, 0
    while depth >= 0:
        if profit > best_profit:
            best, best_profit = is_packed.copy(), profit
        if profit + _bound(profits, weights, by_density, depth, room) > best_profit:
            if nodes >= max_nodes:
                break
            nodes += 1
            if weights[depth] <= room:
                is_packed[depth] = True
                profit, room = profit + profits[depth], room - weights[depth]
            depth += 1
            continue
        depth -= 1
        while depth >= 0 and not is_packed[depth]:
            depth -= 1
        if depth >= 0:  # the latest object that was packed is now left out
            is_packed[depth] = False
            profit, room = profit - profits[depth], room + weights[depth]
            depth += 1
    return nodes, depth < 0, order[best]


@kernel
def _bound(
    profits: np.ndarray, weights: np.ndarray, by_density: np.ndarray, depth: int, room: int
) -> int:
    """Dantzig's: fill the room with the densest undecided objects, and a part of the next."""
    profit = 0
    for i in by_density:
        if i >= depth:
            if weights[i] > room:
                return profit + profits[i] * room // weights[i]
            profit, room = profit + profits[i], room - weights[i]
    return profit
