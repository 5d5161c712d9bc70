"""One module per tuner: `search(target, solve, budget, seed)` yields its winner.

A tuner that can be stopped at any time also yields its choice at half the budget.
"""

from typing import Any

PEERS = ("irace", "optuna", "smac")
PARALLEL, CAPPING, NO_CAPPING = "tune-16-workers", "tune-capping", "tune-no-capping"
# Each tuner's module, and further keywords of its `search`.
DRIVERS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in (*PEERS, "tune")},
    PARALLEL: ("tune", {"workers": 16}),
    CAPPING: ("tune_timed", {"capping": True}),
    NO_CAPPING: ("tune_timed", {"capping": False}),
}
