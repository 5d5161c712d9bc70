"""What the system says of living processes. Linux is read directly, which is far quicker.

psutil is imported when needed: it slows a supervisor's start, and each of its forks.
"""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

lazy import psutil

HAS_PROC = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
_TICK_S = 1 / os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Usage(NamedTuple):
    """One process at one moment."""

    pid: int
    parent: int
    born: float  # tells it from an earlier process with the same id
    own_s: float  # the CPU time of its threads
    children_s: float  # that of the children that it has waited for
    resident_bytes: int
    ignores_children: bool = False


def descendants(root: int) -> list[int]:
    """Parents come before their children."""
    if not HAS_PROC:
        with suppress(psutil.Error):
            return [child.pid for child in psutil.Process(root).children(recursive=True)]
        return []
    found = [root]
    for pid in found:
        for thread in threads(pid):
            found += map(int, read_proc(f"/proc/{pid}/task/{thread}/children").split())
    return list(dict.fromkeys(found[1:]))


def threads(pid: int) -> list[int]:
    """Their ids, where the system lists them."""
    try:
        return list(map(int, os.listdir(f"/proc/{pid}/task")))
    except OSError:
        return []


def count_descriptors(pid: int) -> int:
    try:
        return len(os.listdir(f"/proc/{pid}/fd"))
    except OSError:
        return 0


def is_computing(pid: int, thread: int) -> bool:
    """Or held up in the kernel, as by a page that must come from the disk."""
    return _fields(read_proc(f"/proc/{pid}/task/{thread}/stat"))[:1] in ([b"R"], [b"D"])


def read_usages(pids: Iterable[int]) -> list[Usage]:
    """Of those that are still there."""
    return list(filter(None, map(_usage_from_proc if HAS_PROC else _usage_from_psutil, pids)))


def unshared_bytes(pids: Iterable[int]) -> int:
    """Resident memory, counting once the pages that forked processes share."""
    total = 0
    for pid in pids:
        with suppress(psutil.Error):
            memory = psutil.Process(pid).memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total


def take_peak_bytes(pid: int) -> int:
    """The most memory that it has held since the last call; 0 where the system does not say."""
    kilobytes = read_proc(f"/proc/{pid}/status").partition(b"\nVmHWM:")[2].split()[:1]
    try:
        with open(f"/proc/{pid}/clear_refs", "wb", 0) as file:
            file.write(b"5")
    except OSError:
        return 0
    return 1024 * sum(map(int, kilobytes))


def _usage_from_proc(pid: int) -> Usage | None:
    if not (fields := _fields(read_proc(f"/proc/{pid}/stat"))):
        return None
    try:
        own_s = time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid: finer than stat's ticks
    except OSError:
        own_s = (int(fields[11]) + int(fields[12])) * _TICK_S
    return Usage(
        pid,
        parent=int(fields[1]),
        born=int(fields[19]),
        own_s=own_s,
        children_s=(int(fields[13]) + int(fields[14])) * _TICK_S,
        resident_bytes=int(fields[21]) * _PAGE_BYTES,
        ignores_children=bool(int(fields[30]) >> (signal.SIGCHLD - 1) & 1),
    )


def _usage_from_psutil(pid: int) -> Usage | None:
    try:
        process = psutil.Process(pid)
        times, resident = process.cpu_times(), process.memory_info().rss
        born = process.create_time()
        return Usage(pid, process.ppid(), born, sum(times[:2]), sum(times[2:4]), resident)
    except psutil.Error:
        return None


def _fields(stat: bytes) -> list[bytes]:
    """From the third, the state. The name before it may hold anything."""
    return stat.rpartition(b")")[2].split()


def read_proc(path: str) -> bytes:
    try:
        with open(path, "rb", 0) as file:
            return file.readall()
    except OSError:
        return b""
