"""Run solvers on a Dask cluster whose workers come and go."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from time import monotonic

from tuner.errors import TuneError
from tuner.runners.cluster import on_worker
from tuner.runners.cluster.assignments import Assignments, Worker
from tuner.runners.cluster.connection import Answer, Connection, WorkerList, join, quieten_dask
from tuner.runners.cluster.on_worker import HostReport
from tuner.runners.cluster.own_cluster import OwnCluster
from tuner.runners.cluster.requirements import Requirements
from tuner.runners.cluster.speeds import SlowWorkerFinder
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import LOST, Job
from tuner.runners.requests import RequestBuilder
from tuner.scenario.cluster import Cluster
from tuner.scenario.model import Scenario

FIRST_CHECKS_S = 30.0  # a worker that is busy for longer is checked when it gets to it
RELEASE_S = 3.0
FIRST_REMINDER_S = 5.0
_HOSTS_NAMED = 5
_REMEDY = "Every worker needs tune, the solver and the instances at the same paths as here."


class ClusterRunner:
    """A worker gets runs once it has passed its check. The runs of a lost one are made again."""

    def __init__(
        self,
        scenario: Scenario,
        cluster: Cluster,
        on_note: Callable[[str], None],
        code_files: Iterable[str],
    ) -> None:
        self._cluster, self._on_note = cluster, on_note
        self._most_slots = scenario.workers if "workers" in scenario.nodes else None
        self._builder = RequestBuilder(scenario)
        self._settings = self._builder.settings()
        files = [i.argument for i in scenario.instances + scenario.test_instances if i.is_file]
        self._requirements = Requirements.of(self._settings.folder, code_files, files)
        self._assignments, self._speeds = Assignments(), SlowWorkerFinder()
        self._listed: WorkerList = {}
        self._known: set[str] = set()  # the addresses whose check has been asked for
        self._checks: dict[int, str] = {}  # for each open call, the worker's address
        self._runs: dict[int, tuple[Worker, int]] = {}  # for each open call, worker and ticket
        self._open_runs: Counter[tuple[str, int]] = Counter()  # by step, as are the times
        self._times_s: dict[tuple[str, int], list[tuple[str, float]]] = defaultdict(list)
        self._problems: list[str] = []
        self._ended: list[tuple[int, RunOutcome]] = []
        self._has_begun = False
        self._empty_since, self._reminder_s = monotonic(), FIRST_REMINDER_S
        self.slots_by_kind: dict[str, int] = {}
        self.slots = 0
        self._own_cluster: OwnCluster | None = None
        with ExitStack() as cleanup:
            quieten_dask(cleanup)
            if cluster.address:
                self._connection = join(cluster.address, cluster.node, on_note)
            else:
                self._own_cluster = OwnCluster(cluster, scenario.workers, cleanup)
                self._connection = Connection(self._own_cluster.address, self._own_cluster.security)
            cleanup.callback(self._connection.close)
            cleanup.callback(self._release_workers)
            self._check_first_workers()
            self._cleanup = cleanup.pop_all()

    def submit(self, ticket: int, job: Job) -> None:
        self._has_begun = True
        self._assignments.queue[ticket] = job

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        deadline, slots = monotonic() + timeout_s, self.slots
        while True:
            self._start_runs()
            self._handle_events(max(deadline - monotonic(), 0))
            self._report_problems()
            if self._ended or self.slots != slots or monotonic() >= deadline:
                break
        self._note_if_waiting()
        ended, self._ended = self._ended, []
        return ended

    def abandon(self) -> None:
        for number in self._runs:
            self._connection.cancel(number)
        for each in (self._runs, self._assignments, self._open_runs, self._times_s, self._ended):
            each.clear()

    def close(self) -> None:
        self._cleanup.close()

    def _check_first_workers(self) -> None:
        deadline = monotonic() + FIRST_CHECKS_S
        self._handle_events(0)
        while self._checks and monotonic() < deadline:
            self._handle_events(0.1)
        self._report_problems()

    def _handle_events(self, timeout_s: float) -> None:
        for event in self._connection.events(timeout_s):
            if not isinstance(event, Answer):
                self._update_workers(event)
                continue
            if event.number in self._runs:
                self._end_run(event)
            elif event.number in self._checks:
                self._admit(self._checks.pop(event.number), event.value)
            self._connection.cancel(event.number)
        for ticket in self._assignments.take_unplaceable():
            self._ended.append((ticket, RunOutcome(LOST)))

    def _start_runs(self) -> None:
        for address, jobs in self._assignments.assign().items():
            requests = map(self._builder.request, jobs.values())
            numbers = self._connection.call(address, on_worker.run, *requests)
            for number, (ticket, job) in zip(numbers, jobs.items(), strict=True):
                self._runs[number] = self._assignments.workers[address], ticket
                self._open_runs[job.instance.name, job.seed] += 1

    def _end_run(self, answer: Answer) -> None:
        worker, ticket = self._runs[answer.number]
        if not isinstance(answer.value, RunOutcome):  # restarted at its old address, or broken
            self._lose(worker)
            self._known.discard(worker.address)
            return
        del self._runs[answer.number]
        job = self._assignments.finish(worker, ticket)
        self._ended.append((ticket, answer.value._replace(host=worker.host)))
        self._record_time(job, worker, answer.value)

    def _update_workers(self, listed: WorkerList) -> None:
        self._listed = listed
        for address in self._known - listed.keys():
            self._known.remove(address)
            if worker := self._assignments.workers.get(address):
                self._lose(worker)
        for number, address in list(self._checks.items()):
            if address not in listed:
                self._connection.cancel(number)
                del self._checks[number]
        for address in listed.keys() - self._known:
            self._known.add(address)
            slots = self._limited(listed[address].threads)
            question = self._settings, self._requirements, slots
            [number] = self._connection.call(address, on_worker.prepare, question)
            self._checks[number] = address
        if self._own_cluster:
            self._own_cluster.replace_lost([info.name for info in listed.values()])

    def _admit(self, address: str, report: HostReport | Exception) -> None:
        if isinstance(report, Exception):
            self._problems.append(f"the worker {address} cannot start tune ({report!r})")
        elif report.problem:
            self._problems.append(f"host {report.host} ({address}) {report.problem}")
        else:
            kind = {"cpu": report.kind, "host": report.host, "all": "any"}[self._cluster.alike]
            slots = self._listed[address].threads
            self._assignments.workers[address] = Worker(address, report.host, kind, slots)
            self._count_slots()

    def _lose(self, worker: Worker) -> None:
        for number, (owner, ticket) in list(self._runs.items()):
            if owner is worker:
                self._connection.cancel(number)
                del self._runs[number]
                self._record_time(worker.running[ticket], worker, RunOutcome(LOST))
        to_blame = self._assignments.lose(worker)
        failure = RunOutcome("failed", reason="it kept killing its worker", host=worker.host)
        self._ended += [(ticket, failure) for ticket in to_blame]
        self._count_slots()
        repeated = len(worker.running) - len(to_blame)
        self._on_note(f"Lost a worker on {worker.host}; runs to repeat: {repeated}.")

    def _record_time(self, job: Job, worker: Worker, outcome: RunOutcome) -> None:
        """Short runs end first, so a step's times are only compared when it has none running."""
        step = job.instance.name, job.seed
        if job.kind == worker.kind and self._cluster.alike != "all" and outcome.cost is not None:
            self._times_s[step].append((worker.address, outcome.cost))
        self._open_runs[step] -= 1
        if self._open_runs[step]:
            return
        del self._open_runs[step]
        for address, ratio in self._speeds.see_step(self._times_s.pop(step, [])).items():
            if slow := self._assignments.workers.get(address):
                slow.kind = f"{slow.kind}, slow on {slow.host}"
                self._count_slots()
                self._on_note(
                    f"A worker on {slow.host} takes {ratio:.1f} times as long as others of its "
                    "kind. Its times are no longer compared with theirs."
                )

    def _count_slots(self) -> None:
        self.slots_by_kind = self._assignments.slots_by_kind()
        self.slots = self._limited(sum(self.slots_by_kind.values()))
        self._empty_since, self._reminder_s = monotonic(), FIRST_REMINDER_S

    def _limited(self, slots: int) -> int:
        return min(slots, self._most_slots or slots)

    def _report_problems(self) -> None:
        """Before the first run they stop the race; later they only cost us the worker."""
        problems, self._problems = sorted(self._problems), []
        if problems and not self._has_begun:
            more = [f"and {len(problems) - _HOSTS_NAMED} more"] * (len(problems) > _HOSTS_NAMED)
            raise self._cluster.node.error("\n  ".join(problems[:_HOSTS_NAMED] + more), _REMEDY)
        for problem in problems:
            self._on_note(f"Left out a worker: {problem}.")

    def _note_if_waiting(self) -> None:
        if self.slots or monotonic() < self._empty_since + self._reminder_s:
            return
        self._reminder_s *= 4
        note = "Waiting for workers."
        if own := self._own_cluster:
            note += f" Their logs are in {own.folder}\n  {own.last_log_line()}"
        self._on_note(note.strip())

    def _release_workers(self) -> None:
        self.abandon()
        deadline = monotonic() + RELEASE_S
        addresses = self._assignments.workers
        calls = {self._connection.call(each, on_worker.release, None)[0] for each in addresses}
        with suppress(TuneError):  # without a scheduler, the workers clean up by themselves
            while calls and monotonic() < deadline:
                calls -= {e.number for e in self._connection.events(0.1) if isinstance(e, Answer)}
