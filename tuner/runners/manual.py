"""A runner whose jobs are made by the caller, for ask and tell."""

from collections import deque

from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job


class ManualRunner:
    """The caller takes jobs with `claim`, and ends them with `answer`."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.unclaimed: deque[tuple[int, Job]] = deque()
        self.claimed: set[int] = set()
        self._answers: list[tuple[int, RunOutcome]] = []
        self.has_waited_in_vain = False

    def submit(self, ticket: int, job: Job) -> None:
        self.unclaimed.append((ticket, job))

    def claim(self) -> tuple[int, Job]:
        ticket, job = self.unclaimed.popleft()
        self.claimed.add(ticket)
        return ticket, job

    def answer(self, ticket: int, outcome: RunOutcome) -> None:
        self.claimed.remove(ticket)
        self._answers.append((ticket, outcome))

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        """Never blocks, since only the caller can bring an answer."""
        answers, self._answers = self._answers, []
        self.has_waited_in_vain = not answers
        return answers

    def abandon(self) -> None:
        self.unclaimed.clear()
        self.claimed.clear()
        self._answers = []

    close = abandon
