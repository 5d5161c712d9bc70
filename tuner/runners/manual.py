"""A runner whose jobs are made by the caller, for ask and tell."""

from collections import deque

from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job


class ManualRunner:
    """The caller moves tickets from `unclaimed` to `claimed`, and adds to `answers`."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.unclaimed: deque[tuple[int, Job]] = deque()
        self.claimed: set[int] = set()
        self.answers: list[tuple[int, RunOutcome]] = []
        self.has_waited_in_vain = False

    def submit(self, ticket: int, job: Job) -> None:
        self.unclaimed.append((ticket, job))

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        """Never blocks, since only the caller can bring an answer."""
        answers, self.answers = self.answers, []
        self.has_waited_in_vain = not answers
        return answers

    def abandon(self) -> None:
        self.unclaimed.clear()
        self.claimed.clear()
        self.answers = []

    close = abandon
