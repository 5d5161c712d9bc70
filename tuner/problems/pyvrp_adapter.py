"""PyVRP as a `python:` solver."""

from time import process_time

import pyvrp
from pyvrp.search import NeighbourhoodParams, PerturbationParams
from pyvrp.stop import MaxIterations, StoppingCriterion

_GROUPS = {
    "ils": pyvrp.IteratedLocalSearchParams,
    "penalty": pyvrp.PenaltyParams,
    "neighbourhood": NeighbourhoodParams,
    "perturbation": PerturbationParams,
}


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> float:
    """The cost of the best feasible solution found for a VRPLIB file.

    `params` holds fields of PyVRP's parameter classes, and may hold `round_func` for reading the
    file and a count of `iterations` to stop after, in place of the CPU time in `time_limit`.
    """
    params = dict(params)
    stop = _stop(params.pop("iterations", None), time_limit)
    data = pyvrp.read(instance, params.pop("round_func", "round"))
    result = pyvrp.solve(data, stop, seed, collect_stats=False, params=solve_params(params))
    if not result.is_feasible():
        raise RuntimeError("PyVRP found no feasible solution; give it longer")
    return result.cost()


def solve_params(params: dict) -> pyvrp.SolveParams:
    """Sort a flat dict, such as a race's winner, into what `pyvrp.solve` takes."""
    left, groups = dict(params), {}
    for group, kind in _GROUPS.items():
        groups[group] = kind(**{name: left.pop(name) for name in params if hasattr(kind, name)})
    if left:
        raise ValueError(f"PyVRP has no parameter {', '.join(left)}; see its *Params classes")
    return pyvrp.SolveParams(**groups)


def _stop(iterations: int | None, time_limit: float | None) -> StoppingCriterion:
    if iterations is not None:
        return MaxIterations(iterations)
    if time_limit is None:
        raise ValueError("PyVRP would never stop; give a time_limit, or the option `iterations`")
    # PyVRP's MaxRuntime watches wall time, which would punish runs that meet a busy machine.
    deadline_s = process_time() + time_limit
    return lambda best_cost: process_time() >= deadline_s
