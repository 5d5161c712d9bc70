"""The connection to a scheduler: call functions on chosen workers, and get their answers."""

import logging
import pickle
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from uuid import uuid4

from distributed import Client, Future, Security

from tuner.errors import TuneError
from tuner.scenario.cluster import Address
from tuner.scenario.node import Node

LISTING_INTERVAL_S = 0.25
CONNECT_S = 10
_TLS_REMEDY = "Set distributed.comm.tls (ca-file, client.cert, client.key) in Dask's configuration"


class Answer(NamedTuple):
    number: int  # of the question
    value: Any  # the exception, if the call raised one


class WorkerInfo(NamedTuple):
    name: str
    threads: int


WorkerList = dict[str, WorkerInfo]  # by address


class _Call(NamedTuple):
    """Unpickling this makes the call. So the scheduler, which unpickles a task's function, needs
    no tune, and a worker without tune gives an ordinary error."""

    function: Callable[..., None]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


class Connection:
    """`call` returns at once. Answers, and the list of workers from time to time, are `events`."""

    def __init__(self, address: str, security: Security) -> None:
        self._client = Client(address, security=security, timeout=CONNECT_S, set_as_default=False)
        self._topic = f"tune-{uuid4().hex}"
        self._numbers = count()
        self._calls: dict[int, Future] = {}
        self._events: SimpleQueue[Answer | WorkerList] = SimpleQueue()
        self._stream = self._client.scheduler_comm
        self._client.subscribe_topic(self._topic, self._on_answer)
        self._is_closed = threading.Event()
        self._workers: WorkerList = {}
        self._list_workers()
        threading.Thread(target=self._keep_listing_workers, daemon=True).start()

    @property
    def is_up(self) -> bool:
        """Dask reconnects by itself, but has dropped our tasks and our topic by then."""
        return self._client.status == "running" and self._client.scheduler_comm is self._stream

    def call(self, worker: str, function: Callable[..., None], *questions: Any) -> list[int]:
        """Numbers the questions, and gives the function the topic and all of them by number."""
        numbered = {next(self._numbers): question for question in questions}
        payload = pickle.dumps(_Call(function, (self._topic, numbered)))
        key = f"{self._topic}-{min(numbered)}"
        try:
            future = self._client.submit(pickle.loads, payload, key=key, workers=[worker])
            self._calls |= dict.fromkeys(numbered, future)
        except Exception:
            if self.is_up:  # or else `events` reports it, after the answers that came in time
                raise
        return list(numbered)

    def cancel(self, number: int) -> None:
        """Dask cancels a call when its last question, and so its future, is dropped."""
        self._calls.pop(number, None)

    def events(self, timeout_s: float) -> list[Answer | WorkerList]:
        """All that has happened; waits for something, but no longer than the timeout."""
        events: list[Answer | WorkerList] = []
        with suppress(Empty):
            while True:
                events.append(self._events.get(timeout=0 if events else timeout_s))
        if not events and not self.is_up:
            remedy = "Finished runs are kept. Run the command again to go on."
            raise TuneError(f"lost the connection to the Dask scheduler\n  {remedy}")
        if any(isinstance(item, dict) for item in events):
            events += self._errors()
        return events

    def close(self) -> None:
        self._is_closed.set()
        with suppress(OSError):
            self._client.close(timeout=2)

    def _on_answer(self, event: tuple[float, tuple[int, bytes]]) -> None:
        number, value = event[1]
        self._events.put(Answer(number, pickle.loads(value)))

    def _errors(self) -> list[Answer]:
        failed = {n: future for n, future in self._calls.items() if future.status == "error"}
        return [Answer(number, future.exception()) for number, future in failed.items()]

    def _keep_listing_workers(self) -> None:
        """In a thread of its own, since a dead scheduler keeps a caller waiting."""
        while not self._is_closed.wait(LISTING_INTERVAL_S) and self.is_up:
            with suppress(Exception):  # `is_up` tells whether it matters
                self._list_workers()

    def _list_workers(self) -> None:
        client = self._client
        if client.nthreads().keys() != self._workers.keys():  # far cheaper than the details
            details = client.sync(client.scheduler.identity)["workers"].items()
            self._workers = {a: WorkerInfo(str(w["name"]), w["nthreads"]) for a, w in details}
        self._events.put(self._workers)


def choose_protocol(address: Address, has_keys: bool) -> str:
    """Nothing leaves this host unencrypted unless the user writes tcp://."""
    return address.protocol or ("tcp" if address.is_loopback and not has_keys else "tls")


def join(address: Address, node: Node, on_note: Callable[[str], None]) -> Connection:
    """Connect to a scheduler that is not ours, with the keys of Dask's configuration."""
    security = Security()
    keys = security.get_tls_config_for_role("client")
    has_keys = bool(keys["ca_file"] and keys["cert"])
    protocol = choose_protocol(address, has_keys)
    url = f"{protocol}://{address.host}:{address.port}"
    if protocol == "tls" and not has_keys:
        remedy = f"{_TLS_REMEDY}, or write tcp:// for a scheduler without encryption."
        raise node.error(f"there are no keys for {url}", remedy)
    if protocol == "tcp" and not address.is_loopback:
        on_note(f"{url} is not encrypted: whoever can reach it can run commands on its workers.")
    try:
        return Connection(url, security)
    except (OSError, RuntimeError) as error:
        remedy = "Check that the scheduler runs there, and that protocol and keys are the same."
        raise node.error(f"cannot join {url} ({error})", remedy) from None


def quieten_dask(cleanup: ExitStack) -> None:
    """It logs tracebacks for lost workers and connections, which we report in a line."""
    for name in ("distributed", "tornado"):
        logger = logging.getLogger(name)
        cleanup.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
