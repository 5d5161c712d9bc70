"""The process that imports a Python solver, and makes its runs if a fork could not.

Threads and pools do not survive a fork. So a solver that needs those of its import is called again
and again in that one process, which is replaced when it has to be killed.
"""

import json
import os
import pickle
import re
import select
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from math import inf
from typing import Any, NoReturn

from tuner.runners import fork_safety, function
from tuner.runners.cpu_time import CpuTime
from tuner.runners.events import Events
from tuner.runners.fork_server import ForkServer
from tuner.runners.launchers import CannotStart, fork_group, with_scratch
from tuner.runners.messages import Order, Request, RunSettings
from tuner.runners.monitor import KILL_DELAY_S, FinishedRun, RunMonitor
from tuner.runners.process_tree import ProcessTree, has_children
from tuner.runners.processes import (
    count_descriptors,
    descendants,
    is_computing,
    read_usages,
    take_peak_bytes,
    threads,
)
from tuner.runners.task_clock import TaskClock
from tuner.runners.waiting import can_watch

SETTLE_S = 0.5  # OpenMP's threads spin for up to 0.2 s after their work
QUIET_LOOKS = 7  # a millisecond apart; Python passes the GIL on after five
MOST_RUNS_THAT_LEAK = 16  # a pool stops growing, and a leak does not
HARMLESS_GROWTH = 0.02  # of the memory limit
MOST_EXCEPTIONS_IN_A_ROW = 8
LEAST_IMPORT_LIMIT_S = 30.0  # for a later import, which may also take ten times the first
_TRACEBACK_END = re.compile(rb"(.*)\n(?: .*\n)*([\w.]*)")


