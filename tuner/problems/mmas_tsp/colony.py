"""The colony's loop: build tours, improve them, lay pheromone (the thesis' figure 5.10)."""

from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.meter import has_run_out
from tuner.problems.mmas_tsp.distances import nearest_neighbours
from tuner.problems.mmas_tsp.local_search import Problem, improve
from tuner.problems.mmas_tsp.tour import Tour, new_tour, tour_length
from tuner.problems.mmas_tsp.trails import Trails, build_tour, new_trails, update_trails

NEIGHBOURS = 20
NO_TOUR_YET = 2**62
# Up to each iteration, every how many iterations the best tour so far lays the pheromone.
BEST_SO_FAR_PERIODS = ((25, 25), (75, 5), (125, 3), (250, 2))


class Settings(NamedTuple):
    alpha: float
    beta: float
    rho: float
    ants: int
    local_search: int


@allocating_kernel
def max_min_ant_system(
    distances: np.ndarray, settings: Settings, seed: int, meter: np.ndarray
) -> tuple[int, np.ndarray]:
    """The shortest length found, and its order of cities."""
    np.random.seed(seed)
    size = len(distances)
    problem = Problem(distances, nearest_neighbours(distances, min(NEIGHBOURS, size - 1)))
    trails, tour = new_trails(problem, settings.beta), new_tour(size)
    leader, best = tour.cities.copy(), tour.cities.copy()
    best_length, iteration = NO_TOUR_YET, 0
    while True:
        iteration += 1
        leader_length = _send_ants(problem, trails, tour, leader, settings, meter)
        if leader_length < best_length:
            best_length = leader_length
            _copy(leader, best)
        if best_length == 0 or has_run_out(meter):
            return best_length, best
        if settings.alpha == 0:
            continue
        if _is_turn_of_best_so_far(iteration):
            leader_length = best_length
            _copy(best, leader)
        quality = best_length / leader_length
        update_trails(problem, trails, leader, quality, settings.alpha, settings.rho, meter)


@kernel
def _send_ants(
    problem: Problem,
    trails: Trails,
    tour: Tour,
    leader: np.ndarray,
    settings: Settings,
    meter: np.ndarray,
) -> int:
    """Put one iteration's shortest tour into `leader`, and return its length."""
    leader_length = NO_TOUR_YET
    for _ in range(settings.ants):
        build_tour(problem, trails, tour, meter)
        length = tour_length(problem.distances, tour.cities)
        length -= improve(settings.local_search, problem, tour, meter)
        if length < leader_length:
            leader_length = length
            _copy(tour.cities, leader)
        if has_run_out(meter):
            break
    return leader_length


@kernel
def _is_turn_of_best_so_far(iteration: int) -> bool:
    for last_iteration, period in BEST_SO_FAR_PERIODS:
        if iteration <= last_iteration:
            return iteration % period == 0
    return True


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(source)):
        target[position] = source[position]
