"""The tuner's handle on one supervisor process."""

import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Any

from tuner.errors import InputError
from tuner.runners.messages import Harness, Request, RunOutcome
from tuner.runners.process_tree import kill_session

_LOST = (EOFError, OSError, pickle.UnpicklingError)
_EXIT_WAIT_S = 2.0


class Slot:
    """Starts at once. The supervisor speaks first: call `confirm_ready` before `send`."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        # Its own session keeps Ctrl-C away from it, and lets it outlive a killed process group.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tuner.runners.supervisor"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self.is_alive = True
        self._write(harness)

    def fileno(self) -> int:
        """Readable when there is an answer."""
        return self._replies.fileno()

    def confirm_ready(self) -> None:
        if problem := self._read("the process died"):
            remedy = "Check the name, and that its packages are installed beside tune."
            raise InputError(f"cannot load {self._harness.python or 'a worker'}: {problem}", remedy)

    def send(self, request: Request) -> None:
        self._write(request)

    def receive(self) -> RunOutcome:
        return self._read(RunOutcome("failed", reason="its supervisor was killed", output=""))

    def hang_up(self) -> None:
        """Makes the supervisor kill its solver and exit. Safe to call from another thread."""
        with suppress(OSError):
            self._requests.close()

    def close(self) -> None:
        self.is_alive = False
        self.hang_up()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_WAIT_S)
        if self._process.returncode != 0:
            kill_session(self._process.pid)
            self._process.wait()
        self._replies.close()

    def _write(self, message: Harness | Request) -> None:
        with suppress(BrokenPipeError):  # the next read finds the supervisor gone
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def _read(self, if_lost: Any) -> Any:
        try:
            return pickle.load(self._replies)
        except _LOST:
            self.close()
            return if_lost


def close_all(slots: list[Slot]) -> None:
    for slot in slots:  # all at once, then wait for each
        slot.hang_up()
    for slot in slots:
        slot.close()
