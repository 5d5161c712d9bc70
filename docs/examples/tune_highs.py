"""Tune HiGHS to solve small knapsack models in less CPU time. Needs: pip install highspy"""

import highspy
import numpy as np

import tuner

ITEMS, RESOURCES = 14, 3


def knapsack(name: str) -> highspy.Highs:
    """An instance need not be a file: here its name seeds a generator."""
    rng = np.random.default_rng(int(name))
    weights = rng.integers(1, 100, (RESOURCES, ITEMS))
    values = weights.sum(axis=0) + rng.integers(1, 100, ITEMS)
    highs = highspy.Highs()
    highs.silent()
    taken = highs.addBinaries(ITEMS)
    for row in weights:
        highs.addConstr((taken * row).sum() <= int(row.sum()) // 2)
    highs.setObjective((taken * values).sum(), highspy.ObjSense.kMaximize)
    return highs


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> dict:
    highs = knapsack(instance)
    for name, value in (params | {"random_seed": seed, "threads": 1, "mip_rel_gap": 0}).items():
        highs.setOptionValue(name, str(value))
    highs.run()
    # A candidate whose optimum differs from the others' cannot win.
    return {"answer": round(highs.getObjectiveValue())}


if __name__ == "__main__":
    result = tuner.tune(
        solve,
        parameters={
            "presolve": ["on", "off"],
            "mip_heuristic_effort": {"range": [0, 0.3]},
            "mip_heuristic_run_rins": [True, False],
            "mip_heuristic_run_rens": [True, False],
            "mip_pscost_minreliable": [0, 2, 8],
            "mip_allow_restart": [True, False],
        },
        baseline="defaults",
        instances=range(40),
        test_instances=range(100, 120),
        cost="time",
        time_limit="5s",
        budget=120,
    )
    print(result)
    print("Pass to setOptionValue:", result.winner.parameters)