class ResidentSolver:
    """The supervisor's handle on that process. `on_stay` is called in it, if it will make runs."""

    def __init__(self, settings: RunSettings, events: Events, on_stay: Callable[[], None]) -> None:
        self._settings, self._events, self._on_stay = settings, events, on_stay
        self._task_clock = TaskClock()
        self._pipes = ExitStack()
        self._known_exceptions: set[tuple[bytes, ...]] = set()  # which a new process raises too
        self._calls = -1
        self._readers: tuple[int, ...] = ()
        self._import_s, self._import_limit_s = 0.0, inf
        self._calls_made = self._exceptions_in_a_row = self._runs_that_leaked = 0
        self._first_bytes = self._grown_bytes = self._most_handles = 0
        self._tries_forks = True
        self.pid: int | None = None
        self.fork_server: ForkServer | None = None  # while it is not known that forks fail
        self.shares_channels = False  # with the forks

    def start(self, take_over: Callable[[Callable[..., Any]], NoReturn] | None = None) -> bool:
        """True if the solver can be forked. Then the new process has gone on to `take_over`."""
        readers, writers = zip(*(os.pipe() for _ in range(3)), strict=True)
        calls, self._calls = os.pipe()
        self._readers = readers
        for descriptor in (*readers, self._calls):
            self._pipes.callback(os.close, descriptor)
        server = ForkServer()
        self._pipes.callback(server.close)
        timed = self._settings._replace(memory_bytes=None, on_wall_clock=True)
        cpu = CpuTime(self._task_clock)
        monitor = RunMonitor(timed, self._import_limit_s, self._events, cpu, False)
        try:
            self.pid = fork_group(lambda: self._import_and_serve(calls, writers, server, take_over))
        finally:
            for descriptor in (calls, *writers):
                os.close(descriptor)
        loading = monitor.until_done(self.pid, readers, stays=True)
        reply = json.loads(loading.outputs[2] or '{"problem": "the process died"}')
        if loading.exceeded == "time":
            reply = {"problem": f"importing it again took over {self._import_limit_s:.0f} s"}
        if "problem" in reply:
            self.close()
            raise CannotStart(reply["problem"])
        self._import_s = loading.wall_s
        if self._import_limit_s == inf:
            self._import_limit_s = max(10 * self._import_s, LEAST_IMPORT_LIMIT_S)
        forks, self.shares_channels = reply["forks"], reply["has_channels"]
        server.connect(reply["server"])
        self.fork_server = server if server.pid else None
        if not can_watch(server.pid):  # a deadlock would go unnoticed
            self.stop_forking()
        self._calls_made = self._exceptions_in_a_row = self._runs_that_leaked = 0
        if forks:
            self._pipes.close()
            self._task_clock.close()
        return forks

    def run(self, order: Order, may_repeat: bool) -> FinishedRun:
        try:
            self.replace_if_dead()
            run = self._call(order, may_repeat)
            if (
                self._calls_made > 1
                and not self._tries_forks
                and self._may_be_due_to_earlier_runs(run)
            ):
                self.close()
                self.start()
                run = self._call(order, may_repeat)
        except OSError as error:
            raise CannotStart(error) from None
        if self._exceptions_in_a_row:
            self._known_exceptions.add(exception_of(run))
        return run

    def stop_forking(self) -> None:
        if self.fork_server:
            self.fork_server.stop()
        self.fork_server, self._tries_forks = None, False

    def has_leftovers(self) -> bool:
        return self.pid is None and has_children()

    def close(self) -> None:
        """SIGTERM comes first, after which multiprocessing removes its semaphores."""
        self._pipes.close()
        if self.pid is not None:
            tree, deadline = ProcessTree(self.pid), time.monotonic() + KILL_DELAY_S
            if tree.reap():
                tree.send(signal.SIGTERM)
            while tree.reap() and time.monotonic() < deadline:
                time.sleep(0.001)
            tree.kill()
        self.pid = self.fork_server = None

    def replace_if_dead(self) -> None:
        if self.pid is not None:
            tree = ProcessTree(self.pid)
            if not tree.reap() or tree.exit_code is not None:
                self.close()
        if self.pid is None:
            try:
                self.start()
            except OSError as error:
                raise CannotStart(error) from None

    def _call(self, order: Order, may_repeat: bool) -> FinishedRun:
        assert self.pid
        for pipe in select.select(self._readers, [], [], 0)[0]:
            os.read(pipe, 2**20)  # what was printed between runs
        if self._settings.memory_bytes:
            take_peak_bytes(self.pid)
        present = read_usages(descendants(os.getpid()))
        server = self.fork_server and self.fork_server.pid
        held_bytes = sum(usage.resident_bytes for usage in present if usage.pid != server)
        if not self._calls_made:
            self._first_bytes, self._most_handles = held_bytes, self._count_handles()
        self._grown_bytes = held_bytes - self._first_bytes
        old_threads = {usage.pid: threads(usage.pid) for usage in present}
        with ExitStack() as cleanup:
            request = with_scratch(order.request, cleanup)
            cpu = CpuTime(self._task_clock, present)
            limit_s = self._limit_s(request)
            monitor = RunMonitor(
                self._settings, limit_s, self._events, cpu, may_repeat, request.most_idle_s
            )
            with suppress(BrokenPipeError), open(self._calls, "wb", closefd=False) as calls:
                pickle.dump((request.env, order.pickled_call), calls)
            run = monitor.until_done(self.pid, self._readers, stays=True)
        self._calls_made += 1
        self._exceptions_in_a_row = self._exceptions_in_a_row + 1 if run.outputs[2] == b"\n" else 0
        if self._exceptions_in_a_row:
            run = run._replace(exit_code=1)
        if run.exceeded == "memory" or not self._is_fit_for_more(old_threads):
            self.close()
        used_s = run.wall_s if self._settings.on_wall_clock else run.cpu_s
        if not run.exceeded and used_s > (request.limit_s or inf):
            run = run._replace(exceeded="time")
        return run

    def _may_be_due_to_earlier_runs(self, run: FinishedRun) -> bool:
        """They may have leaked memory, or broken a pool."""
        if not self._exceptions_in_a_row:
            harmless_bytes = HARMLESS_GROWTH * (self._settings.memory_bytes or 0)
            return run.exceeded == "memory" and self._grown_bytes > harmless_bytes
        is_new = exception_of(run) not in self._known_exceptions
        return is_new or self._exceptions_in_a_row > MOST_EXCEPTIONS_IN_A_ROW

    def _limit_s(self, request: Request) -> float | None:
        """A cap is there to save time, so a run may pass it by what a new import would cost."""
        if request.is_cap and request.limit_s and request.call:
            return min(request.limit_s + self._import_s, request.call[3] or inf)
        return request.limit_s

    def _is_fit_for_more(self, old_threads: dict[int, list[int]]) -> bool:
        """A run may leave idle threads and children, as a growing pool does, but nothing else."""
        pids = descendants(os.getpid())
        new = read_usages(pid for pid in pids if pid not in old_threads)
        handles = self._count_handles()
        self._runs_that_leaked += bool(new) or handles > self._most_handles
        self._most_handles = max(self._most_handles, handles)
        is_leaking = self._runs_that_leaked > MOST_RUNS_THAT_LEAK
        if self.pid not in pids or is_leaking or any(u.parent == os.getpid() for u in new):
            return False
        # After an exception, work may be left in a pool.
        excused = {} if self._exceptions_in_a_row else old_threads
        suspects = [(p, t) for p in pids for t in threads(p) if t not in excused.get(p, ())]
        return not suspects or _come_to_rest(suspects)

    def _count_handles(self) -> int:
        assert self.pid
        return len(threads(self.pid)) + count_descriptors(self.pid)

    def _import_and_serve(
        self,
        calls: int,
        writers: tuple[int, ...],
        server: ForkServer,
        take_over: Callable[[Callable[..., Any]], NoReturn] | None,
    ) -> None:
        """This is the new process."""
        self._events.close()
        server.close_supervisors_ends()
        for descriptor in (*self._readers, self._calls):
            os.close(descriptor)
        self._task_clock.close()
        stdout, stderr, replies = writers
        os.dup2(stdout, 1)
        os.dup2(stderr, 2)
        own_channels = fork_safety.channels()
        try:
            solve = function.load(self._settings)
        except BaseException as error:
            function.write_line(replies, json.dumps({"problem": function.describe(error)}))
            return
        fork_safety.let_threads_finish()
        has_channels = bool(fork_safety.channels() - own_channels)
        safety = fork_safety.judge(has_channels) if self._tries_forks else "unsafe"
        forks = bool(take_over) and safety == "safe"
        function.flush_output()
        reply = {"forks": forks, "has_channels": has_channels, "server": 0}
        if not forks:
            self._on_stay()
            if safety != "unsafe":
                reply["server"] = server.start(self._settings, solve, [calls, *writers])
        server.close()
        function.write_line(replies, json.dumps(reply))
        if take_over and forks:
            for descriptor in (calls, *writers):
                os.close(descriptor)
            take_over(solve)
        _make_runs(solve, calls, replies)


