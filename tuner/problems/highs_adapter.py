"""HiGHS as a `python:` solver."""

from typing import Any

import highspy

_STATUS = highspy.HighsModelStatus
# Presolve may not tell these apart, so they are one answer.
_NO_OPTIMUM = (_STATUS.kInfeasible, _STATUS.kUnbounded, _STATUS.kUnboundedOrInfeasible)
_CLOSED_GAP = 1e-7


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> dict[str, Any]:
    """Solve an MPS or LP file on one thread. The cost is the count of simplex iterations.

    The caller enforces `time_limit`: HiGHS' own limit is wall time, which a busy machine uses up.
    """
    highs = highspy.Highs()
    for name, value in ({"output_flag": False, "threads": 1, "random_seed": seed} | params).items():
        if highs.setOptionValue(name, str(value)) != highspy.HighsStatus.kOk:
            raise ValueError(f"HiGHS refuses {name} = {value}; see its list of options")
    if highs.readModel(instance) == highspy.HighsStatus.kError or not highs.getNumCol():
        raise ValueError(f"HiGHS finds no model in {instance}; give an .mps or .lp file")
    highs.run()
    return {"cost": highs.getInfo().simplex_iteration_count, "answer": _answer(highs)}


def _answer(highs: highspy.Highs) -> float | str | None:
    status, info = highs.getModelStatus(), highs.getInfo()
    if status in _NO_OPTIMUM:
        return "no optimum"
    if status != _STATUS.kOptimal:
        raise RuntimeError(f"HiGHS stopped early: {highs.modelStatusToString(status)}")
    # Within the allowed gap, right runs may end on different values.
    is_exact = info.mip_node_count < 0 or info.mip_gap <= _CLOSED_GAP
    return info.objective_function_value if is_exact else None
