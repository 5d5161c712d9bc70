"""Adaptive capping: how long a run may take, and what a run that was stopped would have cost.

The likeliest candidate makes an uncapped trial run on a fresh step. The others get a few times the
best time on that step, and the more runs a candidate has earned, the more patience it gets.
"""

import numpy as np

from tuner.methods.protocol import Setup
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints

FACTOR = 2.0  # a winner is seldom so much slower than its step's best
SLACK = 0.05  # of the mean best time, so that a quick step caps nothing that matters
LEAST_CAP = 0.001  # of the time limit; shorter times are mostly noise
FIRST_CAP = 0.1  # of the time limit, on a step where no run has finished; it grows to all
PATIENCE_RUNS = 30  # so many runs double a candidate's caps: it has earned them
LIKE_TIMES = 10  # best times within one such power: seconds say little about minutes
RAISE = 5.0  # large, so that repeated runs waste a small share of the time


class Capping:
    """Follows the best time on each step, and sets the caps by it."""

    def __init__(self, limit_s: float) -> None:
        self._limit_s = limit_s
        self._best_s: dict[int, float] = {}
        self._total_best_s = 0.0
        self._raised: set[tuple[int, int, float]] = set()

    def restore(self, runs: RunTable) -> None:
        best_s = _best_times_s(runs, self._limit_s)
        self._best_s = dict(zip(runs.row_steps.tolist(), best_s.tolist(), strict=True))
        self._total_best_s = float(best_s.sum())

    def note(self, step: int, runs: RunTable) -> None:
        finished_s = runs.cost[~runs.capped]
        best_s = max(finished_s.min(initial=self._best_s.get(step, self._limit_s)), 0.0)
        self._total_best_s += best_s - self._best_s.get(step, 0.0)
        self._best_s[step] = best_s

    def caps_s(self, step: int, runs_so_far: Ints, progress: float) -> Floats:
        """Timeouts take most of the time, and one who does much better shows that early."""
        if self._best_s.get(step, 0.0) >= self._limit_s:
            return np.full(len(runs_so_far), self._limit_s * np.clip(progress**2, FIRST_CAP, 1))
        return np.minimum(self._cap_s(step) * (1 + runs_so_far / PATIENCE_RUNS), self._limit_s)

    def raise_cap(self, runs: RunTable, candidates: Ints) -> tuple[int, Ints, Floats] | None:
        """A step, a candidate and a higher cap for a capped run of the first that has one."""
        capped = np.flatnonzero(runs.capped)
        owners = runs.candidates[capped]
        for candidate in candidates[np.isin(candidates, owners)].tolist():
            for run in capped[owners == candidate]:
                step, used_s = int(runs.steps[run]), float(runs.cost[run])
                if (step, candidate, used_s) not in self._raised:
                    self._raised.add((step, candidate, used_s))
                    cap_s = RAISE * max(used_s, self._cap_s(step))
                    return step, np.array([candidate]), np.array([min(cap_s, self._limit_s)])
        return None

    def _cap_s(self, step: int) -> float:
        mean_best_s = self._total_best_s / max(len(self._best_s), 1)
        cap_s = FACTOR * self._best_s.get(step, self._limit_s) + SLACK * mean_best_s
        return min(max(cap_s, LEAST_CAP * self._limit_s), self._limit_s)


def _best_times_s(runs: RunTable, limit_s: float) -> Floats:
    times_s = np.where(runs.capped, limit_s, np.clip(runs.cost, 0, limit_s))
    return np.minimum.reduceat(times_s, runs.row_starts)


def complete_capped(runs: RunTable, setup: Setup) -> Floats:
    """Replace each lower bound by the mean cost that such a run would have had on its own step.

    Runs are compared by their *slowness*, their time over their step's best, among steps whose best
    times are alike. On a step where no run has finished, a capped one is a timeout.
    """
    assert setup.timeout_cost, "only runs under a time limit are capped"
    limit_s = setup.cap_limit_s or setup.timeout_cost
    best_s = _best_times_s(runs, limit_s)
    slack_s = SLACK / FACTOR * best_s.mean()  # as in the caps
    units_s = np.maximum(best_s + slack_s, 1e-9)[runs.rows]
    kinds = np.floor(np.log(units_s / limit_s) / np.log(LIKE_TIMES))
    completed = runs.cost.copy()
    for kind in np.unique(kinds[runs.capped]):
        alike = kinds == kind
        completed[alike] = _completed(runs[alike], units_s[alike], limit_s, setup.timeout_cost)
    return np.where(runs.capped & (best_s >= limit_s)[runs.rows], setup.timeout_cost, completed)


def _completed(runs: RunTable, units_s: Floats, limit_s: float, timeout_cost: float) -> Floats:
    """Slowness has the distribution of Kaplan and Meier. A timeout is a lower bound too.

    One imagined run, slower than all, ends the distribution.
    """
    times_s = np.clip(runs.cost, 0, limit_s)
    is_bound = runs.capped | (times_s >= limit_s)
    order = np.lexsort((is_bound, times_s / units_s))
    slowness = (times_s / units_s)[order]
    slowness = np.append(slowness, FACTOR * slowness[-1])
    hazards = np.append(~is_bound[order], True) / np.arange(len(slowness), 0, -1)
    masses = hazards * np.append(1.0, np.cumprod(1 - hazards)[:-1])
    mass, total = (np.append(np.cumsum(x[::-1])[::-1], 0) for x in (masses, masses * slowness))
    # Of the runs from each place on, those from `late` on would time out on the capped run's step.
    places = np.flatnonzero(runs.capped[order])
    unit_s = units_s[order[places]]
    late = np.maximum(np.searchsorted(slowness, limit_s / unit_s), places)
    completed = runs.cost.copy()
    sums = unit_s * (total[places] - total[late]) + timeout_cost * mass[late]
    completed[order[places]] = sums / mass[places]
    return completed
