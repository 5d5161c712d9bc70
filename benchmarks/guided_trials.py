"""The cases of the guided race's benchmark, and one trial of a case."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (a thread limit only reaches libraries that are already loaded)
from threadpoolctl import threadpool_limits

from tuner.methods.protocol import Block, Setup
from tuner.methods.specs import SPECS
from tuner.runs import CAPPED, RunTable
from tuner.scenario.table import Table, read_table
from tuner.stats.arrays import Ints
from tuner.study.replay import MatrixExecutor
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


class TimedMatrix(MatrixExecutor):
    """With a `limit_s` the costs are times: caps censor them, and `budget_s` bounds their sum."""

    limit_s: float | None = None
    budget_s, spent_s = np.inf, 0.0

    def runs_left(self) -> int:
        if self.limit_s is None or self.budget_s == np.inf:
            return super().runs_left()
        mean_s = (self.spent_s + self.limit_s) / (self.runs + 1)
        return max(int(np.ceil((self.budget_s - self.spent_s) / mean_s)) - self.pending_runs, 0)

    def look_up(self, block: Block, candidates: Ints) -> RunTable:
        runs = super().look_up(block, candidates)
        if self.limit_s is None or not len(runs):
            return runs
        caps_s = np.full(len(runs), self.limit_s) if block.caps_s is None else block.caps_s
        capped = (runs.cost > caps_s) & (caps_s < self.limit_s)
        totals_s = self.spent_s + np.minimum(runs.cost, caps_s).cumsum()
        self.spent_s = min(float(totals_s[-1]), self.budget_s)
        runs.cost[capped], runs.status[capped] = caps_s[capped], CAPPED
        return runs[totals_s <= self.budget_s]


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
        table.candidate_set,
        steps=case.instances or None,
        runs=None if budget_s else runs,
        seed=number,
        cap_limit_s=limit_s if case.method == "capped" else None,
        timeout_cost=limit_s and PENALTY * limit_s,
    )
    with threadpool_limits(1):
        started_s = time.process_time()
        method = SPECS["guided" if case.method == "capped" else case.method].create(setup)
        matrix = TimedMatrix(method, setup, table.costs, rows, case.workers)
        matrix.limit_s, matrix.budget_s = limit_s, budget_s or np.inf
        result = matrix.replay()
        own_time_ms = round(1000 * (time.process_time() - started_s))
        survivors = matrix.survivors
    truth = truth_of(table.costs[test_rows])
    regret = round(float(truth.regret_percent(truth.means)[result.winner]), 2)
    best_survives = int(truth.ranks[survivors].min() == 1)
    time_s = round(matrix.spent_s)
    return Trial(regret, best_survives, len(survivors), result.runs, time_s, own_time_ms)
