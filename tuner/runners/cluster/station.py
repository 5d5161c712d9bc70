"""A race's supervisors on one Dask worker, and the tasks that use them.

Tasks answer through the race's event topic. Fetching a task's result would take another round
trip, and would hang if the worker died in between.
"""

import pickle
import select
import socket
import threading
from collections.abc import Callable
from time import monotonic, sleep
from typing import Any, NamedTuple

from distributed import get_worker
from distributed.core import Status

from tuner.errors import InputError
from tuner.runners.cluster.inspection import Needs, first_problem
from tuner.runners.kind import host_kind
from tuner.runners.messages import Harness, Request, Result
from tuner.runners.slot import Slot, close_all

LOOK_S = 0.25  # how soon a run that nobody wants any more is killed
IDLE_S = 120.0  # a killed tuner cannot dismiss its supervisors, so they leave when unused
LAST_BREATH_S = 1.0


class Greeting(NamedTuple):
    host: str
    kind: str
    problem: str | None


class Station:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._lock = threading.Lock()
        self._idle: list[Slot] = []
        self._last_used = monotonic()
        self.running = 0

    def start_supervisors(self, count: int) -> None:
        slots = [Slot(self._harness) for _ in range(count)]
        try:
            for slot in slots:
                slot.confirm_ready()
        except InputError:
            close_all(slots)
            raise
        self._keep(slots)

    def run(self, request: Request, is_wanted: Callable[[], bool]) -> Result | None:
        """None if the run was killed because it is no longer wanted."""
        with self._lock:
            self.running += 1
            slot = self._idle.pop() if self._idle else None
        try:
            if slot is None:
                slot = Slot(self._harness)
                slot.confirm_ready()
            slot.send(request)
            answer = select.poll()
            answer.register(slot, select.POLLIN)
            while not answer.poll(LOOK_S * 1000):
                if not is_wanted():
                    slot.close()
                    return None
            result = slot.receive()
            self._keep([slot] if slot.is_alive else [])
            return result
        finally:
            with self._lock:
                self.running -= 1

    def close_idle(self) -> None:
        with self._lock:
            slots, self._idle = self._idle, []
        close_all(slots)

    def close_when_unused(self, is_open: Callable[[], bool]) -> None:
        while is_open():
            sleep(IDLE_S / 10)
            if not self.running and monotonic() > self._last_used + IDLE_S:
                self.close_idle()

    def _keep(self, slots: list[Slot]) -> None:
        with self._lock:
            self._idle += slots
            self._last_used = monotonic()


_stations: dict[str, Station] = {}  # by topic


def greet(topic: str, number: int, harness: Harness, needs: Needs, slots: int) -> None:
    """Check this host, and get ready for runs."""
    station, problem = Station(harness), first_problem(needs)
    if problem is None:
        try:
            station.start_supervisors(slots)
        except InputError as error:
            problem = error.problem
        else:
            _stations[topic] = station
            is_open = (lambda: _stations.get(topic) is station,)
            threading.Thread(target=station.close_when_unused, args=is_open, daemon=True).start()
    _answer(topic, number, Greeting(socket.gethostname(), host_kind(), problem))


def run(topic: str, number: int, request: Request) -> None:
    worker: Any = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def is_wanted() -> bool:
        # Dask cannot stop a thread, but marks its task when the tuner lets go of it, or dies.
        is_closing = worker.status in (Status.closing, Status.closed, Status.failed)
        return task.state != "cancelled" and not is_closing

    result = _stations[topic].run(request, is_wanted)
    if result and result.status == "failed" and "killed" in (result.reason or ""):
        # A batch system that ends a job signals the solver too, maybe before the worker.
        sleep(LAST_BREATH_S)
    if result and is_wanted():
        _answer(topic, number, result)


def dismiss(topic: str, number: int) -> None:
    if station := _stations.pop(topic, None):
        while station.running:
            sleep(0.01)
        station.close_idle()
    _answer(topic, number, None)


def _answer(topic: str, number: int, answer: Greeting | Result | None) -> None:
    get_worker().log_event(topic, (number, pickle.dumps(answer)))