def _come_to_rest(suspects: list[tuple[int, int]]) -> bool:
    """One look is not enough: a thread with work left seems idle while it waits for the GIL."""
    deadline, quiet_looks = time.monotonic() + SETTLE_S, 0
    while quiet_looks < QUIET_LOOKS:
        quiet_looks = 0 if any(is_computing(*thread) for thread in suspects) else quiet_looks + 1
        if not quiet_looks and time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def exception_of(run: FinishedRun) -> tuple[bytes, ...]:
    """Where it was raised, and its type."""
    found = _TRACEBACK_END.match(run.outputs[1].rpartition(b'\n  File "')[2])
    return tuple(map(bytes, found.groups())) if found else ()


def _make_runs(solve: Callable[..., Any], calls: int, replies: int) -> None:
    """Answers each call with a line, which is empty if the function raised an exception."""
    pid, folder = os.getpid(), os.getcwd()
    with open(calls, "rb") as pipe:
        while True:
            env, pickled_call = pickle.load(pipe)
            replaced = {name: os.environ[name] for name in env if name in os.environ}
            os.environ.update(env)
            returned = function.call(solve, partial(pickle.loads, pickled_call))
            if os.getpid() != pid:  # the function forked, and both returned
                return
            for name in env:
                os.environ.pop(name, None)
            os.environ.update(replaced)
            os.chdir(folder)
            function.write_line(replies, returned)
