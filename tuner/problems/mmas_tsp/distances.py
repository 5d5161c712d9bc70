"""TSPLIB's distance functions, and each city's nearest neighbours."""

import math

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel

EUCLIDEAN, CEILING, MANHATTAN, MAXIMUM, PSEUDO_EUCLIDEAN, GEOGRAPHIC = range(6)
# TSPLIB's own constants: its published optima depend on them.
TSPLIB_PI = 3.141592
EARTH_RADIUS_KM = 6378.388


@allocating_kernel
def distance_matrix(points: np.ndarray, metric: int) -> np.ndarray:
    """Distances between `points`, whose three rows are x, y and z."""
    size = points.shape[1]
    distances = np.empty((size, size), np.int32)
    x, y, z = points[0], points[1], points[2]
    for a in range(size):
        if metric == GEOGRAPHIC:
            for b in range(size):
                distances[a, b] = _geographic_distance(x[a], y[a], x[b], y[b])
        elif metric == EUCLIDEAN:  # The usual metric gets a loop that the compiler can vectorize.
            for b in range(size):
                distances[a, b] = _distance(x[a] - x[b], y[a] - y[b], z[a] - z[b], EUCLIDEAN)
        else:
            for b in range(size):
                distances[a, b] = _distance(x[a] - x[b], y[a] - y[b], z[a] - z[b], metric)
        distances[a, a] = 0
    return distances


@kernel
def _distance(dx: float, dy: float, dz: float, metric: int) -> np.int32:
    squares = dx * dx + dy * dy + dz * dz
    if metric == EUCLIDEAN:
        return np.int32(math.sqrt(squares) + 0.5)
    if metric == MANHATTAN:
        return np.int32(abs(dx) + abs(dy) + abs(dz) + 0.5)
    if metric == MAXIMUM:
        return np.int32(max(abs(dx), abs(dy), abs(dz)) + 0.5)
    return np.int32(math.ceil(math.sqrt(squares if metric == CEILING else squares / 10)))


@kernel
def _geographic_distance(
    latitude_a: float, longitude_a: float, latitude_b: float, longitude_b: float
) -> int:
    across = math.cos(_radians(longitude_a) - _radians(longitude_b))
    apart = math.cos(_radians(latitude_a) - _radians(latitude_b))
    together = math.cos(_radians(latitude_a) + _radians(latitude_b))
    cosine = 0.5 * ((1 + across) * apart - (1 - across) * together)
    return int(EARTH_RADIUS_KM * math.acos(max(-1.0, min(1.0, cosine))) + 1)


@kernel
def _radians(degrees_dot_minutes: float) -> float:
    degrees = int(degrees_dot_minutes)
    return TSPLIB_PI * (degrees + 5 * (degrees_dot_minutes - degrees) / 3) / 180


@allocating_kernel
def nearest_neighbours(distances: np.ndarray, count: int) -> np.ndarray:
    """For each city, the `count` nearest other cities, nearest first."""
    size = len(distances)
    neighbours = np.empty((size, count), np.uint32)
    close = np.empty(size, np.int64)
    radius = 1
    for city in range(size):
        # The last city's radius is a good guess, which leaves few cities to sort.
        found = _cities_within(distances, city, radius, close)
        while found < count:
            radius += radius // 4 + 1
            found = _cities_within(distances, city, radius, close)
        for i in range(found):
            rank = 0
            for j in range(found):
                rank += close[j] < close[i]
            if rank < count:
                neighbours[city, rank] = close[i] % size
        if count:
            radius = max(1, distances[city, neighbours[city, count - 1]])
    return neighbours


@kernel
def _cities_within(distances: np.ndarray, city: int, radius: int, close: np.ndarray) -> int:
    """List them in `close`, as keys that sort by distance and then by city. Returns how many."""
    size, found = len(distances), 0
    for other in range(size):
        close[found] = distances[city, other] * size + other
        found += (distances[city, other] <= radius) & (other != city)
    return found
