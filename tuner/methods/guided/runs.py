"""The runs told so far."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuner.methods.protocol import History, no_candidates
from tuner.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Runs:
    """A table of runs, with a row for each step and a column for each candidate that has any."""

    steps: Ints  # the step of each row, increasing
    candidates: Ints  # the candidate of each column, increasing
    rows: Ints  # this and the rest have an entry for each run, sorted by row
    columns: Ints
    costs: Floats
    capped: Bools

    @cached_property
    def row_starts(self) -> Ints:
        return np.searchsorted(self.rows, np.arange(len(self.steps)))

    @cached_property
    def row_counts(self) -> Ints:
        return np.bincount(self.rows)

    @cached_property
    def column_counts(self) -> Ints:
        return np.bincount(self.columns)

    def row_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.row_starts)

    def column_sums(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.columns, values).astype(np.float64, copy=False)

    def contrasts(self, values: Floats, weights: Floats) -> Floats:
        """Each run's value less the weighted mean of its step, which removes the step's level."""
        return values - (self.row_sums(weights * values) / self.row_sums(weights))[self.rows]

    def costs_by_row(self, column: int) -> Floats:
        """One candidate's cost on each row; NaN where it has no finished run."""
        own = (self.columns == column) & ~self.capped
        costs = np.full(len(self.steps), np.nan)
        costs[self.rows[own]] = self.costs[own]
        return costs


class RunLog:
    """Collects runs. A later run of a (step, candidate) replaces the earlier, capped one."""

    def __init__(self) -> None:
        self._parts = [History(no_candidates(), no_candidates(), np.empty(0), np.empty(0, bool))]
        self.count = 0

    def add(self, runs: History) -> None:
        self._parts.append(runs)
        self.count += len(runs.costs)

    def table(self) -> Runs:
        """The same table for the same runs, in whatever order they came."""
        steps = np.concatenate([part.steps for part in self._parts])
        candidates = np.concatenate([part.candidates for part in self._parts])
        costs = np.concatenate([part.costs for part in self._parts])
        capped = np.concatenate([part.capped for part in self._parts])
        keys = (steps.astype(np.int64) << 32) | candidates
        order = np.argsort(keys, kind="stable")
        order = order[np.diff(keys[order], append=-1) != 0]
        merged = History(steps[order], candidates[order], costs[order], capped[order])
        self._parts = [merged]
        step_list, rows = _renumber(merged.steps)
        candidate_list, columns = _renumber(merged.candidates)
        return Runs(step_list, candidate_list, rows, columns, merged.costs, merged.capped)


def _renumber(numbers: Ints) -> tuple[Ints, Ints]:
    """`np.unique` with its inverse, without sorting."""
    present = np.bincount(numbers) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[numbers]
