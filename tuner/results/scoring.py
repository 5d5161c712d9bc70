"""From the raw facts of a run to the cost that methods see, and back to the user's terms."""

from collections.abc import Iterable
from math import inf

import numpy as np
from msgspec import Struct

from tuner.journal.records import RunRecord
from tuner.runs import CAPPED, FAILED, OK, RunTable
from tuner.scenario.model import Scenario

_CELL = np.dtype([("step", "i8"), ("candidate", "i8"), ("cost", "f8"), ("status", "i1")])


class Scoring(Struct, frozen=True):
    """The part of a scenario that prices runs. It can change without new ones."""

    sign: int = 1  # -1 when the solver's number is to be maximised
    timeout_cost: float | None = None
    best_known: dict[str, float] | None = None

    @classmethod
    def of(cls, scenario: Scenario) -> Scoring:
        sign = -1 if scenario.solver.maximize else 1
        return cls(sign, scenario.timeout_cost, scenario.best_known)

    def cost(self, run: RunRecord, instance: str) -> float:
        """Lower is better. A failure is a timeout when cost is time, and else +inf."""
        if run.cost is None:
            return run.detail("cap_s") if run.status == "capped" else self.timeout_cost or inf
        if self.best_known:
            best = self.best_known[instance]
            return self.sign * (run.cost - best) / abs(best)
        return self.sign * run.cost

    @property
    def shown_sign(self) -> int:
        """Times this, a cost reads as the solver printed it, or as a gap to the best known."""
        return 1 if self.best_known else self.sign

    def table(self, runs: Iterable[tuple[int, int, RunRecord, str]]) -> RunTable:
        """Each run comes with its step, its candidate's number and its instance."""
        cost = self.cost
        entries = (
            (step, candidate, cost(run, instance), _status(run))
            for step, candidate, run, instance in runs
        )
        cells = np.fromiter(entries, _CELL)
        return RunTable.of(cells["step"], cells["candidate"], cells["cost"], cells["status"])


def _status(run: RunRecord) -> int:
    if run.cost is not None:
        return OK
    return CAPPED if run.status == "capped" else FAILED
