"""Depth first from city 0: a city is visited next, or else it is not."""

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.heuristic import Heuristic, apply

FAR = 2**60


@allocating_kernel
def shortest_tour(
    distances: np.ndarray, rank: Heuristic, max_nodes: float
) -> tuple[int, bool, int, np.ndarray]:
    """The nodes expanded, whether the search was completed, the best length and its tour."""
    size = len(distances)
    orders = np.empty((size, size), np.int64)  # at each depth: the partial tour, then the rest
    orders[0] = np.arange(size)
    lengths = np.zeros(size, np.int64)
    # For each depth and each place in its order: what holds if that city is visited next.
    bounds, ranks = np.empty((size, size), np.int64), np.empty((size, size))
    work = np.empty((2, size), np.int64)
    best, best_length, nodes, depth = orders[0].copy(), FAR, 0, 0
    _rate(distances, orders[0], 0, 0, rank, bounds[0], ranks[0], work)
    while depth >= 0:
        place = _choose(bounds[depth], ranks[depth], depth + 1, best_length)
        if place < 0:
            depth -= 1
            continue
        if nodes >= max_nodes:
            break
        nodes += 1
        bound, bounds[depth, place] = bounds[depth, place], FAR
        if bound >= best_length:
            continue
        depth += 1
        order = orders[depth]
        order[:] = orders[depth - 1]
        order[depth], order[place] = order[place], order[depth]
        lengths[depth] = lengths[depth - 1] + distances[order[depth - 1], order[depth]]
        if depth == size - 1:
            best, best_length = order.copy(), bound
        _rate(distances, order, depth, lengths[depth], rank, bounds[depth], ranks[depth], work)
    return nodes, depth < 0, best_length, best


@kernel
def _choose(bounds: np.ndarray, ranks: np.ndarray, first: int, best_length: int) -> int:
    """The place of the lowest city not yet tried; -1 if none of those can beat the best tour."""
    chosen, least = -1, FAR
    for place in range(first, len(bounds)):
        least = min(least, bounds[place])
        if bounds[place] < FAR and (chosen < 0 or ranks[place] < ranks[chosen]):
            chosen = place
    return chosen if least < best_length else -1


@kernel
def _rate(
    distances: np.ndarray,
    order: np.ndarray,
    depth: int,
    length: int,
    rank: Heuristic,
    bounds: np.ndarray,
    ranks: np.ndarray,
    work: np.ndarray,
) -> None:
    rest = work[0, : len(order) - depth - 2]
    for place in range(depth + 1, len(order)):
        for i in range(len(rest)):
            rest[i] = order[depth + 1 + i + (depth + 1 + i >= place)]
        partial = length + distances[order[depth], order[place]]
        completion = _completion(distances, order[place], rest, work[1])
        bounds[place] = partial + completion
        ranks[place] = apply(rank, (float(partial), float(completion)))


@kernel
def _completion(distances: np.ndarray, city: int, rest: np.ndarray, gaps: np.ndarray) -> int:
    """A bound on the way home: the shortest edges into and out of the rest, and its tree."""
    if len(rest) == 0:
        return distances[city, 0]
    into = home = FAR
    for i in range(len(rest)):
        into, home = min(into, distances[city, rest[i]]), min(home, distances[rest[i], 0])
        gaps[i] = FAR
    total, joined = into + home, rest[-1]
    for outside in range(len(rest) - 1, 0, -1):  # Prim's algorithm, which uses up `rest`
        nearest = 0
        for i in range(outside):
            gaps[i] = min(gaps[i], distances[joined, rest[i]])
            if gaps[i] < gaps[nearest]:
                nearest = i
        total, joined = total + gaps[nearest], rest[nearest]
        rest[nearest], gaps[nearest] = rest[outside - 1], gaps[outside - 1]
    return total
