"""The pheromone on the edges to each city's neighbours, and the tours that ants build from it."""

from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.meter import charge
from tuner.problems.mmas_tsp.local_search import Problem
from tuner.problems.mmas_tsp.tour import Tour, position_of, swap_positions

SHORTEST_EDGE = 0.1  # What an edge of length 0 counts as, so that 1 / length exists.
TICKS_PER_CHOICE = 55.0
TICKS_PER_UNVISITED_CITY = 1.0
TICKS_PER_UPDATED_CITY = 80.0


class Trails(NamedTuple):
    """Each matrix has a row per city and a column per neighbour."""

    levels: np.ndarray  # tau, as a share of its upper limit 1 / (rho * best length)
    pulls: np.ndarray  # tau ** alpha, kept beside tau because powers are dear
    heuristics: np.ndarray  # eta ** beta, relative to the nearest neighbour's
    running_totals: np.ndarray  # one row of scratch space


@allocating_kernel
def new_trails(problem: Problem, beta: float) -> Trails:
    shape = problem.neighbours.shape
    heuristics = np.empty(shape)
    for city in range(shape[0]):
        for rank in range(shape[1]):
            nearest = max(SHORTEST_EDGE, problem.distances[city, problem.neighbours[city, 0]])
            length = max(SHORTEST_EDGE, problem.distances[city, problem.neighbours[city, rank]])
            heuristics[city, rank] = (nearest / length) ** beta
    return Trails(np.ones(shape), np.ones(shape), heuristics, np.empty(shape[1]))


@kernel
def build_tour(problem: Problem, trails: Trails, tour: Tour, meter: np.ndarray) -> None:
    """Reorder `tour` by one ant's walk. Cities not yet visited wait at the later positions."""
    size = len(tour.cities)
    swap_positions(tour, 0, int(np.random.random() * size))
    for visited in range(1, size):
        position = _draw_neighbour(problem, trails, tour, visited)
        if position < 0:
            position = _nearest_unvisited(problem.distances, tour.cities, visited)
            charge(meter, (size - visited) * TICKS_PER_UNVISITED_CITY)
        swap_positions(tour, visited, position)
    charge(meter, size * TICKS_PER_CHOICE)


@kernel
def _draw_neighbour(problem: Problem, trails: Trails, tour: Tour, visited: int) -> int:
    """The position of a neighbour drawn by the thesis' equation 5.1, or -1 if none can be."""
    city, count = tour.cities[visited - 1], problem.neighbours.shape[1]
    total = 0.0
    for rank in range(count):
        is_open = tour.positions[problem.neighbours[city, rank]] >= visited
        total += trails.pulls[city, rank] * trails.heuristics[city, rank] * is_open
        trails.running_totals[rank] = total
    threshold = np.random.random() * total
    if not threshold < total:  # All were visited, or extreme powers left no usable weight.
        return -1
    drawn = 0
    for rank in range(count):  # Counting has no branch to mispredict, as searching would.
        drawn += trails.running_totals[rank] <= threshold
    return position_of(tour, problem.neighbours[city, drawn])


@kernel
def _nearest_unvisited(distances: np.ndarray, cities: np.ndarray, visited: int) -> int:
    row = distances[cities[visited - 1]]
    nearest, shortest = visited, row[cities[visited]]
    for position in range(visited + 1, len(cities)):
        if row[cities[position]] < shortest:
            nearest, shortest = position, row[cities[position]]
    return nearest


@kernel
def update_trails(
    problem: Problem,
    trails: Trails,
    cities: np.ndarray,
    quality: float,
    alpha: float,
    rho: float,
    meter: np.ndarray,
) -> None:
    """The thesis' equation 5.2 for the tour `cities`, whose quality is best length / its length."""
    levels, pulls = trails.levels, trails.pulls
    size, count = levels.shape
    kept_pull = (1 - rho) ** alpha
    lowest = 1 / (2 * size)
    lowest_pull = lowest**alpha
    for city in range(size):
        for rank in range(count):
            levels[city, rank] *= 1 - rho
            pulls[city, rank] *= kept_pull
    for position in range(size):
        a, b = cities[position - 1], cities[position]
        _deposit(problem, trails, a, b, rho * quality, alpha)
        _deposit(problem, trails, b, a, rho * quality, alpha)
    for city in range(size):
        for rank in range(count):
            too_low = levels[city, rank] < lowest
            levels[city, rank] = lowest if too_low else levels[city, rank]
            pulls[city, rank] = lowest_pull if too_low else pulls[city, rank]
    charge(meter, size * TICKS_PER_UPDATED_CITY)


@kernel
def _deposit(problem: Problem, trails: Trails, a: int, b: int, amount: float, alpha: float) -> None:
    for rank in range(problem.neighbours.shape[1]):
        if problem.neighbours[a, rank] == b:
            trails.levels[a, rank] += amount
            trails.pulls[a, rank] = trails.levels[a, rank] ** alpha
            return
