"""Whether a forked copy of this process can do all that the process itself can."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

lazy import psutil

from tuner.runners.process_tree import fork
from tuner.runners.processes import HAS_PROC, descendants, is_computing, read_proc, threads

Safety = Literal["safe", "unknown", "unsafe"]

# It comes with Arrow, and so with pandas. It only tidies memory, and a fork does well without it.
_HARMLESS_THREAD = b"jemalloc_bg_thd"
_THREAD_EXIT_S = 0.05  # a thread that has ended is still listed for a moment
_MOST_LOADING_S = 5.0
_POOL_HELPERS = (b".resource_tracker import main", b"multiprocessing.forkserver import main")


def channels() -> set[tuple[int, int]]:
    """Our open pipes and sockets."""
    return {
        (status.st_dev, status.st_ino)
        for _, status in _open_files()
        if stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode)
    }


def pipes() -> list[int]:
    return [descriptor for descriptor, status in _open_files() if stat.S_ISFIFO(status.st_mode)]


def judge(has_channels: bool) -> Safety:
    """A fork has no threads and no children, and one that is killed may leave a channel in use.

    Only a run can tell whether the solver needs Python's threads, its channels or its pools.
    """
    processes = set(descendants(os.getppid())) - {os.getpid()}  # daemons are our parent's by now
    if not all(map(_belongs_to_pool, processes)) or _numba_is_bound() or _has_native_threads():
        return "unsafe"
    # tqdm's thread only redraws progress bars.
    has_threads = any(type(thread).__name__ != "TMonitor" for thread in _python_threads())
    return "unknown" if processes or has_channels or has_threads else "safe"


def let_threads_finish() -> None:
    """One may still be loading data, of which a fork would get only a part."""
    deadline = time.monotonic() + _MOST_LOADING_S
    while (others := _python_threads()) and time.monotonic() < deadline:
        before_s = time.process_time()
        time.sleep(0.02)
        is_busy = any(is_computing(os.getpid(), thread.native_id) for thread in others)
        if not is_busy and time.process_time() - before_s < 0.002:
            return


def _open_files() -> Iterator[tuple[int, os.stat_result]]:
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            yield descriptor, os.fstat(descriptor)


def _belongs_to_pool(pid: int) -> bool:
    """A fork cannot reach a pool's workers. Other processes could work for it, uncounted."""
    executors = getattr(sys.modules.get("concurrent.futures.process"), "_threads_wakeups", ())
    children: list[Any] = getattr(sys.modules.get("multiprocessing"), "active_children", list)()
    return (
        any(pid in getattr(manager, "processes", ()) for manager in executors)
        or any(c.pid == pid and ("PoolWorker" in c.name or "Loky" in c.name) for c in children)
        or any(helper in read_proc(f"/proc/{pid}/cmdline") for helper in _POOL_HELPERS)
    )


def _numba_is_bound() -> bool:
    """Once it has chosen GNU OpenMP, it aborts in any fork, though it may have no thread yet."""
    with suppress(KeyError, AttributeError, ValueError):
        return sys.modules["numba"].threading_layer() == "omp"
    return False


def _python_threads() -> list[Any]:
    """But for the main one."""
    if not (threading := sys.modules.get("threading")):
        return []
    return [thread for thread in threading.enumerate() if thread is not threading.main_thread()]


def _has_native_threads() -> bool:
    if _native_threads():
        # Libraries that are made for forking, such as OpenBLAS, end their threads before one.
        if not (pid := fork()):
            os._exit(0)
        with suppress(ChildProcessError):
            os.waitpid(pid, 0)
    deadline = time.monotonic() + _THREAD_EXIT_S
    while _native_threads() and time.monotonic() < deadline:
        time.sleep(0.001)
    return _native_threads() > 0


def _native_threads() -> int:
    known = {os.getpid(), *(thread.native_id for thread in _python_threads())}
    if not HAS_PROC:
        return psutil.Process().num_threads() - len(known)
    names = (read_proc(f"/proc/self/task/{t}/comm") for t in set(threads(os.getpid())) - known)
    return sum(name.strip() not in (b"", _HARMLESS_THREAD) for name in names)
