"""When cost is time, keep all runs of a step on hosts of one kind.

Methods only compare runs within a step, so a slow kind is then no different from a hard instance.
A step moves only when its kind is gone, and then its runs are made again: see `Records.take`.
"""

from collections import Counter
from collections.abc import Mapping

from tuner.journal.records import Step
from tuner.runners.kind import host_kind
from tuner.runners.protocol import MixedRunner, Runner

MOST_WAVES = 4  # a kind with few slots is given no step that would hold up the whole race


class Placement:
    """Which kind of host each step is bound to, and how many slots of each kind are busy."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._mixed = runner if isinstance(runner, MixedRunner) else None
        self._homes: dict[int, str] = {}  # by step number
        self._busy: Counter[str] = Counter()

    def is_held_up(self, step: Step) -> bool:
        """Whether the step is bound to a kind whose slots are all taken."""
        home, slots = self._homes.get(step.number, step.kind), self._slots()
        return home is not None and home in slots and self._busy[home] >= slots[home]

    def find(self, step: Step, runs: int) -> str | None:
        """The kind for the next of the step's `runs`; None if it must wait."""
        home, slots = self._homes.get(step.number, step.kind), self._slots()
        if home in slots:
            return None if self.is_held_up(step) else home
        fewest = min(runs, 2 * max(slots.values(), default=0)) / MOST_WAVES
        free = {kind: n - self._busy[kind] for kind, n in slots.items() if n >= fewest}
        kind = max(free, key=free.__getitem__, default=None)
        return kind if kind is not None and free[kind] > 0 else None

    def take(self, step: Step, kind: str) -> None:
        self._homes[step.number] = kind
        self._busy[kind] += 1

    def release(self, kind: str) -> None:
        self._busy[kind] -= 1

    def _slots(self) -> Mapping[str, int]:
        return self._mixed.slots_by_kind if self._mixed else {host_kind(): self._runner.slots}
