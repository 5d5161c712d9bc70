"""A phase of the work, and its view of the journal: steps by position, candidates by number."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite

import numpy as np

from tuner.journal.fingerprint import digest, stamp
from tuner.journal.records import FINAL, TEST, Records, RunRecord, Step
from tuner.journal.writer import Journal
from tuner.methods.protocol import Standing
from tuner.results.exports import write_log
from tuner.results.folder import LOG_FOLDER
from tuner.results.scoring import Scoring
from tuner.results.survivors import describe_survivors
from tuner.results.types import CostKind, NamedCandidate, Survivor
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.runs import RunTable
from tuner.scenario.instances import Instance
from tuner.scenario.model import Budget, Scenario
from tuner.scenario.stream import Stream
from tuner.space.candidates import CandidateSet
from tuner.space.values import Value, typed

MAX_LOGS = {"failed": 1000, "memout": 20, "timeout": 20}
_NO_LIMIT = Budget()


@dataclass(frozen=True)
class Phase:
    """A part of the work with runs and a budget of its own, such as the tuning or the test."""

    name: str  # in the journal
    instances: Sequence[Instance]
    budget: Budget = _NO_LIMIT
    reuses: tuple[str, ...] = ()  # phases whose runs on these instances count here too, for free
    one_pass: bool = True  # else instances come round again, with fresh seeds
    seeds: tuple[int, ...] = ()  # if given, one pass with each, in place of the stream's seeds
    given: tuple[tuple[str, int], ...] = ()  # if any, just these instances with these seeds
    raises_effort: bool = False  # else every run has the highest
    most_retries: float = inf  # of crashed runs, each of which gets one
    keeps_output: bool = False  # of successful runs too
    steps_again: int = 0  # after one pass, this many more, with fresh seeds
    side_by_side: bool = False  # a block uses stored times only if it finds all on one step

    @property
    def steps(self) -> int | None:
        """None if they never run out."""
        if self.given:
            return len(self.given)
        return len(self.instances) * max(len(self.seeds), 1) if self.one_pass else None

    def stored_steps(self, records: Records) -> list[Step]:
        names = *self.reuses, self.name
        return [step for name in names for step in records.steps if step.phase == name]


class PhaseRuns:
    """The runs of some candidates in one phase. New ones go to the journal at once."""

    def __init__(
        self, scenario: Scenario, journal: Journal, candidates: CandidateSet, phase: Phase
    ) -> None:
        self.scenario, self.journal, self.candidates = scenario, journal, candidates
        self.phase, self.scoring = phase, Scoring.of(scenario)
        self._is_test = phase.name in (FINAL, TEST)
        self.instances = {instance.name: instance for instance in phase.instances}
        records = journal.records
        stored = phase.stored_steps(records)
        given = phase.given or [(i.name, seed) for seed in phase.seeds for i in phase.instances]
        self.stream = Stream(
            phase.instances,
            scenario.seed,
            phase.one_pass and not (given or phase.steps_again),
            scenario.shuffle,
            scenario.weights,
            first=given or [(step.instance, step.seed) for step in stored],
        )
        self.steps: dict[int, Step] = {}
        self._table = RunTable.join([])
        self._stale: set[int] = set()  # positions that have changed since the table was made
        self._known = len(candidates)  # how many there were then
        self._stored_ids = set(records.candidates)
        efforts = {(step.instance, step.seed): step.effort for step in stored}
        for position in range(self.stream.first_length):
            instance, seed = self.stream[position]
            if (instance.name, seed) in efforts:
                self.open(position, efforts[instance.name, seed])
        runs = (run for step in self.steps.values() for run in step.runs.values())
        self.has_success = any(run.cost is not None for run in runs)
        self.new_failures: Counter[str] = Counter()  # by status, since this start
        self._logs = Counter(run.status for run in records.runs if run.cost is None)

    def open(self, position: int, effort: str | None) -> Step:
        """The step at a position of the stream, which is added to the journal if it is new."""
        instance, seed = self.stream[position]
        records, name = self.journal.records, self.phase.name
        key = instance.name, seed, effort
        if (name, *key) not in records.steps_by_key:
            self._note_instance(instance)
            self._add_step(*key)
        step = self.steps.get(position)
        if step is None or step.effort != effort:
            step = self.steps[position] = records.steps_by_key[name, *key]
        self._stale.add(position)
        while step.earlier:
            step = step.earlier
        for reused in self.phase.reuses:
            earlier = records.steps_by_key.get((reused, *key))
            if earlier and step.kind in (None, earlier.kind):
                step.kind = earlier.kind
                step.runs = earlier.runs | step.runs
                step.retried |= earlier.retried
                step.starts = tuple({*step.starts, *earlier.starts})
        return self.steps[position]

    def step_for(
        self, position: int, candidates: set[int], free_runs: int
    ) -> tuple[Step, list[RunRecord]]:
        """An open position's step on which all these candidates are timed side by side.

        A machine's speed varies from day to day. So if some lack a run, all run anew, on a step
        of their own. The old one stays for those who met there, but its runs are charged no more:
        they are given too.
        """
        ids, opened = [self.candidates.ids[c] for c in candidates], self.steps[position]
        key = opened.instance, opened.seed, opened.effort
        latest = self.journal.records.steps_by_key[self.phase.name, *key]
        step: Step | None = latest
        while step and (_missing(step, ids) or (self._is_test and len(step.starts) > 1)):
            step = step.earlier
        replaced = []
        if step is None and not (self._may_join(latest) or _missing(latest, ids) > free_runs):
            replaced = self._stored_runs.pop(latest.number, [])
            step = self._add_step(*key, len(ids))
        self.steps[position] = step or latest
        self._stale.add(position)
        return self.steps[position], replaced

    def subdomain(self, position: int) -> str:
        return self.stream[position][0].subdomain

    def job(self, step: Step, candidate: int, cap_s: float | None = None) -> Job:
        id, values = self.candidates.ids[candidate], self.candidates.candidates[candidate]
        instance = self.instances[step.instance]
        effort = typed(step.effort) if step.effort else None
        return Job(id, values, instance, step.seed, effort, cap_s, self.phase.keeps_output)

    def record(self, position: int, step: Step, job: Job, outcome: RunOutcome, at_s: float) -> None:
        """Put a run that ended `at_s` into the phase in the journal."""
        records, folder, status = self.journal.records, self.journal.folder, outcome.status
        self._stale.add(position)
        self.has_success |= outcome.cost is not None
        if job.candidate_id not in records.candidates:
            self.journal.append({"candidate": job.candidate_id, "parameters": job.candidate})
        has_log = False
        if outcome.cost is None and status != "capped":
            self.new_failures[status] += 1
            self._logs[status] += 1
            has_log = outcome.output is not None and self._logs[status] <= MAX_LOGS.get(status, 0)
        details = {
            "answer": outcome.answer,
            "measures": outcome.measures,
            "reason": outcome.reason,
            "host": outcome.host,
            "kind": job.kind,
            "cap_s": job.cap_s if status == "capped" else None,
            "log": f"{LOG_FOLDER}/run-{len(records.runs) + 1}.log" if has_log and folder else None,
            "output": outcome.output if has_log or job.wants_output else None,
        }
        times = (round(outcome.cpu_s, 6), round(outcome.wall_s, 6), at_s)
        row: list[object] = [step.number, job.candidate_id, status, outcome.cost, *times]
        details = {name: value for name, value in details.items() if value is not None}
        self.journal.append([*row, details] if details else row)
        if has_log and folder:
            write_log(folder, records, records.runs[-1])

    def table(self) -> RunTable:
        """Only the steps that have changed are read again, since a long race is looked at often."""
        numbers = self.candidates.numbers_by_id
        if not self._stored_ids.isdisjoint(self.candidates.ids[self._known :]):
            self._stale.update(self.steps)  # a stored candidate has rejoined, with its runs
        self._known = len(self.candidates)
        if stale := sorted(self._stale):
            fresh = self.scoring.table(
                (position, numbers[id], run, self.steps[position].instance)
                for position in stale
                for id, run in self.steps[position].runs.items()
                if id in numbers and (run.cost is not None or not run.was_cut)
            )
            self._table = RunTable.join([self._table[~np.isin(self._table.steps, stale)], fresh])
            self._stale.clear()
        return self._table

    def records(self) -> list[RunRecord]:
        """Every run that this phase has paid for, repeats and former candidates included."""
        return self.journal.records.runs_of(self.phase.name)

    @property
    def cost_kind(self) -> CostKind:
        scenario, is_maximised = self.scenario, self.scoring.shown_sign < 0
        is_relative = scenario.best_known is not None
        return CostKind(scenario.solver.cost_is_time, is_maximised, is_relative, scenario.quantile)

    def describe(self, standing: Standing, count: int | None = None) -> list[Survivor]:
        """The first `count` survivors, or all, for a result."""
        kind, confidence = self.cost_kind, self.scenario.confidence
        return describe_survivors(self.table(), standing, self.name, kind, confidence, count)

    def name(self, candidate: int) -> NamedCandidate:
        """A candidate's id and values, for a result."""
        values = self.candidates.candidates[candidate]
        texts = {name: str(value) for name, value in values.items()}
        is_baseline = values == self.scenario.baseline
        parameters = {name: _plain(value) for name, value in values.items()}
        changes = {name: _plain(value) for name, value in self.scenario.changes(values).items()}
        changes |= dict.fromkeys(self.scenario.left_out(values))
        id = self.candidates.ids[candidate]
        return NamedCandidate(id, parameters, texts, is_baseline, changes=changes)

    def _may_join(self, step: Step) -> bool:
        """One that was torn again may be longer than any start, so a race finishes it."""
        is_todays = step.starts == (len(self.journal.records.starts),)
        return not step.runs or (not self._is_test and (is_todays or len(step.runs) < step.size))

    @cached_property
    def _stored_runs(self) -> dict[int, list[RunRecord]]:
        by_step = defaultdict(list)
        for run in self.records():
            by_step[run.step].append(run)
        return by_step

    def _add_step(self, instance: str, seed: int, effort: str | None, size: int = 0) -> Step:
        steps = self.journal.records.steps
        record = {"step": len(steps), "phase": self.phase.name, "instance": instance, "seed": seed}
        more = {"effort": effort, "size": size}
        self.journal.append(record | {key: value for key, value in more.items() if value})
        return steps[-1]

    def _note_instance(self, instance: Instance) -> None:
        if instance.name not in self.journal.records.instances:
            path = instance.path
            self.journal.append(
                {
                    "instance": instance.name,
                    "subdomain": instance.subdomain,
                    "stamp": path and stamp(path),
                    "sha256": path and digest(path),
                }
            )


def depends_on_speed(scenario: Scenario) -> bool:
    """Times do, and so does what a solver finds within a time limit."""
    solver = scenario.solver
    is_cut_by_time = "time_limit" in solver.placeholders or solver.on_timeout == "last_cost"
    return scenario.compares_times or is_cut_by_time


def repeats_exactly(scenario: Scenario) -> bool:
    """Whether a second run on an instance could tell nothing new."""
    return scenario.deterministic and not depends_on_speed(scenario)


def highest_effort(scenario: Scenario) -> str | None:
    return scenario.effort.values[-1] if scenario.effort else None


def _missing(step: Step, ids: list[str]) -> int:
    return sum(id not in step.runs or step.runs[id].was_cut for id in ids)


def _plain(value: Value) -> object:
    """Its data, if JSON can hold that. Else the value itself, which is stored as its text."""
    is_plain = type(value.data) in (bool, int, str, type(None))
    return value.data if is_plain or (type(value.data) is float and isfinite(value.data)) else value
