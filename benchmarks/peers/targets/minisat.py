"""minisat colouring small random graphs; the cost is its count of propagations.

Random 3-SAT would tell the tuners apart less well: minisat's defaults are hard to beat there.
"""

import random
import re
import subprocess
from functools import cache
from itertools import combinations
from statistics import fmean

from ..space import Candidate, Parameter, Target

TUNING_INSTANCES, TEST_INSTANCES = 100, 200
VERTICES, EDGES, COLOURS = 130, 300, 3  # near the density where colourings cease to exist
SOLVED_CODES = (10, 20)
SWITCH = ("on", "off")
PARAMETERS = [
    Parameter("var-decay", low=0.5, high=0.999),
    Parameter("cla-decay", low=0.5, high=0.9999),
    Parameter("rnd-freq", low=0.0, high=0.3),
    Parameter("rinc", low=1.1, high=4.0),
    Parameter("rfirst", low=5, high=1000, integer=True, log=True),
    Parameter("phase-saving", (0, 1, 2)),
    Parameter("ccmin-mode", (0, 1, 2)),
    Parameter("luby", SWITCH),
    Parameter("elim", SWITCH),
    Parameter("grow", low=0, high=16, integer=True, parent="elim", parent_values=("on",)),
]
DEFAULTS = (0.95, 0.999, 0.0, 2.0, 100, 2, 2, "on", "on", 0)  # minisat's own


@cache
def formula(instance: str) -> str:
    edges = random.Random(instance).sample(list(combinations(range(VERTICES), 2)), EDGES)
    colours = [[vertex * COLOURS + 1 + c for c in range(COLOURS)] for vertex in range(VERTICES)]
    clashes = [[-a, -b] for u, v in edges for a, b in zip(colours[u], colours[v], strict=True)]
    clauses = [" ".join(map(str, [*clause, 0])) for clause in colours + clashes]
    return "\n".join([f"p cnf {VERTICES * COLOURS} {len(clauses)}", *clauses, ""])


def flag(name: str, value: object) -> str:
    return {"on": f"-{name}", "off": f"-no-{name}"}.get(str(value), f"-{name}={value}")


def solve(candidate: Candidate, instance: str, seed: int) -> float:
    flags = [flag(name, value) for name, value in candidate.items()]
    command = ["minisat", "-rnd-init", f"-rnd-seed={seed + 1}", *flags]  # it refuses seed 0
    done = subprocess.run(command, input=formula(instance), capture_output=True, text=True)
    count = re.search(r"propagations\s*:\s*(\d+)", done.stdout)
    if done.returncode not in SOLVED_CODES or count is None:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return float(count[1])


def held_out_cost(candidate: Candidate) -> float:
    return fmean(solve(candidate, f"test-{index}", index) for index in range(TEST_INSTANCES))


def build() -> Target:
    return Target(
        PARAMETERS,
        instances=[f"tuning-{index}" for index in range(TUNING_INSTANCES)],
        solve=solve,
        score=held_out_cost,
        defaults={p.name: value for p, value in zip(PARAMETERS, DEFAULTS, strict=True)},
    )
