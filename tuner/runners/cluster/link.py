"""The connection to a scheduler: call functions on chosen workers, and hear what happens."""

import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from uuid import uuid4

from distributed import Client, Future, Security

from tuner.errors import TuneError

CENSUS_INTERVAL_S = 0.25
CONNECT_S = 10


class Answer(NamedTuple):
    number: int
    value: Any  # the exception, if the call raised one


class Member(NamedTuple):
    name: str
    threads: int


Census = dict[str, Member]  # by address


class _Call(NamedTuple):
    """Unpickling this makes the call. So the scheduler, which unpickles a task's function, needs
    no tune, and a worker without tune gives an ordinary error."""

    function: Callable[..., None]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


class Link:
    def __init__(self, address: str, security: Security) -> None:
        self._client = Client(address, security=security, timeout=CONNECT_S, set_as_default=False)
        self._topic = f"tune-{uuid4().hex}"
        self._numbers = count()
        self._calls: dict[int, Future] = {}
        self._news: SimpleQueue[Answer | Census] = SimpleQueue()
        self._stream = self._client.scheduler_comm
        self._client.subscribe_topic(self._topic, self._hear)
        self._is_closed = threading.Event()
        self._members: Census = {}
        self._take_census()
        threading.Thread(target=self._keep_census, daemon=True).start()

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
            if self.is_up:  # or else `news` reports it, after the answers that came in time
                raise
        return list(numbered)

    def cancel(self, number: int) -> None:
        """Dask cancels a call when its last question, and so its future, is dropped."""
        self._calls.pop(number, None)

    def news(self, timeout_s: float) -> list[Answer | Census]:
        """All that has happened; waits for something, but no longer than the timeout."""
        news: list[Answer | Census] = []
        with suppress(Empty):
            while True:
                news.append(self._news.get(timeout=0 if news else timeout_s))
        if not news and not self.is_up:
            remedy = "Finished runs are kept. Run the command again to go on."
            raise TuneError(f"lost the connection to the Dask scheduler\n  {remedy}")
        if any(isinstance(item, dict) for item in news):
            news += self._errors()
        return news

    def close(self) -> None:
        self._is_closed.set()
        with suppress(OSError):
            self._client.close(timeout=2)

    def _hear(self, event: tuple[float, tuple[int, bytes]]) -> None:
        number, value = event[1]
        self._news.put(Answer(number, pickle.loads(value)))

    def _errors(self) -> list[Answer]:
        failed = {n: future for n, future in self._calls.items() if future.status == "error"}
        return [Answer(number, future.exception()) for number, future in failed.items()]

    def _keep_census(self) -> None:
        """In a thread of its own, since a dead scheduler keeps a caller waiting."""
        while not self._is_closed.wait(CENSUS_INTERVAL_S) and self.is_up:
            with suppress(Exception):  # `is_up` tells whether it matters
                self._take_census()

    def _take_census(self) -> None:
        client = self._client
        if client.nthreads().keys() != self._members.keys():  # far cheaper than the details
            workers = client.sync(client.scheduler.identity)["workers"]
            self._members = {a: Member(str(w["name"]), w["nthreads"]) for a, w in workers.items()}
        self._news.put(self._members)
