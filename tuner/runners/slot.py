"""The tuner's handle on one supervisor process."""

import pickle
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from tuner.errors import InputError
from tuner.runners.messages import Request, RunOutcome, RunSettings
from tuner.runners.process_tree import is_alive, kill_sessions

_LOST = (EOFError, OSError, pickle.UnpicklingError)
_EXIT_WAIT_S = 2.0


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

    def send(self, request: Request) -> None:
        self._write(request)

    def receive(self) -> RunOutcome:
        """When this returns, nothing that the run started is alive, if it can be killed at all."""
        lost = RunOutcome("failed", reason="its supervisor was killed", output="")
        outcome, has_leftovers = self._read((lost, False))
        if has_leftovers:  # or every later run would wait for them, and be charged their time
            close_all([self])
        return outcome

    def ask_to_exit(self) -> None:
        """Makes the supervisor kill its solver and exit."""
        self.is_open = False
        with suppress(OSError):
            self._requests.close()

    def reap(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_WAIT_S)
        self._replies.close()

    def _write(self, message: RunSettings | Request) -> None:
        with suppress(BrokenPipeError):  # the next read finds the supervisor gone
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def _read(self, if_lost: Any) -> Any:
        try:
            return pickle.load(self._replies)
        except _LOST:
            close_all([self])
            return if_lost


def start_slots(settings: RunSettings, count: int) -> list[Slot]:
    """They start side by side, and are ready on return. InputError if the solver cannot load."""
    slots: list[Slot] = []
    try:
        slots.extend(Slot(settings) for _ in range(count))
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
    for slot in slots:
        while is_alive(slot.pid) and time.monotonic() < deadline:
            time.sleep(0.001)
    kill_sessions([slot.pid for slot in slots])
    for slot in slots:
        slot.reap()
