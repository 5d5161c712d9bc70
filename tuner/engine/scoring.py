"""From the raw facts of a run to the cost that methods see, and back to the user's terms."""

from dataclasses import dataclass
from math import inf

from tuner.journal.records import RunRecord
from tuner.scenario.model import Scenario


@dataclass(frozen=True)
class Scoring:
    sign: int = 1  # -1 when the solver's number is to be maximised
    timeout_cost: float | None = None
    best_known: dict[str, float] | None = None

    @classmethod
    def of(cls, scenario: Scenario) -> "Scoring":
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


def was_cut(run: RunRecord) -> bool:
    """Ended by the budget, which says nothing about the candidate."""
    return run.status == "capped" and run.detail("cap_s") is None
