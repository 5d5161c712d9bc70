"""Find the best settings of any solver in few runs. docs/python.md describes the API."""

from typing import TYPE_CHECKING, Any

from tuner.errors import InputError, TuneError

if TYPE_CHECKING:
    from tuner.api import Advice, Candidate, Interrupted, Race, Result, Run, run, tune

__version__ = "0.1.0"
__all__ = [
    "Advice",
    "Candidate",
    "InputError",
    "Interrupted",
    "Race",
    "Result",
    "Run",
    "TuneError",
    "run",
    "tune",
]


def __getattr__(name: str) -> Any:
    # The command line and the supervisors import this package too, and must start without numpy.
    if name not in __all__:
        raise AttributeError(f"module 'tuner' has no attribute '{name}'")
    from tuner import api

    return getattr(api, name)
