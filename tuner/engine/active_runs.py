"""The runs in flight: start them, charge them, and record them when they end."""

from itertools import count
from typing import NamedTuple

from tuner.engine.budget import BudgetTracker
from tuner.engine.phase import PhaseRuns
from tuner.engine.placement import Placement
from tuner.journal.records import Step
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import LOST, Job, Runner
from tuner.space.values import typed

TICK_S = 0.1  # the longest wait before the display and signals get a look

_tickets = count()


class Flight(NamedTuple):
    step: Step
    candidate: int
    job: Job  # with the method's cap, which the budget may have lowered for the runner
    budget_caps: bool
    started_s: float
    displaced: tuple[str, ...] = ()  # ids whose runs on the step were of another kind of host


class ActiveRuns:
    def __init__(self, ledger: PhaseRuns, runner: Runner, meter: BudgetTracker) -> None:
        self._ledger, self._runner, self._meter = ledger, runner, meter
        self._by_ticket: dict[int, Flight] = {}
        self._keys: set[tuple[int, int]] = set()
        solver = ledger.scenario.solver
        self._placement = Placement(runner) if solver.cost_is_time and not solver.table else None

    def __len__(self) -> int:
        return len(self._by_ticket)

    def has(self, step: Step, candidate: int) -> bool:
        return (step.number, candidate) in self._keys

    def has_free_slot(self) -> bool:
        return len(self._by_ticket) < self._runner.slots

    def suits(self, step: Step, runs: int) -> bool:
        """Whether a free slot is of a kind that may take the next of the step's `runs`."""
        return not self._placement or self._placement.find(step, runs) is not None

    def is_held_up(self, step: Step) -> bool:
        return self._placement is not None and self._placement.is_held_up(step)

    def start(
        self, position: int, step: Step, candidate: int, cap_s: float | None, runs: int = 1
    ) -> None:
        pool = self._ledger.pool
        instance, seed = self._ledger.stream[position]
        effort = typed(step.effort) if step.effort else None
        job = Job(pool.ids[candidate], pool.candidates[candidate], instance, seed, effort, cap_s)
        if self._placement and (kind := self._placement.find(step, runs)):
            self._placement.take(step, kind)
            job = job._replace(kind=kind)
        left_s = self._meter.solver_time_left_s
        budget_caps = left_s < (cap_s or float("inf"))
        ticket = next(_tickets)
        self._runner.submit(ticket, job._replace(cap_s=max(left_s, 1e-6)) if budget_caps else job)
        self._by_ticket[ticket] = Flight(step, candidate, job, budget_caps, self._meter.start())
        self._keys.add((step.number, candidate))

    def land(self) -> list[tuple[Flight, RunOutcome]]:
        """Wait a moment for runs to end. When a time budget is over, end them all."""
        timeout_s = max(min(TICK_S, self._meter.seconds_left()), 0)
        landed = [self._record(ticket, result) for ticket, result in self._runner.wait(timeout_s)]
        if self._by_ticket and self._meter.seconds_left() <= 0:
            now_s = self._meter.elapsed_s
            self._runner.abandon()
            for ticket, flight in list(self._by_ticket.items()):
                used_s = now_s - flight.started_s
                self._by_ticket[ticket] = flight._replace(budget_caps=True)
                landed.append(self._record(ticket, RunOutcome("capped", None, used_s, used_s)))
        return landed

    def interrupt(self) -> None:
        self._meter.is_closed = True
        if self._by_ticket:
            self._runner.abandon()
        for ticket in list(self._by_ticket):
            self._meter.refund(self._remove(ticket).started_s)

    def _remove(self, ticket: int) -> Flight:
        flight = self._by_ticket.pop(ticket)
        self._keys.discard((flight.step.number, flight.candidate))
        if self._placement and flight.job.kind:
            self._placement.release(flight.job.kind)
        return flight

    def _record(self, ticket: int, result: RunOutcome) -> tuple[Flight, RunOutcome]:
        flight = self._remove(ticket)
        if result.status == LOST:
            self._meter.refund(flight.started_s)
            return flight, result
        if flight.job.kind and flight.step.kind not in (None, flight.job.kind):
            flight = flight._replace(displaced=tuple(flight.step.runs))
        self._meter.finish(flight.started_s, result.cpu_s, result.wall_s)
        job = flight.job
        if result.status == "capped" and flight.budget_caps:
            job, result = job._replace(cap_s=None), result._replace(reason="the budget ran out")
            self._meter.is_closed = True
        self._ledger.record(flight.step, job, result, self._meter.elapsed_s)
        return flight, result
