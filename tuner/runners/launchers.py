"""The two ways to give a run processes of its own: start a command, or fork for a function."""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NoReturn, Protocol
lazy import shutil  # these two slow a supervisor's start, and each of its forks
lazy import tempfile

from tuner.runners import function
from tuner.runners.cpu_time import CpuTime
from tuner.runners.events import CHANGED_SIGNALS, Events
from tuner.runners.messages import SCRATCH, Order, Request, RunSettings
from tuner.runners.monitor import FinishedRun, RunMonitor
from tuner.runners.process_tree import fork, has_children
from tuner.runners.task_clock import TaskClock


class CannotStart(Exception):
    """The message says why."""


class Launcher(Protocol):
    def run(self, order: Order, may_repeat: bool) -> FinishedRun:
        """Raises CannotStart, or what `RunMonitor.until_done` does."""

    def has_leftovers(self) -> bool:
        """Whether processes are alive that should have been killed."""


class FreshProcesses:
    """Every run starts anew, and all of it is killed at its end."""

    def __init__(
        self, settings: RunSettings, events: Events, solve: Callable[..., Any] | None = None
    ) -> None:
        self._settings, self._events, self._solve = settings, events, solve
        self._task_clock = TaskClock()
        self._environment = dict(os.environb)

    def run(
        self, order: Order, may_repeat: bool, is_stuck: Callable[[float], bool] | None = None
    ) -> FinishedRun:
        request = order.request
        with ExitStack() as cleanup:
            try:
                request = with_scratch(request, cleanup)
                arguments = _arguments(order) if self._solve else ()
                pipes = [os.pipe() for _ in range(3 if self._solve else 2)]  # the third: its return
                readers, writers = zip(*pipes, strict=True)
                for reader in readers:
                    cleanup.callback(os.close, reader)
                cpu = CpuTime(self._task_clock)
                monitor = RunMonitor(
                    self._settings,
                    request.limit_s,
                    self._events,
                    cpu,
                    may_repeat,
                    request.most_idle_s,
                    is_stuck,
                )
                try:
                    if self._solve:
                        pid = fork_group(lambda: self._call(request, arguments, writers))
                    else:
                        pid = self._spawn(request, writers)
                finally:
                    for writer in writers:
                        os.close(writer)
            except OSError as error:
                raise CannotStart(error) from None
            return monitor.until_done(pid, readers)

    def has_leftovers(self) -> bool:
        return has_children()

    def _spawn(self, request: Request, writers: tuple[int, ...]) -> int:
        own = {os.fsencode(name): os.fsencode(text) for name, text in request.env.items()}
        return os.posix_spawnp(
            request.argv[0],
            request.argv,
            self._environment | own,
            file_actions=[(os.POSIX_SPAWN_DUP2, writers[fd - 1], fd) for fd in (1, 2)],
            setpgroup=0,
            setsigdef=CHANGED_SIGNALS,
        )

    def _call(self, request: Request, arguments: tuple[Any, ...], writers: tuple[int, ...]) -> None:
        assert self._solve
        self._events.close()
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.dup2(writers[0], 1)
        os.dup2(writers[1], 2)
        os.environ.update(request.env)
        if generator := sys.modules.get("numpy.random"):  # or every fork would draw the same
            generator.seed()
        if returned := function.call(self._solve, lambda: arguments):
            function.write_line(writers[2], returned)
            os._exit(0)


def _arguments(order: Order) -> tuple[Any, ...]:
    """Read before the fork, so that the modules of the values are imported only once."""
    try:
        return pickle.loads(order.pickled_call)
    except Exception as error:
        raise CannotStart(function.describe(error)) from None


def fork_group(work: Callable[[], None]) -> int:
    """A child that leads a process group of its own. It fails if `work` does not end it."""
    if not (pid := fork()):
        _work_and_exit(work)
    with suppress(OSError):  # both set the group, so that it exists whoever is first
        os.setpgid(pid, pid)
    return pid


def _work_and_exit(work: Callable[[], None]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        work()
    finally:
        os._exit(1)


def with_scratch(request: Request, cleanup: ExitStack) -> Request:
    if not request.needs_scratch:
        return request
    folder = tempfile.mkdtemp(prefix="tune-")
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    for name, text in request.files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(os.fsencode(text.replace(SCRATCH, folder)))
    return request._replace(
        argv=[word.replace(SCRATCH, folder) for word in request.argv],
        env={name: text.replace(SCRATCH, folder) for name, text in request.env.items()},
    )
