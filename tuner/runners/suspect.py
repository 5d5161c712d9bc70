"""What the engine and a cluster both need to tell a candidate's failure from the world's."""

import re
from typing import TYPE_CHECKING

from tuner.runners.messages import RunOutcome

if TYPE_CHECKING:
    from tuner.journal.records import RunRecord

IDLE_SHARE = 0.1  # a run that used less of its time on a processor was waiting for something
_LEAST_IDLE_S = 5.0


def is_suspect(run: RunOutcome | RunRecord) -> bool:
    """A run that computed until its limit mostly shows a slow candidate, in a world in order."""
    is_idle = run.cpu_s < IDLE_SHARE * run.wall_s
    return run.status == "failed" or (run.cost is None and is_idle)


def most_idle_s(good_wall_s: float) -> float:
    """How long the repeat of a good run may use no processor before it has hung."""
    return max(10 * good_wall_s, _LEAST_IDLE_S)


def last_line(output: str | None) -> str:
    return (output or "").strip().rpartition("\n")[2][:200]


def wording(outcome: RunOutcome) -> str:
    """What failures of one cause have in common."""
    return f"{outcome.reason} {re.sub(r'[0-9]+', '', last_line(outcome.output))}"
