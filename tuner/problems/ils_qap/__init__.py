"""Iterated local search for the quadratic assignment problem (Birattari's thesis, 5.1.1)."""

import math
from typing import Any, NamedTuple

import numpy as np

from tuner.problems.ils_qap.local_search import LOCAL_SEARCHES
from tuner.problems.ils_qap.qaplib import read_qaplib
from tuner.problems.ils_qap.walk import Settings, iterated_local_search
from tuner.problems.meter import start_meter
from tuner.problems.parameters import Parameter, read_parameters


class Acceptance(NamedTuple):
    temperature: float = 0.0
    cooling: float = 1.0
    patience_per_facility: float = math.inf


# The thesis names these levels but gives no numbers for them.
ACCEPTANCES = {
    "better": Acceptance(),
    "constTemp_low-med": Acceptance(temperature=0.001),
    "constTemp_med-high": Acceptance(temperature=0.005),
    "constTemp_randomwalk": Acceptance(temperature=math.inf),
    "LSMC_metanet": Acceptance(temperature=0.01, cooling=0.98),
    "restart_quick": Acceptance(patience_per_facility=0.25),
    "restart_med": Acceptance(patience_per_facility=1.0),
    "restart_slow": Acceptance(patience_per_facility=2.5),
}
MOVED_SHARES = {"1": 0.1, "2": 0.2, "3": 0.3, "4": 0.45, "5": 0.6}
PERTURBATION_SPANS = {"fix": (1.0, 1.0), "vns": (0.25, 1.5)}
MIN_MOVED = 3  # One swap would undo a perturbation of two facilities.

PARAMETERS = {
    "local_search": Parameter("first", "what improves each assignment", LOCAL_SEARCHES),
    "perturbation": Parameter("fix", "a fixed or a varying strength", PERTURBATION_SPANS),
    "strength": Parameter("3", "how many facilities a perturbation moves", MOVED_SHARES),
    "acceptance": Parameter("better", "where the walk goes on from", ACCEPTANCES),
}


def solve(params: dict, instance: str, seed: int, time_limit: float | None) -> float:
    """The lowest cost found for a QAPLIB file."""
    return search(params, instance, seed, time_limit)[0]


def search(
    params: dict, instance: str, seed: int, time_limit: float | None
) -> tuple[float, np.ndarray]:
    """The lowest cost found, and its permutation."""
    values = read_parameters(params, PARAMETERS)
    meter = start_meter(values["work"], time_limit)
    return _search_matrices(read_qaplib(instance), values, seed, meter)


def _search_matrices(
    matrices: np.ndarray, values: dict[str, Any], seed: int, meter: np.ndarray
) -> tuple[float, np.ndarray]:
    flow, distance = matrices
    return iterated_local_search(flow, distance, _settings(values, len(flow)), seed % 2**32, meter)


def _settings(values: dict[str, Any], size: int) -> Settings:
    moved = MOVED_SHARES[values["strength"]] * size
    fewest, most = (
        min(size, max(MIN_MOVED, round(factor * moved)))
        for factor in PERTURBATION_SPANS[values["perturbation"]]
    )
    temperature, cooling, patience = ACCEPTANCES[values["acceptance"]]
    local_search = LOCAL_SEARCHES[values["local_search"]]
    return Settings(local_search, fewest, most, temperature, cooling, patience * size)


# Load the kernels now, so that a process forked for each run does not have to.
_search_matrices(np.ones((2, 3, 3)), read_parameters({}, PARAMETERS), 1, start_meter(1, None))
