"""2-opt, 2.5-opt and 3-opt: first improvement, with neighbour lists and don't-look bits.

Cities are named as Lin and Kernighan name them. A move drops the edges t1-t2, t3-t4 and perhaps
t5-t6. It adds t2-t3, perhaps t4-t5, and the edge from its last city back to t1.
"""

from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import kernel
from tuner.problems.meter import charge, has_run_out
from tuner.problems.mmas_tsp.tour import Tour, beside, exchange, is_between

TWO_OPT, TWO_AND_A_HALF_OPT, THREE_OPT = range(3)
LOCAL_SEARCHES = {"2-opt": TWO_OPT, "2.5-opt": TWO_AND_A_HALF_OPT, "3-opt": THREE_OPT}
TICKS_PER_DROPPED_EDGE = 12.0
TICKS_PER_TWO_OPT_TRY = 14.0
TICKS_PER_INSERTION_TRY = 2.0
TICKS_PER_THREE_OPT_TRY = 10.0


class Problem(NamedTuple):
    distances: np.ndarray
    neighbours: np.ndarray  # of each city, nearest first


@kernel
def improve(local_search: int, problem: Problem, tour: Tour, meter: np.ndarray) -> int:
    """Make moves until none is found or the meter runs out. Returns the length saved."""
    tour.worth_a_look.fill(True)
    saved, saved_before = 0, -1
    while saved > saved_before:
        saved_before = saved
        for city in range(len(tour.cities)):
            while tour.worth_a_look[city]:
                if has_run_out(meter):
                    return saved
                tour.worth_a_look[city] = False
                t2 = np.uint32(city)
                gain = _move_from(local_search, problem, tour, t2, 1, meter)
                saved += gain or _move_from(local_search, problem, tour, t2, -1, meter)
    return saved


@kernel
def _move_from(
    local_search: int, problem: Problem, tour: Tour, t2: int, direction: int, meter: np.ndarray
) -> int:
    """Make the first improving move that drops the edge into t2. Returns its gain, or 0."""
    distances = problem.distances
    t1 = beside(tour, t2, -direction)
    charge(meter, TICKS_PER_DROPPED_EDGE)
    for t3 in problem.neighbours[t2]:
        opening = distances[t2, t1] - distances[t2, t3]
        if opening <= 0:
            break
        t4 = beside(tour, t3, -direction)
        charge(meter, TICKS_PER_TWO_OPT_TRY)
        gain = opening + distances[t3, t4] - distances[t1, t4]
        if gain > 0:
            exchange(tour, t2, t1, t3, t4, meter)
        elif local_search == TWO_AND_A_HALF_OPT:
            gain = _insert_city(distances, tour, (t1, t2, t3), opening, direction, meter)
        elif local_search == THREE_OPT:
            gain = _exchange_twice(problem, tour, (t1, t2, t3), opening, direction, meter)
            gain = gain or _rejoin_loop(problem, tour, (t1, t2, t3), opening, direction, meter)
        if gain > 0:
            return gain
    return 0


@kernel
def _insert_city(
    distances: np.ndarray,
    tour: Tour,
    start: tuple[int, int, int],
    opening: int,
    direction: int,
    meter: np.ndarray,
) -> int:
    """Move t3 in between t1 and t2, if that gains."""
    t1, t2, t3 = start
    t4, t5 = beside(tour, t3, direction), beside(tour, t3, -direction)
    charge(meter, TICKS_PER_INSERTION_TRY)
    gain = opening + distances[t3, t4] - distances[t4, t5] + distances[t3, t5] - distances[t1, t3]
    if gain <= 0:
        return 0
    _swap_paths(tour, (t1, t2, t3, t4, t5, t3), meter)
    return gain


@kernel
def _exchange_twice(
    problem: Problem,
    tour: Tour,
    start: tuple[int, int, int],
    opening: int,
    direction: int,
    meter: np.ndarray,
) -> int:
    """The 3-opt moves with t4 before t3: a 2-opt move that loses, and a second that repays it."""
    distances, (t1, t2, t3) = problem.distances, start
    t4 = beside(tour, t3, -direction)
    for t5 in problem.neighbours[t4]:
        charge(meter, TICKS_PER_THREE_OPT_TRY)
        credit = opening + distances[t4, t3] - distances[t4, t5]
        if credit <= 0:
            break
        t6 = beside(tour, t5, direction if is_between(tour, t2, t5, t4, direction) else -direction)
        gain = credit + distances[t5, t6] - distances[t1, t6]
        if gain > 0 and t5 != t1 and t5 != t3:
            exchange(tour, t2, t1, t3, t4, meter)
            exchange(tour, t4, t1, t5, t6, meter)
            return gain
    return 0


@kernel
def _rejoin_loop(
    problem: Problem,
    tour: Tour,
    start: tuple[int, int, int],
    opening: int,
    direction: int,
    meter: np.ndarray,
) -> int:
    """The 3-opt moves with t4 after t3: t2 ... t3 becomes a loop, which t5-t6 must open."""
    distances, (t1, t2, t3) = problem.distances, start
    t4 = beside(tour, t3, direction)
    for t5 in problem.neighbours[t4]:
        charge(meter, TICKS_PER_THREE_OPT_TRY)
        credit = opening + distances[t4, t3] - distances[t4, t5]
        if credit <= 0:
            break
        if t5 == t3 or not is_between(tour, t2, t5, t3, direction):
            continue
        t6 = beside(tour, t5, direction)
        gain = credit + distances[t5, t6] - distances[t1, t6]
        if gain > 0:
            _swap_paths(tour, (t1, t2, t3, t4, t5, t6), meter)
            return gain
        t6 = beside(tour, t5, -direction)
        gain = credit + distances[t5, t6] - distances[t1, t6]
        if gain > 0 and t5 != t2:
            exchange(tour, t1, t2, t6, t5, meter)
            exchange(tour, t2, t5, t3, t4, meter)
            return gain
    return 0


@kernel
def _swap_paths(tour: Tour, move: tuple[int, int, int, int, int, int], meter: np.ndarray) -> None:
    """Turn t1 (t2 ... t5) (t6 ... t3) t4 into t1 (t6 ... t3) (t2 ... t5) t4."""
    t1, t2, t3, t4, t5, t6 = move
    exchange(tour, t1, t2, t3, t4, meter)
    exchange(tour, t1, t3, t6, t5, meter)
    exchange(tour, t3, t5, t2, t4, meter)
