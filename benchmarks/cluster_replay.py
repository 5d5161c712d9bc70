"""Wall time and regret of a guided race from 1 to 1,000 workers, on a simulated clock.

The real dispatcher and method run; the costs come from a table, and run times are log-normal.

    python benchmarks/cluster_replay.py TABLE [--budget 3000] [--trials 20]
"""

import argparse
import heapq
import random
from dataclasses import replace
from math import inf, log
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tuner.commands.plan import make_plan
from tuner.commands.session import Options, Session
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.runners.table import TableRunner
from tuner.scenario.load import build_scenario
from tuner.scenario.model import Scenario
from tuner.scenario.node import python_node
from tuner.study.truth import truth_of

MEDIAN_S = 2.0


class SimulatedRunner:
    def __init__(self, scenario: Scenario, sigma: float) -> None:
        self.slots = scenario.workers
        self.slots_by_kind = {"simulated": self.slots}  # which makes it a cluster
        self.now_s = self.busy_s = 0.0
        self._table, self._sigma = TableRunner(scenario), sigma
        self._random = random.Random(scenario.seed)
        self._running: list[tuple[float, int, RunOutcome]] = []

    def submit(self, ticket: int, job: Job) -> None:
        self._table.submit(ticket, job)
        [(_, result)] = self._table.wait(0)
        duration_s = self._random.lognormvariate(log(MEDIAN_S), self._sigma)
        self.busy_s += duration_s
        heapq.heappush(self._running, (self.now_s + duration_s, ticket, result))

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        self.now_s, ticket, result = heapq.heappop(self._running)
        return [(ticket, result)]

    def abandon(self) -> None:
        self._running.clear()

    close = abandon


def simulate(scenario: Scenario, sigma: float) -> tuple[int, int, float, float]:
    """The winner's column, the runs, the wall time and the share of it that slots were busy."""
    runner = SimulatedRunner(scenario, sigma)
    with Session(scenario, Options()) as session:
        plan = make_plan(scenario, session.journal.records)
        race = plan.race(session.journal, runner)
        with threadpool_limits(1):
            winner = plan.candidates.ids[race.finish().winner]
    assert scenario.solver.table
    column = scenario.solver.table.ids.index(winner)
    return (
        column,
        race.dispatcher.budget.runs,
        runner.now_s,
        runner.busy_s / runner.now_s / runner.slots,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--budget", default="3000")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 16, 64, 256, 1000])
    parser.add_argument("--sigma", type=float, default=0.5, help="of the log of a run's time")
    given = parser.parse_args()
    document = {"solver": {"table": str(given.table)}, "budget": given.budget}
    scenario = build_scenario(python_node(document), Path.cwd())
    assert scenario.solver.table
    truth = truth_of(scenario.solver.table.costs)
    print("workers    runs   wall time   busy   regret (mean ± standard error)")
    for workers in given.workers:
        trials = [
            simulate(replace(scenario, workers=workers, seed=seed), given.sigma)
            for seed in range(given.trials)
        ]
        regrets = truth.regret_percent(truth.means[[trial[0] for trial in trials]])
        error = regrets.std(ddof=1) / len(regrets) ** 0.5 if len(regrets) > 1 else inf
        _, runs, wall_s, busy = np.mean(trials, axis=0)
        print(
            f"{workers:7} {runs:7.0f} {wall_s:9.0f} s {busy:6.0%}   "
            f"{regrets.mean():.1f}% ± {error:.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
