"""MAX-MIN Ant System for the travelling salesman problem (Birattari's thesis, 5.1.2)."""

from typing import Any

import numpy as np

from tuner.problems.meter import start_meter
from tuner.problems.mmas_tsp.colony import Settings, max_min_ant_system
from tuner.problems.mmas_tsp.distances import EUCLIDEAN, distance_matrix
from tuner.problems.mmas_tsp.local_search import LOCAL_SEARCHES
from tuner.problems.mmas_tsp.tsplib import read_tsplib
from tuner.problems.parameters import Parameter, read_parameters

MAX_ANTS = 2**62  # More than any run can send; it keeps the count a machine integer.

PARAMETERS = {
    "alpha": Parameter(1.0, "the weight of the pheromone"),
    "beta": Parameter(3.0, "the weight of an edge's shortness"),
    "rho": Parameter(0.25, "the share of the pheromone that evaporates, from 0 to 1"),
    "ants": Parameter(25, "tours in an iteration"),
    "local_search": Parameter("3-opt", "what improves each tour", LOCAL_SEARCHES),
}


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> float:
    """The length of the shortest tour found for a TSPLIB file."""
    return search(params, instance, seed, time_limit)[0]


def search(
    params: dict, instance: str, seed: int, time_limit: float | None
) -> tuple[float, np.ndarray]:
    """The length of the shortest tour found, and its order of cities."""
    values = read_parameters(params, PARAMETERS)
    meter = start_meter(values["work"], time_limit)
    return _search_matrix(read_tsplib(instance), values, seed, meter)


def _search_matrix(
    distances: np.ndarray, values: dict[str, Any], seed: int, meter: np.ndarray
) -> tuple[float, np.ndarray]:
    settings = Settings(
        alpha=values["alpha"],
        beta=values["beta"],
        rho=min(1.0, max(0.0, values["rho"])),
        ants=min(MAX_ANTS, max(1, round(values["ants"]))),
        local_search=LOCAL_SEARCHES[values["local_search"]],
    )
    length, cities = max_min_ant_system(distances, settings, seed % 2**32, meter)
    return float(length), cities


# Load the kernels now, so that a process forked for each run does not have to.
_search_matrix(
    distance_matrix(np.eye(3), EUCLIDEAN), read_parameters({}, PARAMETERS), 1, start_meter(1, None)
)
