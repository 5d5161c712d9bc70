"""The cases of the guided race's benchmark, and one trial of a case."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (a thread limit only reaches libraries that are already loaded)
from threadpoolctl import threadpool_limits

from tuner.methods.protocol import Setup
from tuner.methods.specs import SPECS
from tuner.scenario.table import read_table
from tuner.study.replay import MatrixExecutor
from tuner.study.truth import truth_of

STUDIES = ("classic", "guided", "scarce", "workers")
CLASSIC = ("f-race", "t-race", "halving")
BUDGETS = (1, 2, 4, 15)  # runs per candidate
SCARCE_INSTANCES = (30, 86)
LEAST_TEST_INSTANCES = 30
WORKERS = (16, 256, 1000)
WORKERS_BUDGET = 4


class Case(NamedTuple):
    table: str
    method: str
    budget: float
    instances: int = 0  # for one pass over so many; 0 draws them with replacement
    workers: int = 1


class Trial(NamedTuple):
    regret_percent: float
    best_survives: int
    survivors: int
    runs: int
    own_time_ms: int


table_in = cache(read_table)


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


def run_trial(folder: Path, case: Case, number: int) -> Trial:
    """All cases see the same stream of instances in trials of the same number."""
    table, rng = table_in(folder), np.random.default_rng([2004, number])
    if case.instances:
        rows, test_rows = np.split(rng.permutation(len(table.instances)), [case.instances])
    else:
        test_rows = np.arange(len(table.instances))
        rows = rng.integers(len(table.instances), size=10**5)
    runs = round(case.budget * len(table.ids))
    setup = Setup(table.candidate_set, case.instances or None, runs, seed=number)
    with threadpool_limits(1):
        started_s = time.process_time()
        method = SPECS[case.method].create(setup)
        matrix = MatrixExecutor(method, setup, table.costs, rows, case.workers)
        result = matrix.replay()
        own_time_ms = round(1000 * (time.process_time() - started_s))
        survivors = matrix.survivors
    truth = truth_of(table.costs[test_rows])
    regret = round(float(truth.regret_percent(truth.means)[result.winner]), 2)
    best_survives = int(truth.ranks[survivors].min() == 1)
    return Trial(regret, best_survives, len(survivors), result.runs, own_time_ms)
