"""Run solvers on a Dask cluster whose workers come and go."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from time import monotonic

from tuner.errors import TuneError
from tuner.runners.cluster import station
from tuner.runners.cluster.connect import connect
from tuner.runners.cluster.inspection import needs_of
from tuner.runners.cluster.link import Answer, Census
from tuner.runners.cluster.roster import Roster, Worker
from tuner.runners.cluster.speeds import SpeedWatch
from tuner.runners.cluster.station import Greeting
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import LOST, Job
from tuner.runners.requests import RequestBuilder
from tuner.scenario.cluster import Cluster
from tuner.scenario.model import Scenario

FIRST_CHECKS_S = 30.0  # a worker that is busy for longer is checked when it gets to it
DISMISSAL_S = 3.0
FIRST_REMINDER_S = 5.0
_HOSTS_NAMED = 5
_REMEDY = "Every worker needs tune, the solver and the instances at the same paths as here."


class ClusterRunner:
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
        self._needs = needs_of(self._settings.folder, code_files, files)
        self._roster, self._speeds = Roster(), SpeedWatch()
        self._census: Census = {}
        self._greeted: set[str] = set()
        self._greetings: dict[int, str] = {}  # for each open call, the worker's address
        self._runs: dict[int, tuple[Worker, int]] = {}  # for each open call, worker and ticket
        self._open_runs: Counter[tuple[str, int]] = Counter()  # by step, as are the times
        self._times_s: dict[tuple[str, int], list[tuple[str, float]]] = defaultdict(list)
        self._problems: list[str] = []
        self._ended: list[tuple[int, RunOutcome]] = []
        self._has_begun = False
        self._empty_since, self._reminder_s = monotonic(), FIRST_REMINDER_S
        self.slots_by_kind: dict[str, int] = {}
        self.slots = 0
        with ExitStack() as cleanup:
            self._link, self._fleet = connect(cluster, scenario.workers, on_note, cleanup)
            cleanup.callback(self._dismiss)
            self._check_first_workers()
            self._cleanup = cleanup.pop_all()

    def submit(self, ticket: int, job: Job) -> None:
        self._has_begun = True
        self._roster.queue[ticket] = job

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        deadline, slots = monotonic() + timeout_s, self.slots
        while True:
            self._start_runs()
            self._follow(max(deadline - monotonic(), 0))
            self._report_problems()
            if self._ended or self.slots != slots or monotonic() >= deadline:
                break
        self._remind()
        ended, self._ended = self._ended, []
        return ended

    def abandon(self) -> None:
        for number in self._runs:
            self._link.cancel(number)
        for each in (self._runs, self._roster, self._open_runs, self._times_s, self._ended):
            each.clear()

    def close(self) -> None:
        self._cleanup.close()

    def _check_first_workers(self) -> None:
        deadline = monotonic() + FIRST_CHECKS_S
        self._follow(0)
        while self._greetings and monotonic() < deadline:
            self._follow(0.1)
        self._report_problems()

    def _follow(self, timeout_s: float) -> None:
        for news in self._link.news(timeout_s):
            if not isinstance(news, Answer):
                self._follow_census(news)
            elif news.number in self._runs:
                self._end_run(news)
            elif news.number in self._greetings:
                self._admit(self._greetings.pop(news.number), news.value)
            if isinstance(news, Answer):
                self._link.cancel(news.number)
        self._ended += [(ticket, RunOutcome(LOST)) for ticket in self._roster.take_stranded()]

    def _start_runs(self) -> None:
        for address, jobs in self._roster.assign().items():
            requests = map(self._builder.request, jobs.values())
            numbers = self._link.call(address, station.run, *requests)
            for number, (ticket, job) in zip(numbers, jobs.items(), strict=True):
                self._runs[number] = self._roster.workers[address], ticket
                self._open_runs[job.instance.name, job.seed] += 1

    def _end_run(self, answer: Answer) -> None:
        worker, ticket = self._runs[answer.number]
        if not isinstance(answer.value, RunOutcome):  # restarted at its old address, or broken
            self._lose(worker)
            self._greeted.discard(worker.address)
            return
        del self._runs[answer.number]
        job = self._roster.finish(worker, ticket)
        self._ended.append((ticket, answer.value._replace(host=worker.host)))
        self._time(job, worker, answer.value)

    def _follow_census(self, census: Census) -> None:
        self._census = census
        for address in self._greeted - census.keys():
            self._greeted.remove(address)
            if worker := self._roster.workers.get(address):
                self._lose(worker)
        for number, address in list(self._greetings.items()):
            if address not in census:
                self._link.cancel(number)
                del self._greetings[number]
        for address in census.keys() - self._greeted:
            self._greeted.add(address)
            slots = min(census[address].threads, self._most_slots or census[address].threads)
            [number] = self._link.call(address, station.greet, (self._settings, self._needs, slots))
            self._greetings[number] = address
        if self._fleet:
            self._fleet.replace_lost([member.name for member in census.values()])

    def _admit(self, address: str, greeting: Greeting | Exception) -> None:
        if isinstance(greeting, Exception):
            self._problems.append(f"the worker {address} cannot start tune ({greeting!r})")
        elif greeting.problem:
            self._problems.append(f"host {greeting.host} ({address}) {greeting.problem}")
        else:
            kind = {"cpu": greeting.kind, "host": greeting.host, "all": "any"}[self._cluster.alike]
            slots = self._census[address].threads
            self._roster.workers[address] = Worker(address, greeting.host, kind, slots)
            self._count_slots()

    def _lose(self, worker: Worker) -> None:
        for number, (owner, ticket) in list(self._runs.items()):
            if owner is worker:
                self._link.cancel(number)
                del self._runs[number]
                self._time(worker.running[ticket], worker, RunOutcome(LOST))
        killers = self._roster.lose(worker)
        failure = RunOutcome("failed", reason="it kept killing its worker", host=worker.host)
        self._ended += [(ticket, failure) for ticket in killers]
        self._count_slots()
        repeated = len(worker.running) - len(killers)
        self._on_note(f"Lost a worker on {worker.host}; runs to repeat: {repeated}.")

    def _time(self, job: Job, worker: Worker, result: RunOutcome) -> None:
        """Short runs end first, so a step's times are only compared when it has none running."""
        step = job.instance.name, job.seed
        if job.kind == worker.kind and self._cluster.alike != "all" and result.cost is not None:
            self._times_s[step].append((worker.address, result.cost))
        self._open_runs[step] -= 1
        if self._open_runs[step]:
            return
        del self._open_runs[step]
        for address, ratio in self._speeds.see_step(self._times_s.pop(step, [])).items():
            if slow := self._roster.workers.get(address):
                slow.kind = f"{slow.kind}, slow on {slow.host}"
                self._count_slots()
                self._on_note(
                    f"A worker on {slow.host} takes {ratio:.1f} times as long as others of its "
                    "kind. Its times are no longer compared with theirs."
                )

    def _count_slots(self) -> None:
        self.slots_by_kind = self._roster.slots_by_kind()
        total = sum(self.slots_by_kind.values())
        self.slots = min(total, self._most_slots or total)
        self._empty_since, self._reminder_s = monotonic(), FIRST_REMINDER_S

    def _report_problems(self) -> None:
        """Before the first run they stop the race; later they only cost us the worker."""
        problems, self._problems = sorted(self._problems), []
        if problems and not self._has_begun:
            more = [f"and {len(problems) - _HOSTS_NAMED} more"] * (len(problems) > _HOSTS_NAMED)
            raise self._cluster.node.error("\n  ".join(problems[:_HOSTS_NAMED] + more), _REMEDY)
        for problem in problems:
            self._on_note(f"Left out a worker: {problem}.")

    def _remind(self) -> None:
        if self.slots or monotonic() < self._empty_since + self._reminder_s:
            return
        self._reminder_s *= 4
        note = "Waiting for workers."
        if self._fleet:
            note += f" Their logs are in {self._fleet.folder}\n  {self._fleet.last_words()}"
        self._on_note(note.strip())

    def _dismiss(self) -> None:
        self.abandon()
        deadline = monotonic() + DISMISSAL_S
        calls = {self._link.call(each, station.dismiss, None)[0] for each in self._roster.workers}
        with suppress(TuneError):  # without a scheduler, the workers clean up by themselves
            while calls and monotonic() < deadline:
                calls -= {news.number for news in self._link.news(0.1) if isinstance(news, Answer)}
