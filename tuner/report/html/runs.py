"""The tuning runs of a folder, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuner.engine.scoring import Scoring, was_cut
from tuner.journal.records import TUNING
from tuner.report.html.folder import Folder
from tuner.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Runs:
    """An entry for each run. Steps and candidates that have no run have no number."""

    ids: list[str]
    steps: Ints
    candidates: Ints
    costs: Floats  # lower is better; +inf is a failure
    capped: Bools

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {id: number for number, id in enumerate(self.ids)}

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.candidates)

    @cached_property
    def step_count(self) -> int:
        return int(self.steps.max()) + 1

    @cached_property
    def last_steps(self) -> Ints:
        last = np.zeros(len(self.ids), dtype=np.int64)
        np.maximum.at(last, self.candidates, self.steps)
        return last


def tuning_runs(folder: Folder) -> Runs | None:
    """None if there are none. Of a retried run, the second counts."""
    if not folder.result:
        return None
    records, entered = folder.records, set(folder.details["candidates"])
    # A running race's journal is ahead of its result, and the page should show one moment.
    stored = records.runs_of(TUNING)[: folder.result["runs"]]
    latest = (run for run in stored if records.steps[run.step].runs.get(run.candidate) is run)
    runs = [run for run in latest if run.candidate in entered and not was_cut(run)]
    if not runs:
        return None
    scoring, numbers = Scoring(**folder.details["scoring"]), dict[str, int]()
    candidates = [numbers.setdefault(run.candidate, len(numbers)) for run in runs]
    return Runs(
        list(numbers),
        np.unique([run.step for run in runs], return_inverse=True)[1],
        np.array(candidates),
        np.array([scoring.cost(run, records.steps[run.step].instance) for run in runs], float),
        np.array([run.status == "capped" for run in runs]),
    )
