"""The connection to a scheduler: call functions on chosen workers, and get their answers."""

import asyncio
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
from distributed import Client, Future, Security

from tuner.errors import TuneError
from tuner.runners.cluster.listing import WorkerList, WorkerWatch
from tuner.runners.cluster.timing import AwakeClock
from tuner.scenario.cluster import Address
from tuner.scenario.node import Node

CONNECT_S = 10
HUNG_S = 20.0  # without a word from the scheduler
CLOSE_S = 2.0
_TLS_REMEDY = "Set distributed.comm.tls (ca-file, client.cert, client.key) in Dask's configuration"


class Answer(NamedTuple):
    number: int  # of the question
    value: Any  # the exception, if the call raised one


class Unreachable(TuneError):
    """No scheduler answers at the address."""


class ConnectionLost(TuneError):
    def __init__(self) -> None:
        remedy = "Finished runs are kept. Run the command again to go on."
        super().__init__(f"lost the connection to the Dask scheduler\n  {remedy}")


class _Call(NamedTuple):
    """Unpickling this makes the call. So the scheduler, which unpickles a task's function, needs
    no tune, and a worker without tune gives an ordinary error."""

    function: Callable[..., None]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


class Connection:
    """`call` returns at once. Answers, and the list of workers from time to time, are `events`.

    Dask's blocking calls wait for ever for a scheduler that hangs. So the client runs on an event
    loop of ours, where every wait can be cancelled.
    """

    def __init__(self, address: str, security: Security) -> None:
        self._address, self._security = address, security
        self._topic = f"tune-{uuid4().hex}"
        self._numbers = count()
        self._calls: dict[int, Future] = {}
        self._events: SimpleQueue[Answer | WorkerList] = SimpleQueue()
        self._watch, self._clock, self._heard_s = WorkerWatch(), AwakeClock(), 0.0
        self._is_connected, self._is_closing = threading.Event(), threading.Event()
        self._problem = "nothing answers there"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        try:
            while not self._is_connected.wait(0.05):
                if not self._thread.is_alive() or self._clock() > CONNECT_S + 1:
                    raise Unreachable(f"cannot join {address} ({self._problem})")
        except BaseException:
            self.close()
            raise

    def reopened(self) -> Connection:
        """A connection can also break at our end, as when a laptop sleeps."""
        self.close()
        try:
            new = Connection(self._address, self._security)
        except Unreachable:
            raise ConnectionLost from None
        if new._scheduler_id != self._scheduler_id:  # its workers ended with the old one
            new.close()
            raise ConnectionLost
        return new

    def call(self, worker: str, function: Callable[..., None], *questions: Any) -> list[int]:
        """Numbers the questions, and gives the function the topic and all of them by number."""
        numbered = {next(self._numbers): question for question in questions}
        # Dask logs the arguments of a task that fails. A stream does not show the secrets in it.
        payload = BytesIO(cloudpickle.dumps(_Call(function, (self._topic, numbered))))
        key = f"{self._topic}-{min(numbered)}"
        try:
            future = self._client.submit(pickle.load, payload, key=key, workers=[worker])
            self._calls |= dict.fromkeys(numbered, future)
        except Exception:
            if self._is_up():  # or else `events` reports it, after the answers that came in time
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
        now_s = self._clock()
        if events:
            self._heard_s = now_s
        elif not self._is_up() or now_s > self._heard_s + HUNG_S + self._watch.interval_s:
            raise ConnectionLost
        return events

    def close(self) -> None:
        self._calls.clear()
        self._is_closing.set()
        self._thread.join(2 * CLOSE_S)

    def _is_up(self) -> bool:
        """Dask reconnects by itself, but has dropped our tasks and our topic by then."""
        return self._client.status == "running" and self._client.scheduler_comm is self._stream

    def _on_answer(self, event: tuple[float, tuple[int, bytes]]) -> None:
        number, value = event[1]
        self._events.put(Answer(number, pickle.loads(value)))

    def _serve(self) -> None:
        async def serve() -> None:
            options = {"security": self._security, "timeout": CONNECT_S, "set_as_default": False}
            self._client = Client(self._address, asynchronous=True, **options)
            listening = asyncio.create_task(self._listen())
            while not (listening.done() and not self._is_connected.is_set()):
                if self._is_closing.is_set():
                    break
                await asyncio.sleep(0.02)
            listening.cancel()
            with suppress(Exception):
                await self._client.close(timeout=CLOSE_S)
            self._client.status = "closed"  # or it would try again when it is collected

        asyncio.run(serve())

    async def _listen(self) -> None:
        try:
            await self._client
            self._stream = self._client.scheduler_comm
            self._client.subscribe_topic(self._topic, self._on_answer)
            self._scheduler_id = await self._list_workers()
        except Exception as error:  # another program's answer can raise anything
            self._problem = _in_short(error)
            return
        self._is_connected.set()
        while self._is_up():
            await asyncio.sleep(self._watch.interval_s)
            with suppress(Exception):  # `events` finds out whether it matters
                await self._list_workers()
                await self._report_errors()

    async def _list_workers(self) -> str:
        """Gives the scheduler's id."""
        identity = await self._client.scheduler.identity()
        self._events.put(self._watch.see(identity["workers"]))
        return identity["id"]

    async def _report_errors(self) -> None:
        for number, future in self._calls.copy().items():
            if future.status == "error":
                self._events.put(Answer(number, await future.exception()))
            elif future.status == "cancelled" and self._is_up():  # somebody restarted the cluster
                self._events.put(Answer(number, RuntimeError("the call was cancelled")))


def _in_short(error: BaseException) -> str:
    while cause := error.__cause__:
        if isinstance(error, OSError) and error.strerror:
            break
        error = cause
    if isinstance(error, TimeoutError):
        return "nothing answers there"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return "what answers there is no Dask scheduler, or does not take our protocol or keys"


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
        security.get_connection_args("client")
    except (OSError, ValueError) as error:
        problem = f"cannot read the keys for {url} ({_in_short(error)})"
        raise node.error(problem, f"{_TLS_REMEDY}.") from None
    try:
        return Connection(url, security)
    except Unreachable as error:
        remedy = (
            "Check that the scheduler listens there (its dashboard has another port), "
            "and that protocol and keys are the same."
        )
        raise node.error(str(error), remedy) from None
