"""The tuner's handle on one supervisor process."""

import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

lazy import psutil

from tuner.errors import InputError
from tuner.runners import task_clock
from tuner.runners.messages import Answer, Order, Repeat, Request, RunOutcome, RunSettings
from tuner.runners.process_tree import KILL_WAIT_S
from tuner.runners.processes import descendants
lazy from tuner.runners import pickling  # a value's class may be the caller's own

_LOST = (EOFError, OSError, pickle.UnpicklingError)
_EXIT_WAIT_S = 2.0
_PLAIN = (str, int, float, bool, type(None))


class Slot:
    """A supervisor process, which makes one run at a time. Get one from `start_slots`."""

    def __init__(self, settings: RunSettings) -> None:
        self._settings = settings
        # Its own session keeps Ctrl-C away from it, and lets it outlive a killed process group.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tuner.runners.supervisor"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self.pid = self._process.pid
        self.is_open = True
        self.may_have_children = True  # a Python solver may keep some from its import
        self._write(settings)

    def fileno(self) -> int:
        """Readable when there is an answer."""
        return self._replies.fileno()

    def confirm_ready(self) -> None:
        """Waits until the supervisor has loaded the solver."""
        if problem := self._read("the process died"):
            remedy = "Check the name, and that its packages are installed beside tune."
            solver = self._settings.python or "a worker"
            raise InputError(f"cannot load {solver}: {problem}", remedy)
        self.may_have_children = bool(self._settings.python)

    def send(self, request: Request, announces_repeats: bool = False) -> None:
        """The supervisor repeats a run that a pause has spoiled. `hear` can tell when it does."""
        pickled_call = b""
        if call := request.call:
            request, pickled_call = request._replace(call=({}, *call[1:])), _pickled(call)
        self.may_have_children = True
        self._write(Order(request, pickled_call, announces_repeats))

    def receive(self) -> RunOutcome:
        """When this returns, nothing that the run started is alive, if it can be killed at all."""
        while isinstance(news := self.hear(), Repeat):
            pass
        return news

    def hear(self) -> RunOutcome | Repeat:
        lost = RunOutcome("failed", reason="its supervisor was killed", output="")
        news = self._read(Answer(lost, False))
        if isinstance(news, Repeat):
            self._write(None)
            return news
        if news.has_leftovers:  # or every later run would wait for them, and be charged their time
            close_all([self])
        self.may_have_children = bool(self._settings.python)
        return news.outcome

    def pass_on(self, number: signal.Signals) -> None:
        """SIGTSTP stops the run, and SIGCONT lets it go on."""
        if self.is_open:
            with suppress(OSError):
                os.kill(self.pid, number)

    def ask_to_exit(self) -> None:
        """Makes the supervisor kill its solver and exit."""
        self.is_open = False
        with suppress(OSError):
            self._requests.close()

    def reap(self) -> None:
        try:
            self._process.wait(_EXIT_WAIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._replies.close()

    def _write(self, message: RunSettings | Order | None) -> None:
        with suppress(BrokenPipeError):  # the next read finds the supervisor gone
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def _read(self, if_lost: Any) -> Any:
        try:
            return pickle.load(self._replies)
        except _LOST:
            close_all([self])
            return if_lost


def _pickled(call: tuple[Any, ...]) -> bytes:
    if all(type(value) in _PLAIN for value in call[0].values()):
        return pickle.dumps(call)
    try:
        return pickling.dumps(call)
    except pickle.PicklingError as error:
        remedy = "Give it a name, and make the object inside the function; or use tuner.Race."
        raise InputError(f"a parameter's value cannot go to a worker ({error})", remedy) from None


def start_slots(settings: RunSettings, count: int) -> list[Slot]:
    """They start side by side, and are ready on return. InputError if the solver cannot load."""
    slots: list[Slot] = []
    try:
        slots.extend(Slot(settings) for _ in range(count))
        task_clock.prepare()  # while they start
        for slot in slots:
            slot.confirm_ready()
    except BaseException:
        close_all(slots)
        raise
    return slots


def close_all(slots: list[Slot]) -> None:
    """End the supervisors, and whatever one that was killed or is stuck has left behind."""
    if not (slots := [slot for slot in slots if slot.is_open]):
        return
    for slot in slots:
        slot.ask_to_exit()
    deadline = time.monotonic() + _EXIT_WAIT_S
    leaders = [slot.pid for slot in slots if slot.may_have_children]
    while any(map(_is_alive, leaders)) and time.monotonic() < deadline:
        time.sleep(0.001)
    if leaders:
        _kill_sessions(leaders)
    for slot in slots:
        slot.reap()


def _kill_sessions(leaders: list[int]) -> None:
    """Kill the members of these sessions and their descendants, and wait until they are dead.

    The leaders must not have been reaped, or their ids might be those of strangers by now.
    """
    deadline = time.monotonic() + KILL_WAIT_S
    sessions, empty_scans = set(leaders), 0
    # One scan can miss a process that forks and exits just then.
    while empty_scans < 2 and time.monotonic() < deadline:
        members = [pid for pid in psutil.pids() if _session(pid) in sessions and _is_alive(pid)]
        doomed = set(members).union(*map(descendants, members))
        # A descendant may have started a session, where its own children will stay as orphans.
        sessions = {*leaders, *filter(None, map(_session, doomed))}
        for pid in doomed:
            with suppress(OSError):  # by group, which also reaches a child that is just forked
                os.killpg(os.getpgid(pid), signal.SIGKILL)
        empty_scans = 0 if members else empty_scans + 1
        if members:
            time.sleep(0.001)


def _is_alive(pid: int) -> bool:
    """A zombie is dead, unless it is only the first of several threads. Reaps nothing."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def _session(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None
