"""A tour, and the exchange of two edges from which every move is made."""

from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.meter import charge

TICKS_PER_EXCHANGE = 70.0
TICKS_PER_REVERSED_PAIR = 2.0


class Tour(NamedTuple):
    cities: np.ndarray  # in the order of the visits
    positions: np.ndarray  # of each city in `cities`
    worth_a_look: np.ndarray  # per city: the opposite of its don't-look bit


@allocating_kernel
def new_tour(size: int) -> Tour:
    # Unsigned indices need no test for wrapping around.
    tour = Tour(np.empty(size, np.uint32), np.empty(size, np.uint32), np.ones(size, np.bool_))
    for city in range(size):
        tour.cities[city] = tour.positions[city] = city
    return tour


@kernel
def tour_length(distances: np.ndarray, cities: np.ndarray) -> int:
    length = 0
    for position in range(len(cities)):
        length += distances[cities[position - 1], cities[position]]
    return length


@kernel
def position_of(tour: Tour, city: int) -> int:
    """As a signed number, which is safe to subtract from."""
    return int(np.int64(tour.positions[city]))


@kernel
def beside(tour: Tour, city: int, direction: int) -> int:
    """The city after (direction 1) or before (-1) this one."""
    position = position_of(tour, city) + direction
    return tour.cities[0 if position == len(tour.cities) else position]


@kernel
def is_between(tour: Tour, first: int, city: int, last: int, direction: int) -> bool:
    """Whether the path from `first` to `last`, both included, passes `city`."""
    start = position_of(tour, first)
    to_city = (position_of(tour, city) - start) * direction
    to_last = (position_of(tour, last) - start) * direction
    size = len(tour.cities)
    return to_city + size * (to_city < 0) <= to_last + size * (to_last < 0)


@kernel
def swap_positions(tour: Tour, left: int, right: int) -> None:
    a, b = tour.cities[left], tour.cities[right]
    tour.cities[left], tour.cities[right] = b, a
    tour.positions[a], tour.positions[b] = right, left


@kernel
def exchange(tour: Tour, a: int, b: int, c: int, d: int, meter: np.ndarray) -> None:
    """Turn a b ... c d, which may run in either direction, into a c ... b d."""
    for city in (a, b, c, d):
        tour.worth_a_look[city] = True
    if beside(tour, a, 1) != b:
        a, b, c, d = d, c, b, a
    size = len(tour.cities)
    left, right = position_of(tour, b), position_of(tour, c)
    count = right - left + 1 + size * (right < left)
    if 2 * count > size:  # Reversing the rest gives the same cycle sooner.
        left, right, count = position_of(tour, d), position_of(tour, a), size - count
    for _ in range(count // 2):
        swap_positions(tour, np.uint32(left), np.uint32(right))
        left = left + 1 if left + 1 < size else 0
        right = right - 1 if right > 0 else size - 1
    charge(meter, TICKS_PER_EXCHANGE + count // 2 * TICKS_PER_REVERSED_PAIR)
