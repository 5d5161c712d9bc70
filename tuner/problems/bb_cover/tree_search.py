"""Depth first: a vertex is in the cover, or else all its neighbours are."""

from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.heuristic import Heuristic, apply

COVERING = -1  # in place of the live degree of a vertex that is in the cover


class Graph(NamedTuple):
    starts: np.ndarray  # where each vertex's neighbours begin
    neighbours: np.ndarray


@allocating_kernel
def smallest_cover(
    is_edge: np.ndarray, priority: Heuristic, max_nodes: float
) -> tuple[int, bool, np.ndarray]:
    """The nodes expanded, whether the search was completed, and the best cover."""
    size = len(is_edge)
    live = np.empty((size + 1, size), np.int64)  # at each depth, each vertex's uncovered edges
    live[0] = is_edge.sum(axis=1)
    starts = np.zeros(size + 1, np.int64)
    starts[1:] = live[0].cumsum()
    graph = Graph(starts, np.nonzero(is_edge)[1].copy())
    branched, tried = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    best, nodes, depth = np.arange(size), 0, 0
    while depth >= 0:
        if tried[depth] == 0:
            taken, needed = _bound(live[depth])
            if needed == 0 and taken < len(best):
                best = np.flatnonzero(live[depth] == COVERING)
            if taken + needed >= len(best):
                depth -= 1
                continue
            if nodes >= max_nodes:
                break
            nodes += 1
            branched[depth] = _choose(graph, live[depth], live[max(depth - 1, 0)], priority)
        if tried[depth] == 2:
            depth -= 1
            continue
        _descend(graph, live[depth], live[depth + 1], branched[depth], tried[depth] == 0)
        tried[depth] += 1
        depth += 1
        tried[depth] = 0
    return nodes, depth < 0, best


@kernel
def _bound(live: np.ndarray) -> tuple[int, int]:
    """The vertices taken, and how many more are needed if each covers as much as the best."""
    taken, ends, highest = 0, 0, 1
    for degree in live:
        if degree == COVERING:
            taken += 1
        else:
            ends += degree
            highest = max(highest, degree)
    return taken, (ends // 2 + highest - 1) // highest


@kernel
def _choose(graph: Graph, live: np.ndarray, parent: np.ndarray, priority: Heuristic) -> int:
    chosen, highest = -1, -np.inf
    for vertex in range(len(live)):
        if live[vertex] > 0:
            around = 0
            for i in range(graph.starts[vertex], graph.starts[vertex + 1]):
                around += max(live[graph.neighbours[i]], 0)
            degree = float(live[vertex])
            value = apply(priority, (degree, around / degree, parent[vertex] - degree))
            if value > highest:
                chosen, highest = vertex, value
    return chosen


@kernel
def _descend(graph: Graph, parent: np.ndarray, live: np.ndarray, vertex: int, takes: bool) -> None:
    for i in range(len(live)):
        live[i] = parent[i]
    if takes:
        _take(graph, live, vertex)
        return
    for i in range(graph.starts[vertex], graph.starts[vertex + 1]):
        if live[graph.neighbours[i]] != COVERING:
            _take(graph, live, graph.neighbours[i])


@kernel
def _take(graph: Graph, live: np.ndarray, vertex: int) -> None:
    live[vertex] = COVERING
    for i in range(graph.starts[vertex], graph.starts[vertex + 1]):
        live[graph.neighbours[i]] -= live[graph.neighbours[i]] > 0
