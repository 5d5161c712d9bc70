"""Tell a candidate's failure from the world's: a licence server, a mount, a full disk."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tuner.engine.known_good import KnownGood
from tuner.engine.phase import PhaseRuns
from tuner.engine.suspicion import Proof, Suspicion
from tuner.errors import TuneError
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.runners.suspect import is_suspect, last_line

MOST_HELD_PER_SLOT = 4
CHECKS_BEFORE_A_NOTE = 3  # a solver may also crash by chance
PAUSES_S = 0.2, 60.0  # between two checks: a quarter of the outage so far, within these bounds
PATIENCE_S = 30.0, 12 * 3600.0  # as long as the race has run, within these bounds


class _Held[T](NamedTuple):
    run: T
    job: Job
    outcome: RunOutcome
    proof: Proof
    next_ticket: int  # runs from this one on have started after it ended


class Released[T](NamedTuple):
    """A run whose outcome is a fact, or if that is None, one to be made again for free."""

    run: T
    outcome: RunOutcome | None


class OutageWatch[T]:
    """Holds a doubtful failure back until a run that started after it has worked.

    Mostly the race's next run shows that. When there is none, or failures pile up, a *check*
    repeats a run that is known to be good. If that fails too, there is an outage.
    """

    def __init__(self, runs: PhaseRuns, clock: Callable[[], float], notes: list[str]) -> None:
        self._good, self._records = KnownGood(runs), runs.journal.records
        self._suspicion, self._clock, self._notes = Suspicion(self._good), clock, notes
        self.held: list[_Held[T]] = []
        self._confirmed = 0
        self._failed_checks, self._since, self._next_check = 0, 0.0, 0.0
        self._trusted_from = 0  # a ticket; earlier runs may have met an outage

    @property
    def is_outage(self) -> bool:
        return self._failed_checks > 0

    def take_if_doubtful(
        self, run: T, job: Job, outcome: RunOutcome, next_ticket: int, is_retry: bool
    ) -> bool:
        """Call for every run that ends by itself."""
        proof, is_away = (
            self._suspicion.proof_needed(job, outcome, is_retry),
            _is_away(job, outcome),
        )
        if proof is Proof.NOTHING and (is_away or (self.is_outage and outcome.cost is None)):
            proof = Proof.ANY_RUN
        if proof is not Proof.NOTHING:
            self.take(run, job, outcome, next_ticket, proof)
        if is_away and not self.is_outage:
            self._fail_for_missing(job)
        return proof is not Proof.NOTHING

    def take(
        self, run: T, job: Job, outcome: RunOutcome, next_ticket: int, proof: Proof = Proof.ANY_RUN
    ) -> None:
        self.held.append(_Held(run, job, outcome, proof, next_ticket))

    def is_spoiled(self, ticket: int, outcome: RunOutcome) -> bool:
        """Whether it started during an outage that is over now, and gave no cost."""
        return ticket < self._trusted_from and outcome.cost is None

    def is_urgent(self, slots: int) -> bool:
        """Whether only a check will do. The more failures have proved real, the later that is."""
        most = min(2 + self._confirmed, MOST_HELD_PER_SLOT * slots)
        return len(self.held) >= most or self.is_outage

    def next_check(self, slots: int, running: Iterable[int]) -> Job | None:
        """The run to repeat now, if any. `running` are the tickets of the race's own runs."""
        first = self.held[0]
        is_due = self.is_urgent(slots) or max(running, default=-1) < first.next_ticket
        if not is_due or self._clock() < self._next_check:
            return None
        if away := next((each for each in self.held if _is_away(each.job, each.outcome)), None):
            self._fail_for_missing(away.job)
            return None
        jobs = self._good.on_instance(first.job.instance.name) or [first.job]
        if first.proof is Proof.ITS_CANDIDATE:
            jobs = self._good.of_candidate(first.job.candidate_id)
        elif first.proof is Proof.A_QUICK_RUN:
            jobs = self._good.far_from_the_limit() or jobs
        return jobs[self._failed_checks % len(jobs)]

    def after_check(self, ticket: int, job: Job, outcome: RunOutcome) -> list[Released[T]]:
        """Raises TuneError when an outage has lasted too long."""
        must_finish = bool(self.held) and self.held[0].proof is Proof.A_QUICK_RUN
        has_failed = is_suspect(outcome) or (must_finish and outcome.cost is None)
        if has_failed and self.held and self._good.of_candidate(job.candidate_id):
            what = f"{job.candidate_id} worked on {job.instance.name} before"
            self._fail(f"{what}, and now fails: {outcome.reason}", outcome.output or "")
            return []
        if not self.is_outage:
            return self._confirm(ticket, job)
        if self._failed_checks >= CHECKS_BEFORE_A_NOTE:
            self._notes.append("The solver works again. Its failed runs are made again, for free.")
        self._trusted_from = ticket
        return self.drop()

    def after_run(
        self, ticket: int, job: Job, outcome: RunOutcome, slots: int
    ) -> list[Released[T]]:
        is_proof = self.held and not (is_suspect(outcome) or self.is_urgent(slots))
        return self._confirm(ticket, job) if is_proof else []

    def drop(self) -> list[Released[T]]:
        dropped, self.held, self._failed_checks, self._next_check = self.held, [], 0, 0.0
        return [Released(each.run, None) for each in dropped]

    def _confirm(self, ticket: int, worked: Job) -> list[Released[T]]:
        held, self.held, confirmed = self.held, [], []
        for each in held:
            is_proved = each.job.candidate_id == worked.candidate_id
            is_proved |= each.proof is not Proof.ITS_CANDIDATE
            if each.next_ticket <= ticket and (
                is_proved or self._suspicion.is_settled(each.job, each.outcome)
            ):
                self._suspicion.note_real(each.job, each.outcome, each.proof)
                confirmed.append(Released(each.run, each.outcome))
            else:
                self.held.append(each)
        self._confirmed += len(confirmed)
        return confirmed

    def _fail_for_missing(self, job: Job) -> None:
        self._fail(f"the instance {job.instance.path} cannot be read", "")

    def _fail(self, cause: str, output: str) -> None:
        now = self._clock()
        self._since = self._since if self.is_outage else now
        self._failed_checks += 1
        lasted_s = now - self._since
        self._next_check = now + (_within(lasted_s / 4, PAUSES_S) if self._failed_checks > 1 else 0)
        if self._failed_checks == CHECKS_BEFORE_A_NOTE:
            said = f' It printed "{last_line(output)}".' if output else ""
            self._notes.append(f"Waiting for an outage to end: {cause}.{said} No budget is spent.")
        if lasted_s > PATIENCE_S[0] and self._failed_checks > CHECKS_BEFORE_A_NOTE:
            raced_s = max((run.at_s for run in self._records.runs), default=0.0)
            if lasted_s > _within(raced_s, PATIENCE_S):
                remedy = "Mend the cause and run the same command. No failed run was counted."
                raise TuneError(f"an outage has stopped the race: {cause}\n{output}  {remedy}")


def _is_away(job: Job, outcome: RunOutcome) -> bool:
    path = job.instance.path
    return outcome.cost is None and path is not None and not os.access(path, os.R_OK)


def _within(seconds: float, bounds: tuple[float, float]) -> float:
    return min(max(seconds, bounds[0]), bounds[1])
