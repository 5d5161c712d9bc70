"""Which worker makes which run, and what becomes of the runs of a lost worker."""

from collections import Counter
from dataclasses import dataclass, field

from tuner.runners.protocol import Job

LOSSES_BEFORE_ALONE = 2


@dataclass
class Worker:
    address: str
    host: str
    kind: str
    slots: int
    running: dict[int, Job] = field(default_factory=dict)  # by ticket
    is_reserved: bool = False  # for the one run that it has


class Assignments:
    """A run that has lost two workers gets the third to itself. Only if that is lost too is the
    run to blame, so that its neighbours never are."""

    def __init__(self) -> None:
        self.workers: dict[str, Worker] = {}
        self.queue: dict[int, Job] = {}
        self._losses: Counter[tuple[str, str, int]] = Counter()

    def slots_by_kind(self) -> dict[str, int]:
        slots: Counter[str] = Counter()
        for worker in self.workers.values():
            slots[worker.kind] += worker.slots
        return slots

    def assign(self) -> dict[str, dict[int, Job]]:
        """Move queued jobs to the workers that have room. Gives them by address and ticket."""
        moved: dict[str, dict[int, Job]] = {}
        available = [worker for worker in self.workers.values() if not worker.is_reserved]
        for ticket, job in list(self.queue.items()):
            fitting = (worker for worker in available if job.kind in (None, worker.kind))
            worker = min(fitting, key=lambda w: len(w.running) / w.slots, default=None)
            if worker is None:
                continue
            is_suspect = self._losses[_identity(job)] >= LOSSES_BEFORE_ALONE
            if is_suspect:
                available.remove(worker)  # it gets no new runs, and so drains
            if len(worker.running) < (1 if is_suspect else worker.slots):
                worker.is_reserved = is_suspect
                worker.running[ticket] = self.queue.pop(ticket)
                moved.setdefault(worker.address, {})[ticket] = job
        return moved

    def finish(self, worker: Worker, ticket: int) -> Job:
        """Frees the job's slot."""
        worker.is_reserved = False
        return worker.running.pop(ticket)

    def lose(self, worker: Worker) -> list[int]:
        """Queue the worker's runs again. Gives the ticket of a run that killed it, if any."""
        del self.workers[worker.address]
        if worker.is_reserved:
            return list(worker.running)
        self._losses.update(map(_identity, worker.running.values()))
        self.queue = worker.running | self.queue
        return []

    def take_unplaceable(self) -> list[int]:
        """Remove the queued jobs that ask for a kind of host that is gone."""
        kinds = {None, *(worker.kind for worker in self.workers.values())} if self.queue else ()
        unplaceable = [ticket for ticket, job in self.queue.items() if job.kind not in kinds]
        for ticket in unplaceable:
            del self.queue[ticket]
        return unplaceable

    def clear(self) -> None:
        self.queue.clear()
        for worker in self.workers.values():
            worker.running.clear()
            worker.is_reserved = False


def _identity(job: Job) -> tuple[str, str, int]:
    return job.candidate_id, job.instance.name, job.seed
