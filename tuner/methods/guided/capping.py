"""Adaptive capping: how long a run may take, and what a run that was stopped would have cost.

A fresh step is run first by one promising candidate, its *pilot*. The others get a few times the
best time on that step, and the more runs a candidate has earned, the more patience it gets.
"""

import numpy as np

from tuner.methods.guided.runs import Runs
from tuner.methods.protocol import Outcome
from tuner.stats.arrays import Floats, Ints

BEST_TIME_FACTOR = 2.0
SLACK = 0.05  # of the mean best time on a step, so that a quick step caps nothing that matters
LEAST_CAP_SHARE = 0.001  # of the time limit
PATIENCE_RUNS = 30.0
LIFT_FACTOR = 5.0


class Capping:
    def __init__(self, limit_s: float) -> None:
        self._limit_s = limit_s
        self._best_s: dict[int, float] = {}
        self._total_best_s = 0.0
        self._lifted: set[tuple[int, int, float]] = set()

    def restore(self, runs: Runs) -> None:
        times_s = np.where(runs.capped, self._limit_s, np.clip(runs.costs, 0, self._limit_s))
        best_s = np.minimum.reduceat(times_s, runs.row_starts)
        self._best_s = dict(zip(runs.steps.tolist(), best_s.tolist(), strict=True))
        self._total_best_s = float(best_s.sum())

    def note(self, step: int, outcome: Outcome) -> None:
        finished_s = outcome.costs[~outcome.capped]
        best_s = max(finished_s.min(initial=self._best_s.get(step, self._limit_s)), 0.0)
        self._total_best_s += best_s - self._best_s.get(step, 0.0)
        self._best_s[step] = best_s

    def caps_s(self, step: int, runs_so_far: Ints) -> Floats:
        return np.minimum(self._cap_s(step) * (1 + runs_so_far / PATIENCE_RUNS), self._limit_s)

    def cheapness(self, step: int) -> float:
        """How many times the usual number of runs a step deserves, when the budget is a time."""
        usual_s = (BEST_TIME_FACTOR + SLACK) * self._mean_best_s
        return float(np.clip((usual_s / self._cap_s(step)) ** 0.25, 0.3, 3.0))

    def lift(self, runs: Runs, candidates: Ints) -> tuple[int, Ints, Floats] | None:
        """A step, a candidate and a higher cap for a capped run of the first that has one."""
        capped = np.flatnonzero(runs.capped)
        owners = runs.candidates[runs.columns[capped]]
        for candidate in candidates[np.isin(candidates, owners)].tolist():
            for run in capped[owners == candidate]:
                step, used_s = int(runs.steps[runs.rows[run]]), float(runs.costs[run])
                if (step, candidate, used_s) not in self._lifted:
                    self._lifted.add((step, candidate, used_s))
                    cap_s = min(LIFT_FACTOR * max(used_s, self._cap_s(step)), self._limit_s)
                    return step, np.array([candidate]), np.array([cap_s])
        return None

    @property
    def _mean_best_s(self) -> float:
        return self._total_best_s / max(len(self._best_s), 1)

    def _cap_s(self, step: int) -> float:
        cap_s = BEST_TIME_FACTOR * self._best_s.get(step, self._limit_s) + SLACK * self._mean_best_s
        return min(max(cap_s, LEAST_CAP_SHARE * self._limit_s), self._limit_s)


def complete_capped(runs: Runs, timeout_cost: float) -> Floats:
    """Replace each lower bound by the mean cost of the runs that went on for longer.

    This is the Kaplan-Meier estimate, with one imagined timeout so that there always is such a run.
    """
    order = np.lexsort((runs.capped, runs.costs))
    order = order[np.isfinite(runs.costs[order])]
    costs = np.append(runs.costs[order], max(timeout_cost, runs.costs[order[-1]]))
    hazards = np.append(~runs.capped[order], True) / np.arange(len(costs), 0, -1)
    masses = hazards * np.append(1.0, np.cumprod(1 - hazards)[:-1])
    tail_means = np.cumsum((masses * costs)[::-1])[::-1] / np.cumsum(masses[::-1])[::-1]
    completed = runs.costs.copy()
    completed[order] = np.where(runs.capped[order], tail_means[:-1], costs[:-1])
    return completed
