"""The bundled MAX-MIN Ant System on small random TSP instances, stopped after fixed work."""

import tempfile
from pathlib import Path
from statistics import fmean

from tuner.problems import generators, mmas_tsp

from ..space import Candidate, Parameter, Target

TUNING_INSTANCES, TEST_INSTANCES = 100, 200
CITIES = (150, 150)  # fewest and most
WORK = 5000  # about 5 ms
PARAMETERS = [
    Parameter("alpha", low=0.0, high=5.0),
    Parameter("beta", low=0.0, high=10.0),
    Parameter("rho", low=0.01, high=1.0),
    Parameter("ants", low=1, high=100, integer=True, log=True),
    Parameter("local_search", ("2-opt", "2.5-opt", "3-opt")),
]
DEFAULTS = {"alpha": 1.0, "beta": 3.0, "rho": 0.25, "ants": 25, "local_search": "3-opt"}


def build() -> Target:
    folder = tempfile.TemporaryDirectory()  # lives as long as `solve`, which refers to it
    count = TUNING_INSTANCES + TEST_INSTANCES
    names = [path.name for path in generators.generate("tsp", count, Path(folder.name), 1, CITIES)]

    def solve(candidate: Candidate, instance: str, seed: int) -> float:
        path = Path(folder.name, instance)
        return mmas_tsp.solve(candidate | {"work": WORK}, str(path), seed, None)

    def held_out_cost(candidate: Candidate) -> float:
        held_out = enumerate(names[TUNING_INSTANCES:])
        return fmean(solve(candidate, instance, seed) for seed, instance in held_out)

    return Target(PARAMETERS, names[:TUNING_INSTANCES], solve, held_out_cost, DEFAULTS)
