"""Linux' own count of the time that a family of processes spends on a core (perf_event_open).

It needs no root, but many containers and distributions forbid it.
"""

import ctypes
import os
import resource
import struct
import sys
import time

from tuner.runners.process_tree import fork

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "loongarch64": 241}
_SOFTWARE, _TASK_CLOCK, _CLOSE_ON_EXEC = 1, 1, 8
# Users may only open counters that exclude the kernel, but this one includes its time anyway.
_INHERIT, _EXCLUDE_KERNEL = 1 << 1, 1 << 5
_PR_GET_SECCOMP = 21


class TaskClock:
    """Counts for every process that we start from now on, and for theirs."""

    def __init__(self) -> None:
        self._descriptor = _open() if not _has_filter() or _opens_in_a_fork() else -1
        self._ticks_before = _machine_ticks() if self.works else (0, 0)

    @property
    def works(self) -> bool:
        return self._descriptor >= 0

    def read_s(self) -> float:
        if not self.works:
            return 0.0
        return struct.unpack("Q", os.read(self._descriptor, 8))[0] / 1e9 - time.process_time()

    def stolen_share(self) -> float:
        """It runs on while a virtual machine's host has taken the core away."""
        busy, stolen = (a - b for a, b in zip(_machine_ticks(), self._ticks_before, strict=True))
        return stolen / max(busy + stolen, 1)

    def close(self) -> None:
        if self.works:
            os.close(self._descriptor)
        self._descriptor = -1


def prepare() -> None:
    """A machine's first task clock takes some 20 ms to open, and the next ones none."""
    if not _has_filter():
        TaskClock().close()


def _open() -> int:
    number = _PERF_EVENT_OPEN.get(os.uname().machine)
    if not (sys.platform == "linux" and sys.maxsize > 2**32 and number):
        return -1
    attributes = struct.pack("IIQ24xQ16x", _SOFTWARE, 64, _TASK_CLOCK, _INHERIT | _EXCLUDE_KERNEL)
    rest = map(ctypes.c_long, (0, -1, -1, _CLOSE_ON_EXEC))  # this process, on any core
    return ctypes.CDLL(None).syscall(ctypes.c_long(number), attributes, *rest)


def _has_filter() -> bool:
    return sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_GET_SECCOMP, 0, 0, 0, 0) != 0


def _opens_in_a_fork() -> bool:
    """A filter on system calls, such as a systemd service's, may kill whoever tries."""
    if not (pid := fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os._exit(_open() < 0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def _machine_ticks() -> tuple[int, int]:
    """How long all cores have been busy, and how long they were stolen."""
    with open("/proc/stat", "rb") as file:
        user, nice, system, _, _, hard, soft, stolen = map(int, file.readline().split()[1:9])
    return user + nice + system + hard + soft, stolen
