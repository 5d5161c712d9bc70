"""What the engine needs from anything that runs solvers."""

from typing import NamedTuple, Protocol

from tuner.runners.messages import Result
from tuner.scenario.instances import Instance
from tuner.scenario.values import Candidate, Value


class Job(NamedTuple):
    candidate_id: str
    candidate: Candidate
    instance: Instance
    seed: int
    effort: Value | None = None
    cap_s: float | None = None
    wants_output: bool = False


class Runner(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs can run at once just now."""

    def submit(self, ticket: int, job: Job) -> None:
        """Start a job. The caller never has more than `slots` of them unanswered."""

    def wait(self, timeout_s: float) -> list[tuple[int, Result]]:
        """The jobs that have ended, by ticket; waits for one, but no longer than the timeout."""

    def abandon(self) -> None:
        """Kill all running jobs. They get no answer, and the runner stays usable."""

    def close(self) -> None:
        """Kill all running jobs, and give back all resources."""
