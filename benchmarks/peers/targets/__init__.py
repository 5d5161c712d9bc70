"""The targets by name, with their budgets. Any other name is a surrogate's or a table's folder."""

import json
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ..space import Target


@dataclass(frozen=True)
class Plan:
    quality: str
    peer_budgets: tuple[int, ...]
    tune_budgets: tuple[int, ...]
    seeds: int = 20
    is_timed: bool = False  # its scores are measured times, which never repeat


PLANS = {
    "surrogate": Plan("gap left", (2000,), (500, 1000, 2000)),
    "cadical": Plan("CPU time over the defaults'", (800,), (800,), seeds=4, is_timed=True),
    "minisat": Plan("mean propagations", (400,), (100, 200, 400)),
    "mmas": Plan("mean tour length", (400,), (100, 200, 400)),
    "table": Plan("regret in %", (1000, 4000), (250, 500, 1000, 2000, 4000)),
}
NAMES = ("cadical-factoring", "cadical-latin", "minisat", "mmas")


def kind_of(name: str) -> str | None:
    """The target's key in PLANS, which is also its module's name."""
    if name in NAMES:
        return name.partition("-")[0]
    if Path(name, "space.json").is_file():
        return "surrogate"
    return "table" if Path(name, "costs.csv").is_file() else None


def simulates_time(name: str) -> bool:
    """Whether it is a surrogate of a solver's run time."""
    space = Path(name, "space.json")
    return space.is_file() and json.loads(space.read_text())["cutoff"] is not None


def build(name: str, seed: int) -> Target:
    kind = kind_of(name)
    arguments = {
        "surrogate": (Path(name),),
        "table": (Path(name), seed),
        "cadical": (name.partition("-")[2],),
    }
    return import_module(f".{kind}", __name__).build(*arguments.get(kind, ()))
