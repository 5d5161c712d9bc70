"""Descents and tabu search in the neighbourhood of swaps. All stop when the meter runs out."""

from typing import NamedTuple

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel
from tuner.problems.ils_qap.assignment import (
    Assignment,
    Problem,
    blank_assignment,
    copy_assignment,
    swap,
    swap_delta,
)
from tuner.problems.meter import charge, has_run_out

BEST, FIRST, FIRST_DONT_LOOK, TABU_2N, TABU_6N = range(5)
LOCAL_SEARCHES = {
    "best": BEST,
    "first": FIRST,
    "firstDLB": FIRST_DONT_LOOK,
    "tabu2n": TABU_2N,
    "tabu6n": TABU_6N,
}
TICKS_PER_DELTA = 1.2
TICKS_PER_SCANNED_ROW = 8.0


class Memory(NamedTuple):
    worth_a_look: np.ndarray  # per facility: the opposite of its don't-look bit
    tabu_until: np.ndarray  # [i, l]: the first move at which facility i may return to l
    tabu_best: Assignment


@allocating_kernel
def new_memory(size: int) -> Memory:
    tabu_until = np.zeros((size, size), np.int32)
    return Memory(np.ones(size, np.bool_), tabu_until, blank_assignment(size))


@kernel
def improve(
    local_search: int, problem: Problem, assignment: Assignment, memory: Memory, meter: np.ndarray
) -> None:
    if local_search == BEST:
        _best_descent(problem, assignment, memory, meter)
    elif local_search == FIRST:
        _first_descent(problem, assignment, meter)
    elif local_search == FIRST_DONT_LOOK:
        _dont_look_descent(problem, assignment, memory.worth_a_look, meter)
    else:
        moves = (2 if local_search == TABU_2N else 6) * len(assignment.locations)
        _tabu_search(problem, assignment, memory, moves, meter)


@kernel
def _best_descent(
    problem: Problem, assignment: Assignment, memory: Memory, meter: np.ndarray
) -> None:
    while not has_run_out(meter):
        delta, r, s = _best_swap(problem, assignment, memory.tabu_until, 0, np.inf, meter)
        if delta >= 0:
            return
        swap(problem, assignment, r, s, meter)


@kernel
def _best_swap(
    problem: Problem,
    assignment: Assignment,
    tabu_until: np.ndarray,
    move: int,
    aspiration: float,
    meter: np.ndarray,
) -> tuple[float, int, int]:
    """The best swap that is not tabu, or whose delta is below `aspiration`; else (inf, 0, 0)."""
    locations = assignment.locations
    best_delta, best_r, best_s = np.inf, 0, 0
    for r in range(len(locations)):
        for s in range(r):
            delta = swap_delta(problem, assignment, r, s)
            if delta < best_delta and (
                delta < aspiration
                or tabu_until[r, locations[s]] <= move
                or tabu_until[s, locations[r]] <= move
            ):
                best_delta, best_r, best_s = delta, r, s
    charge(meter, len(locations) * (TICKS_PER_SCANNED_ROW + len(locations) / 2 * TICKS_PER_DELTA))
    return best_delta, best_r, best_s


@kernel
def _first_descent(problem: Problem, assignment: Assignment, meter: np.ndarray) -> None:
    improved = True
    while improved:
        improved = False
        for r in range(len(assignment.locations)):
            if has_run_out(meter):
                return
            for s in range(r):
                if swap_delta(problem, assignment, r, s) < 0:
                    swap(problem, assignment, r, s, meter)
                    improved = True
            charge(meter, TICKS_PER_SCANNED_ROW + r * TICKS_PER_DELTA)


@kernel
def _dont_look_descent(
    problem: Problem, assignment: Assignment, worth_a_look: np.ndarray, meter: np.ndarray
) -> None:
    size = len(assignment.locations)
    improved = True
    while improved:
        improved = False
        for r in range(size):
            if not worth_a_look[r] or has_run_out(meter):
                continue
            worth_a_look[r] = False
            for s in range(size):
                if swap_delta(problem, assignment, r, s) < 0:
                    swap(problem, assignment, r, s, meter)
                    improved = worth_a_look[r] = worth_a_look[s] = True
            charge(meter, TICKS_PER_SCANNED_ROW + size * TICKS_PER_DELTA)


@kernel
def _tabu_search(
    problem: Problem, assignment: Assignment, memory: Memory, moves: int, meter: np.ndarray
) -> None:
    """Taillard's robust tabu search. Leaves the best assignment that it passed."""
    locations, tabu_until, best = assignment.locations, memory.tabu_until, memory.tabu_best
    tabu_until.fill(0)
    copy_assignment(assignment, best, meter)
    for move in range(moves):
        if has_run_out(meter):
            break
        aspiration = best.cost[0] - assignment.cost[0]
        _, r, s = _best_swap(problem, assignment, tabu_until, move, aspiration, meter)
        for facility in (r, s):
            tenure = len(locations) * (0.9 + 0.2 * np.random.random())
            tabu_until[facility, locations[facility]] = move + 1 + int(tenure)
        swap(problem, assignment, r, s, meter)
        if assignment.cost[0] < best.cost[0]:
            copy_assignment(assignment, best, meter)
    copy_assignment(best, assignment, meter)
