"""Measure and kill everything that a supervisor has started."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress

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
        for pid in _descendants(os.getpid()):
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


def kill_sessions(leaders: Collection[int]) -> None:
    """Kill the members of these sessions and their descendants, and wait until they are dead.

    The leaders must not have been reaped, or their ids might be those of strangers by now.
    """
    deadline = time.monotonic() + KILL_WAIT_S
    sessions, empty_scans = set(leaders), 0
    # One scan can miss a process that forks and exits just then.
    while empty_scans < 2 and time.monotonic() < deadline:
        members = [pid for pid in psutil.pids() if _session(pid) in sessions and is_alive(pid)]
        doomed = set(members).union(*map(_descendants, members))
        # A descendant may have started a session, where its own children will stay as orphans.
        sessions = {*leaders, *filter(None, map(_session, doomed))}
        for pid in doomed:
            with suppress(OSError):  # by group, which also reaches a child that is just forked
                os.killpg(os.getpgid(pid), signal.SIGKILL)
        empty_scans = 0 if members else empty_scans + 1
        if members:
            time.sleep(0.001)


def is_alive(pid: int) -> bool:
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


def _descendants(root: int) -> list[int]:
    if not _HAS_CHILD_LISTS:  # psutil reads every process of the machine, which is far slower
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


def _processes() -> list[psutil.Process]:
    processes = []
    for pid in _descendants(os.getpid()):
        with suppress(psutil.Error):
            processes.append(psutil.Process(pid))
    return processes


def _unshared_bytes(processes: list[psutil.Process]) -> int:
    """Resident memory, counting once the pages that forked processes share."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total
