"""The walk among local optima: perturb, improve, accept (the thesis' figure 5.1)."""

import math
from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.ils_qap.assignment import (
    Assignment,
    Problem,
    blank_assignment,
    copy_assignment,
    new_problem,
    random_assignment,
    random_below,
    swap,
)
from tuner.problems.ils_qap.local_search import Memory, improve, new_memory
from tuner.problems.meter import charge, has_run_out

REHEAT_BELOW = 0.01  # of the first temperature
TICKS_PER_ITERATION = 100.0


class Settings(NamedTuple):
    local_search: int
    fewest_moved: int  # facilities in a perturbation
    most_moved: int
    temperature: float  # as a share of the current cost
    cooling: float  # factor per iteration
    patience: float  # iterations without improvement before a restart


@allocating_kernel
def iterated_local_search(
    flow: np.ndarray, distance: np.ndarray, settings: Settings, seed: int, meter: np.ndarray
) -> tuple[float, np.ndarray]:
    """The lowest cost found, and each facility's location."""
    np.random.seed(seed)
    size = len(flow)
    problem, memory = new_problem(flow, distance), new_memory(size)
    trial = random_assignment(flow, distance, problem)
    current, best = blank_assignment(size), blank_assignment(size)
    improve(settings.local_search, problem, trial, memory, meter)
    copy_assignment(trial, current, meter)
    copy_assignment(trial, best, meter)
    _walk(problem, trial, current, best, memory, np.arange(size), settings, meter)
    return best.cost[0], best.locations


@kernel
def _walk(
    problem: Problem,
    trial: Assignment,
    current: Assignment,
    best: Assignment,
    memory: Memory,
    facilities: np.ndarray,
    settings: Settings,
    meter: np.ndarray,
) -> None:
    moved, temperature, failures = settings.fewest_moved, settings.temperature, 0
    while not has_run_out(meter):
        restart = failures >= settings.patience
        _perturb(problem, trial, memory, facilities, len(facilities) if restart else moved, meter)
        improve(settings.local_search, problem, trial, memory, meter)
        if trial.cost[0] < best.cost[0]:
            copy_assignment(trial, best, meter)
        if restart or trial.cost[0] < current.cost[0]:
            moved, failures = settings.fewest_moved, 0
        else:
            moved = moved + 1 if moved < settings.most_moved else settings.fewest_moved
            failures += 1
        if restart or accepts(trial.cost[0], current.cost[0], temperature):
            copy_assignment(trial, current, meter)
        else:
            copy_assignment(current, trial, meter)
        temperature *= settings.cooling
        if temperature < REHEAT_BELOW * settings.temperature:
            temperature = settings.temperature
        charge(meter, TICKS_PER_ITERATION)


@kernel
def _perturb(
    problem: Problem,
    assignment: Assignment,
    memory: Memory,
    facilities: np.ndarray,
    count: int,
    meter: np.ndarray,
) -> None:
    """Move `count` random facilities round a cycle; or all of them to random locations."""
    size = len(facilities)
    for i in range(count):
        pick = i + random_below(size - i)
        facilities[i], facilities[pick] = facilities[pick], facilities[i]
        partner = random_below(i + 1) if count == size else 0
        if partner != i:
            swap(problem, assignment, facilities[i], facilities[partner], meter)
        memory.worth_a_look[facilities[i]] = True


@kernel
def accepts(new_cost: float, cost: float, temperature: float) -> bool:
    """The Metropolis rule, with the temperature as a share of the cost."""
    if new_cost < cost or temperature == math.inf:
        return True
    scale = temperature * abs(cost)
    return scale > 0 and np.random.random() < math.exp((cost - new_cost) / scale)
