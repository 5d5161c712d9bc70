"""Reap and kill everything that a supervisor has started."""

import ctypes
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress

from tuner.runners.processes import descendants

KILL_WAIT_S = 10.0  # a process may be stuck in the kernel, or belong to another user
_PR_SET_CHILD_SUBREAPER = 36
RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def adopt_orphans() -> None:
    """Orphans become our children, even after setsid, so that we can count and kill them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def fork() -> int:
    """Without Python's warning about threads, which a solver may have turned into an error."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return os.fork()


def has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


class ProcessTree:
    """All descendants of this process, of which `leader` is the solver itself."""

    def __init__(self, leader: int, count_cpu_s: Callable[[float], None] = lambda _: None) -> None:
        self.leader, self._count_cpu_s = leader, count_cpu_s
        self.exit_code: int | None = None
        self.peak_bytes = 0

    def reap(self) -> bool:
        """Collect the processes that have ended. False when none is left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self._count_cpu_s(usage.ru_utime + usage.ru_stime)
            self.peak_bytes = max(self.peak_bytes, usage.ru_maxrss * RSS_UNIT_BYTES)
            if pid == self.leader:
                self.exit_code = os.waitstatus_to_exitcode(status)

    def send(self, signal_number: int) -> None:
        """Signal each process once: some solvers give up without a word on a second SIGTERM."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.leader, signal_number)
        for pid in descendants(os.getpid()):
            with suppress(ProcessLookupError, PermissionError):
                if os.getpgid(pid) != self.leader:
                    os.kill(pid, signal_number)

    def kill(self) -> None:
        """Returns when all are gone, or after KILL_WAIT_S."""
        if sys.platform != "linux":  # orphans are not ours here, but most stay in the group
            self.send(signal.SIGKILL)
        deadline = time.monotonic() + KILL_WAIT_S
        while self.reap() and time.monotonic() < deadline:
            self.send(signal.SIGKILL)
            time.sleep(0.001)
