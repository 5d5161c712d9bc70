"""Adaptive capping: how long a run may take, and what a run that was stopped would have cost.

One promising candidate makes the *reference run* on a fresh step. The others get a few times the
best time on that step, and the more runs a candidate has earned, the more patience it gets.
"""

import numpy as np

from tuner.methods.guided.settings import GuidedSettings
from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints


class Capping:
    """Follows the best time on each step, and sets the caps by it."""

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


def complete_capped(runs: RunTable, setup: Setup, settings: GuidedSettings) -> Floats:
    """Replace each lower bound by the mean cost that such a run would have had on its own step.

    Runs are compared by their *slowness*, their time over their step's best, whose distribution
    is estimated by Kaplan-Meier. A timeout is a lower bound too. One imagined run, slower than all,
    ends the distribution.
    """
    assert setup.timeout_cost, "only runs under a time limit are capped"
    limit_s = setup.cap_limit_s or setup.timeout_cost
    times_s = np.clip(runs.cost, 0, limit_s)
    best_s = np.minimum.reduceat(times_s, runs.row_starts)
    slack_s = settings.slack / settings.best_time_factor * best_s.mean()  # as in the caps
    units_s = np.maximum(best_s + slack_s, 1e-9)[runs.rows]
    is_bound = runs.capped | (times_s >= limit_s)
    order = np.lexsort((is_bound, times_s / units_s))
    slowness = (times_s / units_s)[order]
    slowness = np.append(slowness, settings.unseen_slowness * slowness[-1])
    hazards = np.append(~is_bound[order], True) / np.arange(len(slowness), 0, -1)
    masses = hazards * np.append(1.0, np.cumprod(1 - hazards)[:-1])
    mass, total = (np.append(np.cumsum(x[::-1])[::-1], 0) for x in (masses, masses * slowness))
    # Of the runs from each place on, those from `late` on would time out on the capped run's step.
    places = np.flatnonzero(runs.capped[order])
    unit_s = units_s[order[places]]
    late = np.maximum(np.searchsorted(slowness, limit_s / unit_s), places)
    completed = runs.cost.copy()
    sums = unit_s * (total[places] - total[late]) + setup.timeout_cost * mass[late]
    completed[order[places]] = sums / mass[places]
    return completed
