"""The one table of runs, which methods, results and reports all read."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tuner.stats.arrays import Bools, Floats, Ints
from tuner.stats.failures import score_failures

OK, FAILED, CAPPED = range(3)  # a failed run gave no cost; a capped one's is only a lower bound


class RunTable:
    """Runs in the order of their steps, at most one for each step and candidate.

    `costs[run, objective]` holds their costs. Lower is better, and +inf is a failure that has no
    price of its own. Seen as a sparse matrix, the table has a *row* for each step that has runs
    and a *column* for each candidate that has.
    """

    def __init__(self, steps: Ints, candidates: Ints, costs: Floats, status: Ints) -> None:
        self.steps, self.candidates, self.costs, self.status = steps, candidates, costs, status
        self.cost = costs[:, 0]  # of the first objective

    @classmethod
    def of(
        cls, steps: Ints | int, candidates: Ints, cost: Floats, status: Ints | None = None
    ) -> RunTable:
        """A table with one objective. By default a run has failed if its cost is infinite."""
        every_step = np.empty(len(candidates), dtype=np.int64)
        every_step[:] = steps
        statuses: Any = np.isinf(cost).view(np.int8) if status is None else status  # true is FAILED
        return cls(every_step, candidates, cost[:, None], statuses)

    @classmethod
    def join(cls, parts: Sequence[RunTable]) -> RunTable:
        """The same table for the same runs, in whatever order. A repeated run counts as last."""
        if not parts:
            return cls.of(0, np.empty(0, dtype=np.int64), np.empty(0))
        table = cls(*map(np.concatenate, zip(*(part._arrays for part in parts), strict=True)))
        keys = _keys(table.steps, table.candidates)
        if (keys[1:] > keys[:-1]).all():
            return table
        order = np.argsort(keys, kind="stable")
        return table[order[np.diff(keys[order], append=-1) != 0]]

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, which: Bools | Ints | slice) -> RunTable:
        return RunTable(*(array[which] for array in self._arrays))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RunTable) and all(
            map(np.array_equal, self._arrays, other._arrays, strict=True)
        )

    @property
    def capped(self) -> Bools:
        return self.status == CAPPED

    def first_steps(self, count: int | None) -> RunTable:
        """The runs on the first `count` steps, or on all."""
        return self if count is None else self[: int(self.steps.searchsorted(count))]

    def scored(self) -> Floats:
        """`cost`, with a finite price for each failure."""
        return score_failures(self.cost, self.steps)

    def beside(self, candidate: int, values: Floats) -> Floats:
        """For each run, the candidate's value on that step; NaN if it has no finished run there."""
        own = (self.candidates == candidate) & ~self.capped
        by_row = np.full(len(self.row_steps), np.nan)
        by_row[self.rows[own]] = values[own]
        return by_row[self.rows]

    def paired_difference(self, reference: int, values: Floats) -> Floats:
        """Each run's value less the reference candidate's on the same step, or NaN."""
        return values - self.beside(reference, values)

    def matrix(self, candidates: Sequence[int], steps: Sequence[int]) -> Floats:
        """The cost at [candidate, step]. It needs a joined table that holds all these runs."""
        wanted = _keys(np.array(steps, dtype=np.int64), np.array(candidates)[:, None])
        return self.cost[self._sorted_keys.searchsorted(wanted)]

    @cached_property
    def row_steps(self) -> Ints:
        return np.flatnonzero(np.bincount(self.steps))

    @cached_property
    def column_candidates(self) -> Ints:
        return np.flatnonzero(np.bincount(self.candidates))

    @cached_property
    def rows(self) -> Ints:
        return _ranks(self.steps)

    @cached_property
    def columns(self) -> Ints:
        return _ranks(self.candidates)

    @cached_property
    def row_starts(self) -> Ints:
        return np.searchsorted(self.steps, self.row_steps)

    @cached_property
    def column_counts(self) -> Ints:
        return np.bincount(self.columns)

    @cached_property
    def is_compared(self) -> Bools:
        """For each run, whether its step has another."""
        return np.bincount(self.rows)[self.rows] > 1

    @cached_property
    def compared_counts(self) -> Floats:
        """For each column, how many of its runs have another on their step."""
        return self.column_sums(self.is_compared)

    def row_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.row_starts)

    def column_sums(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.columns, values).astype(np.float64, copy=False)

    def contrasts(self, values: Floats, weights: Floats) -> Floats:
        """Each run's value less the weighted mean of its step, which removes the step's level."""
        return values - (self.row_sums(weights * values) / self.row_sums(weights))[self.rows]

    @property
    def _arrays(self) -> tuple[Any, ...]:
        return self.steps, self.candidates, self.costs, self.status

    @cached_property
    def _sorted_keys(self) -> Ints:
        return _keys(self.steps, self.candidates)


class RunLog:
    """Collects runs as they come, and joins them only when the table is read."""

    def __init__(self) -> None:
        self._joined: RunTable | None = None
        self._new: list[RunTable] = []
        self.count = 0  # repeated runs too

    def add(self, runs: RunTable) -> None:
        self._new.append(runs)
        self.count += len(runs.steps)

    def table(self) -> RunTable:
        if self._new or self._joined is None:
            self._joined = RunTable.join([*filter(None, [self._joined]), *self._new])
            self._new = []
        return self._joined


def _keys(steps: Ints, candidates: Ints) -> Ints:
    return (steps << 32) | candidates


def _ranks(numbers: Ints) -> Ints:
    """The inverse that `np.unique` gives, without sorting."""
    return (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
