"""Measure and kill everything that a supervisor has started."""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # imported when needed: it slows a supervisor's start, and each of its forks
    import psutil

KILL_WAIT_S = 10.0  # a process may be stuck in the kernel, or belong to another user
_PR_SET_CHILD_SUBREAPER = 36
_HAS_CHILD_LISTS = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def adopt_orphans() -> None:
    """Orphans become our children, even after setsid, so that we can count and kill them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


class ProcessTree:
    """All descendants of this process, of which `leader` is the solver itself."""

    def __init__(self, leader: int) -> None:
        self.leader = leader
        self.exit_code: int | None = None
        self.peak_bytes = 0
        self._reaped_cpu_s = self._sampled_cpu_s = 0.0

    @property
    def cpu_s(self) -> float:
        # A solver that ignores SIGCHLD hides its children's time from wait4, but not from samples.
        return max(self._reaped_cpu_s, self._sampled_cpu_s)

    def reap(self) -> bool:
        """Collect the processes that have ended. False when none is left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self._reaped_cpu_s += usage.ru_utime + usage.ru_stime
            self.peak_bytes = max(self.peak_bytes, usage.ru_maxrss * RSS_UNIT_BYTES)
            if pid == self.leader:
                self.exit_code = os.waitstatus_to_exitcode(status)

    def sample(self, memory_limit_bytes: int | None) -> bool:
        """Update `cpu_s`. True if the tree holds more memory than the limit."""
        import psutil

        processes, cpu_s, resident = _processes(), self._reaped_cpu_s, 0
        # Parents are read before their children, so one that is reaped meanwhile counts once.
        for process in processes:
            with suppress(psutil.Error):
                cpu_s += sum(process.cpu_times()[:4])
                resident += process.memory_info().rss if memory_limit_bytes else 0
        self._sampled_cpu_s = max(self._sampled_cpu_s, cpu_s)
        if not memory_limit_bytes or resident <= memory_limit_bytes:
            return False
        return len(processes) == 1 or _unshared_bytes(processes) > memory_limit_bytes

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


def descendants(root: int) -> list[int]:
    if not _HAS_CHILD_LISTS:  # psutil reads every process of the machine, which is far slower
        import psutil

        with suppress(psutil.Error):
            return [child.pid for child in psutil.Process(root).children(recursive=True)]
        return []
    found = [root]
    for pid in found:
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children") as children:
                    found += map(int, children.read().split())
    return list(dict.fromkeys(found[1:]))


def _processes() -> list["psutil.Process"]:
    import psutil

    processes = []
    for pid in descendants(os.getpid()):
        with suppress(psutil.Error):
            processes.append(psutil.Process(pid))
    return processes


def _unshared_bytes(processes: list["psutil.Process"]) -> int:
    """Resident memory, counting once the pages that forked processes share."""
    import psutil

    total = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total
