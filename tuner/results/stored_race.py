"""A stored race with its table of tuning runs. It needs no scenario."""

from functools import cached_property

import numpy as np

from tuner.journal.records import TUNING, Records
from tuner.results.types import NamedCandidate, RaceDetails
from tuner.runs import RunTable
from tuner.stats.arrays import Ints


class StoredRace:
    """Only steps and candidates with runs get a number. Of a retried run, the second counts."""

    def __init__(self, details: RaceDetails, records: Records) -> None:
        self.details, self.result, self.records = details, details.result, records
        # A running race's journal is ahead of its result, and the page should show one moment.
        self.stored = records.runs_of(TUNING)[: self.result.runs]
        steps, entered = records.steps, set(details.candidates)
        self.numbers: dict[str, int] = {}
        runs = details.scoring.table(
            (run.step, self._number(run.candidate), run, steps[run.step].instance)
            for run in self.stored
            if steps[run.step].runs.get(run.candidate) is run
            and run.candidate in entered
            and not run.was_cut
        )
        self.runs = RunTable.join([RunTable(runs.rows, runs.candidates, runs.costs, runs.status)])
        self.ids, self.counts = list(self.numbers), self.runs.column_counts
        self.step_count = len(runs.row_steps)

    def name(self, number: int) -> NamedCandidate:
        id = self.ids[number]
        return NamedCandidate(id, {}, self.records.candidates[id], id == self.details.baseline)

    @cached_property
    def steps_survived(self) -> Ints:
        """For each candidate. Its last run may be later: workers run ahead of the tests."""
        steps = np.zeros(len(self.ids), dtype=np.int64)
        np.maximum.at(steps, self.runs.candidates, self.runs.steps + 1)
        for id, exit in self.details.exits.items():
            if id in self.numbers and exit.step is not None:
                steps[self.numbers[id]] = min(exit.step, self.step_count)
        alive = [self.numbers[e.id] for e in self.result.survivors if e.id in self.numbers]
        steps[alive] = self.step_count
        return steps

    def _number(self, id: str) -> int:
        return self.numbers.setdefault(id, len(self.numbers))
