"""Watch one running solver: drain its output, enforce its limits, and leave nothing behind."""

import os
import resource
import select
import signal
from math import inf
from time import monotonic
from typing import NamedTuple

from tuner.runners.messages import RunSettings
from tuner.runners.process_tree import RSS_UNIT_BYTES, ProcessTree

MAX_OUTPUT_BYTES = 128 * 2**20
KILL_DELAY_S = 0.25  # between SIGTERM and SIGKILL
LAST_COST_DELAY_S = 2.0  # the same, for a solver that prints its cost on SIGTERM
_CORES = os.cpu_count() or 1


class FinishedRun(NamedTuple):
    """How a solver's processes ended, before its output is read."""

    exit_code: int  # negative for a signal
    exceeded: str | None  # time, hang, memory or output
    cpu_s: float
    wall_s: float
    outputs: list[bytearray]  # one for each pipe


class RunMonitor:
    """Its clock starts when it is made.

    `tuner_pipe` turns readable only when the tuner is gone; `wakeup` on every signal.
    """

    def __init__(
        self, settings: RunSettings, limit_s: float | None, tuner_pipe: int, wakeup: int
    ) -> None:
        self._settings, self._limit_s = settings, limit_s or inf
        self._tuner_pipe, self._wakeup = tuner_pipe, wakeup
        self._started = self._last_progress = monotonic()

    def until_done(self, pid: int, pipes: list[int]) -> FinishedRun:
        """Raises SystemExit if the tuner goes away, after killing the solver."""
        self._tree = tree = ProcessTree(pid)
        self._outputs = {pipe: bytearray() for pipe in pipes}
        self._open = list(pipes)
        try:
            exceeded = self._until_exit_or_limit()
            wall_s = monotonic() - self._started
            if exceeded:
                self._terminate()
        finally:
            tree.kill()
        while self._open and not self._printed_too_much() and self._read(self._open, 0):
            pass
        exit_code = -signal.SIGKILL if tree.exit_code is None else tree.exit_code
        exceeded = exceeded or self._exceeded_unseen(wall_s)
        return FinishedRun(exit_code, exceeded, tree.cpu_s, wall_s, list(self._outputs.values()))

    def _until_exit_or_limit(self) -> str | None:
        next_check = self._started + self._pause_s(0.0)
        while self._tree.exit_code is None:
            self._handle_events(next_check - monotonic())
            if self._printed_too_much():
                return "output"
            if self._tree.exit_code is None and (now := monotonic()) >= next_check:
                if exceeded := self._check(now):
                    return exceeded
                next_check = now + self._pause_s(now - self._started)
        return None

    def _pause_s(self, wall_s: float) -> float:
        """As long as the limit cannot be reached, even with every core busy."""
        if self._settings.on_wall_clock:
            safe_s = self._limit_s - wall_s
        else:
            safe_s = (self._limit_s - self._tree.cpu_s) / _CORES
        return min(max(safe_s, 0.005), 0.05 if self._settings.memory_bytes else 0.25)

    def _check(self, now: float) -> str | None:
        cpu_before_s, wall_s = self._tree.cpu_s, now - self._started
        if self._tree.sample(self._settings.memory_bytes):
            return "memory"
        if self._is_over_time(wall_s):
            return "time"
        if self._tree.cpu_s > cpu_before_s:
            self._last_progress = now
        # A solver that is only slowed by a busy machine still gains CPU time, and is given longer.
        is_stalled = now - self._last_progress > max(1.0, self._limit_s)
        backstop_s = 2 * self._limit_s + 1 if is_stalled else 20 * self._limit_s + 30
        return "hang" if wall_s > backstop_s else None

    def _exceeded_unseen(self, wall_s: float) -> str | None:
        """A limit that was passed between two checks."""
        if (limit := self._settings.memory_bytes) and self._tree.peak_bytes > limit:
            inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT_BYTES
            if self._tree.peak_bytes > inherited:
                return "memory"
        if self._printed_too_much():
            return "output"
        return "time" if self._is_over_time(wall_s) else None

    def _is_over_time(self, wall_s: float) -> bool:
        return (wall_s if self._settings.on_wall_clock else self._tree.cpu_s) > self._limit_s

    def _printed_too_much(self) -> bool:
        return sum(map(len, self._outputs.values())) > MAX_OUTPUT_BYTES

    def _terminate(self) -> None:
        self._tree.send(signal.SIGTERM)
        delay_s = LAST_COST_DELAY_S if self._settings.keeps_last_cost else KILL_DELAY_S
        deadline = monotonic() + delay_s
        while self._tree.reap() and not self._printed_too_much() and monotonic() < deadline:
            self._handle_events(deadline - monotonic())

    def _handle_events(self, timeout_s: float) -> None:
        ready = self._read([*self._open, self._wakeup, self._tuner_pipe], max(timeout_s, 0))
        if self._tuner_pipe in ready:
            raise SystemExit
        if self._wakeup in ready:
            os.read(self._wakeup, 4096)
            self._tree.reap()

    def _read(self, descriptors: list[int], timeout_s: float) -> list[int]:
        ready = select.select(descriptors, [], [], timeout_s)[0]
        for pipe in ready:
            if pipe in self._outputs:
                if chunk := os.read(pipe, 2**16):
                    self._outputs[pipe] += chunk
                else:
                    self._open.remove(pipe)
        return ready
