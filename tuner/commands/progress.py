"""What a display is told while a race runs, and how often."""

from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

_WORK_PER_LOOK = 50  # so that looking takes at most 2% of the time, however large the race


@dataclass(frozen=True)
class Progress:
    phase: str
    method: str
    runs: int
    run_limit: int | None
    share_done: float
    elapsed_s: float
    seconds_left: float | None
    candidates: int
    survivors: int
    steps: int
    failures: int
    leaders: list[dict[str, Any]]  # as the survivors of a result


def now_and_then(interval_s: float, look: Callable[[], None]) -> Callable[[], None]:
    """A function to call often, which calls `look` at the interval, or less if that is slow."""
    due = monotonic() + min(interval_s, 1.0)

    def tick() -> None:
        nonlocal due
        if (started := monotonic()) >= due:
            look()
            due = started + max(interval_s, _WORK_PER_LOOK * (monotonic() - started))

    return tick
