"""The targets by name, with the peers' budgets. Any other name is a table folder."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ..space import Target


@dataclass(frozen=True)
class Plan:
    module: str
    budgets: tuple[int, ...]
    quality: str
    arguments: tuple[int, ...] = ()


EXCESS = "excess over the best cost, in % of the baseline's"
# irace refuses fewer than 504 runs for 20 parameters, and fewer than 728 for 50.
PLANS = {
    "synthetic-5": Plan("synthetic", (400,), EXCESS, (5,)),
    "synthetic-20": Plan("synthetic", (600,), EXCESS, (20,)),
    "synthetic-50": Plan("synthetic", (800,), EXCESS, (50,)),
    "minisat": Plan("minisat", (400,), "mean propagations"),
    "mmas": Plan("mmas", (400,), "mean tour length"),
}
TABLE_PLAN = Plan("table", (1000, 4000), "regret in %")
TUNE_BUDGET_DIVISORS = (4, 2, 1)  # tune also runs at a quarter and at half of each budget


def plan_of(name: str) -> Plan:
    return PLANS.get(name, TABLE_PLAN)


def build(name: str, seed: int) -> Target:
    plan = plan_of(name)
    arguments = plan.arguments if name in PLANS else (Path(name), seed)
    return import_module(f".{plan.module}", __name__).build(*arguments)
