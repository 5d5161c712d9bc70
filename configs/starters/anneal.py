"""A small solver to try tune on: simulated annealing for a travelling salesman."""

import math
import random
from typing import Any

CITIES = 40
MOVES = 3000


def solve(params: dict[str, Any], instance: str, seed: int, time_limit: float | None) -> float:
    """The length of the best tour found. The instance's name decides where its cities lie."""
    layout, rng = random.Random(instance), random.Random(seed)
    tour = [(layout.uniform(0, 100), layout.uniform(0, 100)) for _ in range(CITIES)]
    if params["start"] == "greedy":
        for i in range(1, CITIES):
            tour[i:] = sorted(tour[i:], key=lambda city: math.dist(tour[i - 1], city))
    length = best = sum(math.dist(tour[i - 1], tour[i]) for i in range(CITIES))
    temperature = params.get("temperature", 0)
    for _ in range(MOVES):
        i = rng.randrange(1, CITIES - 1)
        j = rng.randrange(i + 1, min(i + params["reach"], CITIES))
        a, b, c, d = tour[i - 1], tour[i], tour[j], tour[(j + 1) % CITIES]
        change = math.dist(a, c) + math.dist(b, d) - math.dist(a, b) - math.dist(c, d)
        if change < temperature * rng.expovariate(1):
            tour[i : j + 1] = reversed(tour[i : j + 1])
            length += change
            best = min(best, length)
        temperature *= params.get("cooling", 1)
    return best
