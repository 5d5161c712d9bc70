"""One phase's view of the journal: steps by position, and candidates by number."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tuner.engine.scoring import Scoring, was_cut
from tuner.journal.fingerprint import digest, stamp
from tuner.journal.records import TEST, TUNING, Step
from tuner.journal.writer import Journal, StorageError
from tuner.methods.protocol import History
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.scenario.instances import Instance
from tuner.scenario.model import Scenario
from tuner.scenario.stream import Stream
from tuner.space.candidates import CandidateSet
from tuner.stats.arrays import Floats

LOG_FOLDER = "failures"
MAX_LOGS = {"failed": 1000, "memout": 20, "timeout": 20}


class PhaseRuns:
    """A phase that is neither tuning nor test starts with the tuning runs on its instances."""

    def __init__(
        self,
        scenario: Scenario,
        journal: Journal,
        pool: CandidateSet,
        phase: str = TUNING,
        instances: Sequence[Instance] | None = None,
    ) -> None:
        self.scenario, self.journal, self.pool, self.phase = scenario, journal, pool, phase
        self.scoring = Scoring.of(scenario)
        instances = scenario.instances if instances is None else instances
        names = {instance.name for instance in instances}
        phases = [phase] if phase in (TUNING, TEST) else [TUNING, phase]
        stored = [s for p in phases for s in journal.records.steps if s.phase == p]
        self.stream = Stream(
            instances,
            scenario.seed,
            one_pass=scenario.deterministic or phase == TEST,
            shuffle=scenario.shuffle,
            weights=scenario.weights,
            stored=((step.instance, step.seed) for step in stored),
        )
        efforts = {(s.instance, s.seed): s.effort for s in stored if s.instance in names}
        self.steps: dict[int, Step] = {}
        self._pool_size = 0  # when the rows were last checked
        self._stored_ids = set(journal.records.candidates)
        self._rows: dict[int, Floats] = {}
        for position in range(self.stream.stored_length):
            instance, seed = self.stream[position]
            self.open(position, efforts[instance.name, seed])
        self._logs = Counter(run.status for run in journal.records.runs if run.cost is None)

    def open(self, position: int, effort: str | None) -> Step:
        instance, seed = self.stream[position]
        records = self.journal.records
        key = self.phase, instance.name, seed, effort
        if key not in records.steps_by_key:
            self._note_instance(instance)
            record = {"step": len(records.steps), "phase": self.phase, "instance": instance.name}
            self.journal.append(record | {"seed": seed} | ({"effort": effort} if effort else {}))
        step = self.steps[position] = records.steps_by_key[key]
        earlier = records.steps_by_key.get((TUNING, *key[1:]))
        if self.phase != TUNING and earlier and step.kind in (None, earlier.kind):
            step.kind = earlier.kind
            step.runs = earlier.runs | step.runs
            step.retried |= earlier.retried
        return step

    def record(self, step: Step, job: Job, result: RunOutcome, at_s: float) -> None:
        self._rows.pop(step.number, None)
        if job.candidate_id not in self.journal.records.candidates:
            self.journal.append({"candidate": job.candidate_id, "parameters": job.candidate})
        details = {
            "answer": result.answer,
            "measures": result.measures,
            "reason": result.reason,
            "host": result.host,
            "kind": job.kind,
            "cap_s": job.cap_s if result.status == "capped" else None,
            "log": self._write_log(step, job, result) if result.output is not None else None,
        }
        times = (round(result.cpu_s, 6), round(result.wall_s, 6), round(at_s, 3))
        row: list[object] = [step.number, job.candidate_id, result.status, result.cost, *times]
        details = {name: value for name, value in details.items() if value is not None}
        self.journal.append([*row, details] if details else row)

    def history(self, length: int | None = None) -> History:
        """The runs of the pool's candidates on the first `length` steps, or on all."""
        if not self._stored_ids.isdisjoint(self.pool.ids[self._pool_size :]):
            self._rows.clear()  # a stored candidate has rejoined, and its runs were left out
        self._pool_size = len(self.pool)
        positions = [position for position in self.steps if length is None or position < length]
        rows = [self._row(self.steps[position]) for position in positions]
        candidates, costs, capped = np.concatenate([np.empty((3, 0)), *rows], axis=1)
        steps = np.repeat(np.array(positions, dtype=np.int64), [row.shape[1] for row in rows])
        return History(steps, candidates.astype(np.int64), costs, capped.astype(bool))

    def _row(self, step: Step) -> Floats:
        """A step's candidates, costs and caps. Kept, since a long race is looked at often."""
        if step.number not in self._rows:
            numbers, cost = self.pool.numbers_by_id, self.scoring.cost
            runs = [
                run
                for id, run in step.runs.items()
                if id in numbers and (run.cost is not None or not was_cut(run))
            ]
            self._rows[step.number] = np.array(
                [
                    [numbers[run.candidate] for run in runs],
                    [cost(run, step.instance) for run in runs],
                    [run.status == "capped" for run in runs],
                ],
                dtype=float,
            )
        return self._rows[step.number]

    def _note_instance(self, instance: Instance) -> None:
        if instance.name not in self.journal.records.instances:
            path = instance.argument
            self.journal.append(
                {
                    "instance": instance.name,
                    "subdomain": instance.subdomain,
                    "stamp": stamp(path) if instance.is_file else None,
                    "sha256": digest(path) if instance.is_file else None,
                }
            )

    def _write_log(self, step: Step, job: Job, result: RunOutcome) -> str | None:
        folder = self.journal.folder
        self._logs[result.status] += 1
        if folder is None or self._logs[result.status] > MAX_LOGS.get(result.status, 0):
            return None
        name = f"{LOG_FOLDER}/run-{len(self.journal.records.runs) + 1}.log"
        heading = f"{job.candidate_id} on {step.instance}, seed {step.seed}: {result.reason}"
        try:
            (folder / LOG_FOLDER).mkdir(exist_ok=True)
            (folder / name).write_text(f"{heading}\n{result.output}", "utf-8", "replace")
        except OSError as error:
            raise StorageError(error, folder) from None
        return name
