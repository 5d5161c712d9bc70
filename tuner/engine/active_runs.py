"""The runs that are going on: start them, charge them, and record them when they end."""

from itertools import count
from typing import NamedTuple

from tuner.engine.budget import BudgetTracker
from tuner.engine.phase import PhaseRuns
from tuner.engine.placement import Placement
from tuner.journal.records import Step
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import LOST, Job, Runner

TICK_S = 0.1  # the longest wait before the display and signals get a look

_tickets = count()


class ActiveRun(NamedTuple):
    position: int
    step: Step
    candidate: int
    job: Job  # with the method's cap, which the budget may have lowered for the runner
    is_cut_by_budget: bool  # if it ends at a cap
    started_s: float
    displaced: tuple[str, ...] = ()  # ids whose runs on the step were of another kind of host


class ActiveRuns:
    """When cost is time, it also keeps each step on one kind of host."""

    def __init__(self, runs: PhaseRuns, runner: Runner, budget: BudgetTracker) -> None:
        self._runs, self._runner, self._budget = runs, runner, budget
        self._by_ticket: dict[int, ActiveRun] = {}
        self._keys: set[tuple[int, int]] = set()
        solver = runs.scenario.solver
        self._placement = Placement(runner) if solver.cost_is_time and not solver.table else None

    def __len__(self) -> int:
        return len(self._by_ticket)

    def has(self, step: Step, candidate: int) -> bool:
        return (step.number, candidate) in self._keys

    def has_free_slot(self) -> bool:
        return len(self._by_ticket) < self._runner.slots

    def has_slot_for(self, step: Step, runs: int) -> bool:
        """Whether a free slot is of a kind that may take the next of the step's `runs`."""
        return not self._placement or self._placement.find(step, runs) is not None

    def is_held_up(self, step: Step) -> bool:
        return self._placement is not None and self._placement.is_held_up(step)

    def start(
        self, position: int, step: Step, candidate: int, cap_s: float | None, runs: int
    ) -> None:
        """`runs` is how many the step is to get, for choosing its kind of host."""
        job = self._runs.job(step, candidate, cap_s)
        if self._placement and (kind := self._placement.find(step, runs)):
            self._placement.take(step, kind)
            job = job._replace(kind=kind)
        left_s = self._budget.solver_time_left_s
        is_cut_by_budget = left_s < (cap_s or float("inf"))
        ticket = next(_tickets)
        self._runner.submit(
            ticket, job._replace(cap_s=max(left_s, 1e-6)) if is_cut_by_budget else job
        )
        started_s = self._budget.start()
        self._by_ticket[ticket] = ActiveRun(
            position, step, candidate, job, is_cut_by_budget, started_s
        )
        self._keys.add((step.number, candidate))

    def collect_finished(self) -> list[tuple[ActiveRun, RunOutcome]]:
        """Wait a moment for runs to end. When a time budget is over, end them all."""
        timeout_s = max(min(TICK_S, self._budget.seconds_left()), 0)
        ended = [self._record(ticket, outcome) for ticket, outcome in self._runner.wait(timeout_s)]
        if self._by_ticket and self._budget.seconds_left() <= 0:
            now_s = self._budget.elapsed_s
            self._runner.abandon()
            for ticket, run in list(self._by_ticket.items()):
                used_s = now_s - run.started_s
                self._by_ticket[ticket] = run._replace(is_cut_by_budget=True)
                ended.append(self._record(ticket, RunOutcome("capped", None, used_s, used_s)))
        return ended

    def interrupt(self) -> None:
        """Kill them all, unpaid, and let no more start."""
        self._budget.is_closed = True
        if self._by_ticket:
            self._runner.abandon()
        for ticket in list(self._by_ticket):
            self._budget.refund(self._remove(ticket).started_s)

    def _remove(self, ticket: int) -> ActiveRun:
        run = self._by_ticket.pop(ticket)
        self._keys.discard((run.step.number, run.candidate))
        if self._placement and run.job.kind:
            self._placement.release(run.job.kind)
        return run

    def _record(self, ticket: int, outcome: RunOutcome) -> tuple[ActiveRun, RunOutcome]:
        run = self._remove(ticket)
        if outcome.status == LOST:
            self._budget.refund(run.started_s)
            return run, outcome
        if run.job.kind and run.step.kind not in (None, run.job.kind):
            run = run._replace(displaced=tuple(run.step.runs))
        self._budget.finish(run.started_s, outcome.cpu_s, outcome.wall_s)
        job = run.job
        if outcome.status == "capped" and run.is_cut_by_budget:
            job, outcome = job._replace(cap_s=None), outcome._replace(reason="the budget ran out")
            self._budget.is_closed = True
        self._runs.record(run.position, run.step, job, outcome, self._budget.last_end_s)
        return run, outcome
