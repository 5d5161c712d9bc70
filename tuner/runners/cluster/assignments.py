"""Which worker makes which run."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tuner.runners.protocol import Job

Identity = tuple[str, str, int]


def identity(job: Job) -> Identity:
    """What stays the same when a run is submitted again."""
    return job.candidate_id, job.instance.name, job.seed


@dataclass(eq=False)
class Worker:
    address: str
    host: str
    kind: str
    slots: int
    joined_s: float
    running: list[Run] = field(default_factory=list)
    is_silent: bool = False
    is_set_aside: bool = False

    @property
    def is_usable(self) -> bool:
        return not (self.is_silent or self.is_set_aside)


@dataclass(eq=False)
class Run:
    job: Job
    ticket: int | None  # None for a test of a worker
    worker: Worker | None = None  # the one that is making it
    started_s: float = 0.0
    is_alone: bool = False  # it gets a worker to itself
    failed_on: Worker | None = None  # it goes elsewhere, if it can


class Assignments:
    """A silent worker's runs are also in the queue, and stay with it until another takes them."""

    def __init__(self, on_cancel: Callable[[Run], None]) -> None:
        self.workers: dict[str, Worker] = {}
        self.queue: list[Run] = []
        self._on_cancel = on_cancel
        self._to_start: list[Run] = []

    def usable(self) -> list[Worker]:
        return [worker for worker in self.workers.values() if worker.is_usable]

    def slots_by_kind(self) -> dict[str, int]:
        slots: Counter[str] = Counter()
        for worker in self.usable():
            slots[worker.kind] += worker.slots
        return slots

    def are_apart(self, one: Worker, other: Worker) -> bool:
        """On a cluster of one host, another worker is as far away as one can get."""
        if one.host != other.host:
            return True
        return one is not other and all(each.host == one.host for each in self.usable())

    def apart_from(self, worker: Worker, job: Job) -> list[Worker]:
        return [each for each in _fitting(job, self.usable()) if self.are_apart(worker, each)]

    def assign(self) -> list[Run]:
        """Move queued runs to the workers that have room. Gives all that are to be started."""
        closed: set[Worker] = set()
        usable = self.usable() if self.queue else []
        for run in list(self.queue):
            apart = run.failed_on and self.apart_from(run.failed_on, run.job)
            choices = (
                each
                for each in apart or _fitting(run.job, usable)
                if each not in closed and not (each.running and each.running[0].is_alone)
            )
            # Of equals the youngest, whose job is furthest from its walltime.
            worker = min(
                choices, key=lambda w: (len(w.running) / w.slots, -w.joined_s), default=None
            )
            if worker is None:
                continue
            if run.is_alone:
                closed.add(worker)  # it gets no new runs, and so drains
            if len(worker.running) < (1 if run.is_alone else worker.slots):
                self.remove(run)
                self.start(run, worker)
        to_start, self._to_start = self._to_start, []
        return to_start

    def start(self, run: Run, worker: Worker) -> None:
        run.worker = worker
        worker.running.append(run)
        self._to_start.append(run)

    def remove(self, run: Run) -> None:
        """From the queue and from its worker."""
        for runs in (self.queue, self._to_start):
            if run in runs:
                runs.remove(run)
        if run.worker:
            run.worker.running.remove(run)
            run.worker = None
            self._on_cancel(run)

    def unplaceable(self) -> list[Run]:
        """The queued runs that no worker may make. If all are silent, theirs may yet end."""
        usable = self.usable() if self.queue else []
        kinds = {None, *(worker.kind for worker in usable)} if usable else set()
        return [r for r in self.queue if r.job.kind not in kinds and (usable or not r.worker)]

    def clear(self) -> None:
        self.queue.clear()
        for worker in self.workers.values():
            for run in list(worker.running):
                self.remove(run)


def _fitting(job: Job, workers: Iterable[Worker]) -> Iterable[Worker]:
    return (worker for worker in workers if job.kind in (None, worker.kind))
