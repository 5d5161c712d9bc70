"""Find the best settings of any solver in few runs. docs/python.md describes the API."""

from tuner.errors import InputError, TuneError

# The command line and the supervisors import this package too, and must start without numpy.
lazy from tuner.api import Advice, Candidate, Interrupted, Race, Result, Run, run, tune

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
