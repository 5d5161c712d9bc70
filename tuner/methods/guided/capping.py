"""Adaptive capping: how long a run may take, and what a run that was stopped would have cost.

One promising candidate makes the *reference run* on a fresh step. The others get a few times the
best time on that step, and the more runs a candidate has earned, the more patience it gets.
"""

import numpy as np

from tuner.methods.guided.settings import GuidedSettings
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints


class Capping:
    def __init__(self, limit_s: float, settings: GuidedSettings) -> None:
        self._limit_s, self._settings = limit_s, settings
        self._best_s: dict[int, float] = {}
        self._total_best_s = 0.0
        self._raised: set[tuple[int, int, float]] = set()

    def restore(self, runs: RunTable) -> None:
        times_s = np.where(runs.capped, self._limit_s, np.clip(runs.cost, 0, self._limit_s))
        best_s = np.minimum.reduceat(times_s, runs.row_starts)
        self._best_s = dict(zip(runs.row_steps.tolist(), best_s.tolist(), strict=True))
        self._total_best_s = float(best_s.sum())

    def note(self, step: int, runs: RunTable) -> None:
        finished_s = runs.cost[~runs.capped]
        best_s = max(finished_s.min(initial=self._best_s.get(step, self._limit_s)), 0.0)
        self._total_best_s += best_s - self._best_s.get(step, 0.0)
        self._best_s[step] = best_s

    def caps_s(self, step: int, runs_so_far: Ints) -> Floats:
        patience = 1 + runs_so_far / self._settings.patience_runs
        return np.minimum(self._cap_s(step) * patience, self._limit_s)

    def cheapness(self, step: int) -> float:
        """How many times the usual number of runs a step deserves, when the budget is a time."""
        settings = self._settings
        usual_s = (settings.best_time_factor + settings.slack) * self._mean_best_s
        cheapness = (usual_s / self._cap_s(step)) ** settings.cheapness_power
        return float(np.clip(cheapness, *settings.cheapness_bounds))

    def raise_cap(self, runs: RunTable, candidates: Ints) -> tuple[int, Ints, Floats] | None:
        """A step, a candidate and a higher cap for a capped run of the first that has one."""
        capped = np.flatnonzero(runs.capped)
        owners = runs.candidates[capped]
        for candidate in candidates[np.isin(candidates, owners)].tolist():
            for run in capped[owners == candidate]:
                step, used_s = int(runs.steps[run]), float(runs.cost[run])
                if (step, candidate, used_s) not in self._raised:
                    self._raised.add((step, candidate, used_s))
                    cap_s = self._settings.raise_factor * max(used_s, self._cap_s(step))
                    return step, np.array([candidate]), np.array([min(cap_s, self._limit_s)])
        return None

    @property
    def _mean_best_s(self) -> float:
        return self._total_best_s / max(len(self._best_s), 1)

    def _cap_s(self, step: int) -> float:
        settings, best_s = self._settings, self._best_s.get(step, self._limit_s)
        cap_s = settings.best_time_factor * best_s + settings.slack * self._mean_best_s
        return min(max(cap_s, settings.least_cap * self._limit_s), self._limit_s)


def complete_capped(runs: RunTable, timeout_cost: float) -> Floats:
    """Replace each lower bound by the mean cost of the runs that went on for longer.

    This is the Kaplan-Meier estimate, with one imagined timeout so that there always is such a run.
    """
    order = np.lexsort((runs.capped, runs.cost))
    order = order[np.isfinite(runs.cost[order])]
    costs = np.append(runs.cost[order], max(timeout_cost, runs.cost[order[-1]]))
    hazards = np.append(~runs.capped[order], True) / np.arange(len(costs), 0, -1)
    masses = hazards * np.append(1.0, np.cumprod(1 - hazards)[:-1])
    tail_means = np.cumsum((masses * costs)[::-1])[::-1] / np.cumsum(masses[::-1])[::-1]
    completed = runs.cost.copy()
    completed[order] = np.where(runs.capped[order], tail_means[:-1], costs[:-1])
    return completed
