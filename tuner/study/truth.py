"""How good each candidate is, judged on the whole table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tuner.errors import InputError
from tuner.scenario.table import Table
from tuner.stats.arrays import Floats, Ints
from tuner.stats.failures import score_failure_rows


@dataclass(frozen=True)
class TableFacts:
    name: str
    instances: int
    candidates: int
    failed_runs: int


@dataclass(frozen=True)
class Truth:
    """What the whole table says about each candidate."""

    costs: Floats  # failures are scored as a race scores them
    means: Floats
    ranks: Ints  # 1 is best; equal means share the better rank
    regret_scale: str  # the candidate whose regret is 100%: "median", or else "worst"
    regret_unit: float

    def regret_percent(self, mean_costs: Floats) -> Floats:
        return 100 * (mean_costs - self.means.min()) / self.regret_unit


def truth_of(raw_costs: Floats) -> Truth:
    costs = score_failure_rows(raw_costs)
    means = np.sort(costs, axis=0).mean(axis=0)  # sorted, so that rounding does not split a tie
    ranks = np.searchsorted(np.sort(means), means).astype(np.int64) + 1
    if to_median := float(np.median(means) - means.min()):
        return Truth(costs, means, ranks, "median", to_median)
    return Truth(costs, means, ranks, "worst", float(np.ptp(means)) or 1.0)


def describe(table: Table, folder: Path) -> TableFacts:
    """Refuses a table on which no choice of candidate can matter."""
    path, failed = folder / "costs.csv", np.isinf(table.costs)
    if len(table.ids) == 1:
        problem = "there is one candidate, so there is no choice to study"
        raise InputError(problem, "Measure two or more candidates.", path)
    if failed.all():
        raise InputError("every run failed", "Mend the solver and measure the table again.", path)
    if (table.costs == table.costs[:, :1]).all():
        problem = "all candidates tie on every instance, so there is no choice to study"
        raise InputError(problem, "Check that the parameters reach the solver.", path)
    return TableFacts(
        folder.resolve().name, len(table.instances), len(table.ids), int(failed.sum())
    )
