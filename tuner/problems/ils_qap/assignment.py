"""An assignment of facilities to locations that prices any swap in constant time."""

from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.meter import charge

TICKS_PER_UPDATED_ROW = 5.0
TICKS_PER_UPDATED_ENTRY = 0.15
TICKS_PER_COPIED_ENTRY = 0.15


class Problem(NamedTuple):
    """A facility i at l pays flows[t, k, i] * distances[t, m, l] for a facility k at m.

    That is summed over terms t: one for each direction, or one in all if a matrix is symmetric.
    """

    flows: np.ndarray
    distances: np.ndarray
    two_way_flows: np.ndarray
    two_way_distances: np.ndarray
    scratch_row: np.ndarray


class Assignment(NamedTuple):
    locations: np.ndarray  # of each facility
    shares: np.ndarray  # [i, l]: what facility i would pay at l, if all others stayed
    own_shares: np.ndarray  # [i]: what it pays where it is
    cost: np.ndarray  # one number


@allocating_kernel
def new_problem(flow: np.ndarray, distance: np.ndarray) -> Problem:
    size = len(flow)
    flows, distances = np.zeros((3, size, size)), np.zeros((3, size, size))
    _split_by_direction(flow, flows)
    _split_by_direction(distance, distances)
    if _is_symmetric(distance):
        flow_terms, distance_terms = flows[2:], distances[:1]
    elif _is_symmetric(flow):
        flow_terms, distance_terms = flows[:1], distances[2:]
    else:
        flow_terms, distance_terms = flows[:2], distances[:2]
    return Problem(flow_terms, distance_terms, flows[2], distances[2], np.empty(size))


@kernel
def _split_by_direction(matrix: np.ndarray, parts: np.ndarray) -> None:
    """Fill `parts` with the matrix, its transpose and their sum, all without the diagonal."""
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            if i != j:
                parts[0, i, j] = matrix[i, j]
                parts[1, i, j] = matrix[j, i]
                parts[2, i, j] = matrix[i, j] + matrix[j, i]


@kernel
def _is_symmetric(matrix: np.ndarray) -> bool:
    for i in range(len(matrix)):
        for j in range(i):
            if matrix[i, j] != matrix[j, i]:
                return False
    return True


@allocating_kernel
def blank_assignment(size: int) -> Assignment:
    locations = np.zeros(size, np.uint32)  # Unsigned indices need no test for wrapping around.
    return Assignment(locations, np.zeros((size, size)), np.zeros(size), np.zeros(1))


@allocating_kernel
def random_assignment(flow: np.ndarray, distance: np.ndarray, problem: Problem) -> Assignment:
    size = len(flow)
    assignment = blank_assignment(size)
    locations, shares = assignment.locations, assignment.shares
    for i in range(size):
        other = random_below(i + 1)
        locations[i] = locations[other]
        locations[other] = i
    for i in range(size):
        for k in range(size):
            assignment.cost[0] += flow[i, k] * distance[locations[i], locations[k]]
            shares[i, k] += flow[i, i] * distance[k, k]
            for term in range(len(problem.flows)):
                _add_scaled(
                    shares[i], problem.flows[term, k, i], problem.distances[term, locations[k]]
                )
        assignment.own_shares[i] = shares[i, locations[i]]
    return assignment


@kernel
def random_below(limit: int) -> int:
    return int(np.random.random() * limit)


@kernel
def _add_scaled(row: np.ndarray, factor: float, addend: np.ndarray) -> None:
    for i in range(len(row)):
        row[i] += factor * addend[i]


@kernel
def swap_delta(problem: Problem, assignment: Assignment, r: int, s: int) -> float:
    """The change in cost if facilities r and s traded locations."""
    at_r, at_s = assignment.locations[r], assignment.locations[s]
    after = assignment.shares[r, at_s] + assignment.shares[s, at_r]
    before = assignment.own_shares[r] + assignment.own_shares[s]
    # `after` misses what r and s pay each other, and `before` counts it twice.
    return after - before + problem.two_way_flows[r, s] * problem.two_way_distances[at_r, at_s]


@kernel
def swap(problem: Problem, assignment: Assignment, r: int, s: int, meter: np.ndarray) -> None:
    locations, shares, shift = assignment.locations, assignment.shares, problem.scratch_row
    size, at_r, at_s = len(locations), locations[r], locations[s]
    assignment.cost[0] += swap_delta(problem, assignment, r, s)
    locations[r], locations[s] = at_s, at_r
    for term in range(len(problem.flows)):
        flows, distances = problem.flows[term], problem.distances[term]
        for location in range(size):
            shift[location] = distances[at_s, location] - distances[at_r, location]
        for i in range(size):
            _add_scaled(shares[i], flows[r, i] - flows[s, i], shift)
        charge(meter, size * (TICKS_PER_UPDATED_ROW + size * TICKS_PER_UPDATED_ENTRY))
    for i in range(size):
        assignment.own_shares[i] = shares[i, locations[i]]


@kernel
def copy_assignment(source: Assignment, target: Assignment, meter: np.ndarray) -> None:
    size = len(source.locations)
    target.cost[0] = source.cost[0]
    for i in range(size):
        target.locations[i] = source.locations[i]
        target.own_shares[i] = source.own_shares[i]
        for location in range(size):
            target.shares[i, location] = source.shares[i, location]
    charge(meter, size * size * TICKS_PER_COPIED_ENTRY)
