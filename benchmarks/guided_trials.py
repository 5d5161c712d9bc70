"""The cases of the guided race's benchmark, and one trial of a case."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (a thread limit only reaches libraries that are already loaded)
from threadpoolctl import threadpool_limits

from tuner.methods import create
from tuner.methods.protocol import Setup
from tuner.scenario.table import Table, read_table
from tuner.study.replay import replay
from tuner.study.truth import truth_of

STUDIES = ("classic", "guided", "scarce", "capping", "workers")
CLASSIC = ("f-race", "t-race", "halving")
BUDGETS = (1, 2, 4, 15)  # runs per candidate
SCARCE_INSTANCES = (30, 86)
LEAST_TEST_INSTANCES = 30
TIME_BUDGETS = (0.25, 0.5, 1)  # times what one run of every candidate takes on average
WORKERS = (16, 256, 1000)
WORKERS_BUDGET = 4
PENALTY = 10


class Case(NamedTuple):
    table: str
    method: str  # "capped" is the guided race with capping
    budget: float
    unit: str = "runs"  # or "time"
    instances: int = 0  # for one pass over so many; 0 draws them with replacement
    workers: int = 1


class Trial(NamedTuple):
    regret_percent: float
    best_survives: int
    survivors: int
    runs: int
    solver_time_s: int
    own_time_ms: int


table_in = cache(read_table)


def time_limit_s(table: Table) -> float | None:
    """The limit of a table of penalised run times; None for any other table."""
    highest = table.costs.max()
    limit_s = float(highest / PENALTY)
    return limit_s if table.costs[table.costs < highest].max() <= 1.01 * limit_s else None


def cases_of(folder: Path, study: str) -> Iterator[Case]:
    table, name = table_in(folder), folder.name
    if study in ("classic", "guided"):
        methods = CLASSIC if study == "classic" else ("guided",)
        yield from (Case(name, method, budget) for method in methods for budget in BUDGETS)
    elif study == "scarce":
        for count in SCARCE_INSTANCES:
            if count + LEAST_TEST_INSTANCES <= len(table.instances):
                for method in (*CLASSIC, "guided"):
                    yield Case(name, method, BUDGETS[-1], instances=count)
    elif study == "workers":
        yield from (Case(name, "guided", WORKERS_BUDGET, workers=count) for count in WORKERS)
    elif time_limit_s(table):
        yield from (Case(name, "guided", budget, "time") for budget in TIME_BUDGETS[1:])
        yield from (Case(name, "capped", budget, "time") for budget in TIME_BUDGETS[:-1])
        yield Case(name, "capped", BUDGETS[1])


def run_trial(folder: Path, case: Case, number: int) -> Trial:
    """All cases see the same stream of instances in trials of the same number."""
    table, rng = table_in(folder), np.random.default_rng([2004, number])
    runs, limit_s, budget_s = round(case.budget * len(table.ids)), time_limit_s(table), None
    if limit_s and case.unit == "time":
        budget_s = runs * float(np.minimum(table.costs, limit_s).mean())
    if case.instances:
        rows, test_rows = np.split(rng.permutation(len(table.instances)), [case.instances])
    else:
        test_rows = np.arange(len(table.instances))
        rows = rng.integers(len(table.instances), size=10**5)
    setup = Setup(
        table.field,
        steps=case.instances or None,
        runs=None if budget_s else runs,
        seed=number,
        workers=case.workers,
        cap_limit_s=limit_s if case.method == "capped" else None,
        timeout_cost=limit_s and PENALTY * limit_s,
    )
    with threadpool_limits(1):
        started_s = time.process_time()
        method = create("guided" if case.method == "capped" else case.method, setup)
        result = replay(method, setup, table.costs, rows, limit_s, budget_s)
        own_time_ms = round(1000 * (time.process_time() - started_s))
        survivors = method.standing(final=True).survivors
    truth = truth_of(table.costs[test_rows])
    regret = round(float(truth.regret_percent(truth.means)[result.winner]), 2)
    best_survives = int(truth.ranks[survivors].min() == 1)
    time_s = round(result.solver_time_s)
    return Trial(regret, best_survives, len(survivors), result.runs, time_s, own_time_ms)
