"""The bench of a live race: answers blocks from stored runs, and keeps the workers busy."""

from collections import deque
from collections.abc import Callable
from math import inf, log

import numpy as np

from tuner.engine.active_runs import ActiveRuns
from tuner.engine.budget import BudgetTracker
from tuner.engine.loop import lookahead_runs
from tuner.engine.pending import Pending
from tuner.engine.phase import PhaseRuns
from tuner.journal.records import TEST, Step
from tuner.methods.protocol import Block, Method, Outcome
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import LOST, Job, MixedRunner, Runner
from tuner.stats.arrays import Ints

EAGER_FROM_SLOTS = 32


class Dispatcher:
    def __init__(
        self, method: Method, ledger: PhaseRuns, runner: Runner, meter: BudgetTracker
    ) -> None:
        self.method, self.ledger, self.runner, self.meter = method, ledger, runner, meter
        self.flights = ActiveRuns(ledger, runner, meter)
        self.companions: Callable[[int], list[int]] = lambda position: []
        self.narrows = ledger.phase != TEST  # if not, every run has the highest effort
        self.most_retries = inf
        self._retries = sum(len(step.retried) for step in ledger.steps.values())
        self.on_tick: list[Callable[[], None]] = []
        self.on_run: list[Callable[[Job, RunOutcome], None]] = []
        self.on_block: list[Callable[[int, list[int]], None]] = []
        self._pending: deque[Pending] = deque()
        self._pending_runs = 0
        self._runs_before_pending = meter.runs
        self._last_told: list[int] = []
        self._starters = len(ledger.pool)
        # An adaptive method must be asked at the same points however the runs are timed, or the
        # same costs could give another result. Measured times never repeat anyway.
        self._in_lockstep = method.adaptive and not ledger.scenario.solver.cost_is_time
        self._asked_in_vain = False
        self._may_be_eager = method.adaptive and isinstance(runner, MixedRunner)

    def has_pending(self) -> bool:
        return bool(self._pending)

    def has_room(self) -> bool:
        if not self._pending:
            return True
        oldest, newest = self._next_to_tell(), self._pending[-1]
        ahead = self._pending_runs - oldest.size
        lookahead = lookahead_runs(max(self.runner.slots, 1), self.meter.budget.runs)
        if self._in_lockstep and not self._is_eager():
            return ahead < lookahead and not self._asked_in_vain
        effort = self.ledger.scenario.effort
        if effort and not self.method.adaptive and newest.step.effort != effort.values[-1]:
            return False  # the next step's effort depends on who survives this one
        needs_no_slot = not newest.to_start or self.flights.is_held_up(newest.step)
        is_idle = self.flights.has_free_slot() and needs_no_slot and bool(oldest.waiting)
        if self._is_eager():  # the method itself limits how much of the budget is pending
            return is_idle
        # One hung run must not let the others spend the whole budget on unraced candidates.
        most = max(2 * lookahead, min(self.meter.expected_runs(), 10**5) // 10)
        return is_idle and lookahead > 0 and ahead < most

    def runs_left(self) -> int:
        if not self._pending:
            self._runs_before_pending = self.meter.runs
        if self.meter.is_closed or self.meter.seconds_left() <= 0:
            return 0
        return max(self.meter.expected_runs() - self._runs_before_pending - self._pending_runs, 0)

    def submit(self, block: Block) -> None:
        self._pending.append(self._aimed(Pending(block, self.ledger)))
        self._start_runs()

    def errand(self, position: int, candidates: list[int], then: Callable[[], None]) -> None:
        """Runs that the engine needs for itself. They go before all blocks."""
        block = Block(-1, position, np.array(candidates, dtype=np.int64))
        self._pending.appendleft(self._aimed(Pending(block, self.ledger, then)))

    def collect(self) -> tuple[Block, Outcome] | None:
        self._asked_in_vain |= self._in_lockstep and self.has_room()
        for listener in self.on_tick:
            listener()
        self._start_runs()
        oldest = self._next_to_tell()
        can_go_on = len(self.flights) > 0 or (not self.runner.slots and self.meter.free_runs() > 0)
        if oldest.waiting and can_go_on:
            self.land()
            return None
        self._pending.remove(oldest)
        self._pending_runs -= oldest.size
        self._runs_before_pending += oldest.runs_started
        self._asked_in_vain = False
        if oldest.then:
            oldest.then()
            self._follow_method()
            return None
        outcome = oldest.outcome()
        self._last_told = outcome.candidates.tolist()
        return oldest.block, outcome

    def review(self, block: Block) -> None:
        for listener in self.on_block:
            listener(block.step, self._last_told)
        self._follow_method()

    def finish(self) -> None:
        """Runs that were started ahead are paid for, so let them end and be stored."""
        while self.flights:
            self.land()
            for listener in self.on_tick:
                listener()

    def _is_eager(self) -> bool:
        """A large cluster cannot wait for its slowest run, so it gives up exact repeatability."""
        return self._may_be_eager and self.runner.slots >= EAGER_FROM_SLOTS

    def _next_to_tell(self) -> Pending:
        """The oldest block; when eager, any finished one that is the oldest on its step."""
        passed: set[int] = set()
        for pending in self._pending if self._is_eager() else ():
            if not pending.waiting and pending.step.number not in passed:
                return pending
            passed.add(pending.step.number)
        return self._pending[0]

    def _aimed(self, pending: Pending) -> Pending:
        companions = [] if pending.then else self.companions(pending.block.step)
        pending.size = len({*companions, *pending.block.candidates.tolist()})
        self._pending_runs += pending.size
        candidates = pending.block.candidates
        pending.aim(self._step(pending, len(candidates)), candidates, companions)
        return pending

    def _follow_method(self) -> None:
        """Take the candidates that have left the race out of the blocks asked ahead."""
        for pending in self._pending:
            wanted = pending.wanted if pending.then else self.method.wanted(pending.block)
            if len(wanted) == len(pending.wanted):
                continue
            self._pending_runs -= len(pending.wanted) - len(wanted)
            pending.size -= len(pending.wanted) - len(wanted)
            step = self._step(pending, len(wanted)) if len(wanted) else pending.step
            self._aim_again(pending, step, wanted)

    def _follow_move(self, step: Step, displaced: tuple[str, ...]) -> None:
        """A step has moved to another kind of host, where its runs must be made again."""
        ids = set(displaced) if self.method.adaptive else ()  # it remembers times: replace them
        for pending in self._pending:
            if pending.step is step:
                pending.told_again |= {c for c, id in enumerate(self.ledger.pool.ids) if id in ids}
                self._aim_again(pending, step, pending.wanted)

    def _aim_again(self, pending: Pending, step: Step, wanted: Ints) -> None:
        pending.aim(step, wanted, self.companions(pending.block.step) if len(wanted) else [])
        for candidate in [c for c in pending.waiting if self.flights.has(step, c)]:
            pending.mark_started(candidate)

    def _step(self, pending: Pending, survivors: int) -> Step:
        """All runs on a step get the same effort, or their costs would not be comparable."""
        position, effort = pending.block.step, self.ledger.scenario.effort
        is_classic = not (self.method.adaptive or pending.then)
        if position in self.ledger.steps and not (effort and is_classic):
            return self.ledger.steps[position]
        if not effort:
            return self.ledger.open(position, None)
        # The guided race narrows its blocks over the budget, while its survivors may stay many.
        progress = narrowing(survivors, self._starters) if is_classic else self._used_up(position)
        return self.ledger.open(position, effort.at(progress if self.narrows else 1.0))

    def _used_up(self, position: int) -> float:
        """The share of the budget, or of a single pass, that is asked for: timing has no part."""
        of_budget = 1 - self.runs_left() / max(self.meter.expected_runs(), 1)
        return max(of_budget, (position + 1) / (self.ledger.stream.length or inf))

    def _start_runs(self) -> None:
        promised = 0  # to earlier blocks, which wait for their kind of host
        for pending in self._pending:
            if pending.to_retry:
                self._start_retries(pending)
            if not pending.to_start:
                continue
            # Part of a block is of no use to a classic race, so it starts whole or not at all.
            needs_all = not (self.method.adaptive or pending.then or pending.is_admitted)
            if needs_all and len(pending.to_start) > self.meter.free_runs() - promised:
                return
            while pending.to_start:
                if not (self.flights.has_free_slot() and self.meter.free_runs()):
                    return
                if not self.flights.suits(pending.step, pending.size):
                    promised += len(pending.to_start)
                    break
                pending.is_admitted = True
                self._start(pending, pending.to_start.popitem()[0])

    def _start_retries(self, pending: Pending) -> None:
        promised = sum(len(p.to_start) for p in self._pending if p.is_admitted or p is pending)
        for candidate in sorted(pending.to_retry):
            if self.meter.free_runs() <= promised or self._retries >= self.most_retries:
                pending.give_up(candidate)
            elif self.flights.has_free_slot() and self.flights.suits(pending.step, pending.size):
                self._retries += 1
                self._start(pending, candidate)

    def _start(self, pending: Pending, candidate: int) -> None:
        pending.mark_started(candidate)
        if not self.flights.has(pending.step, candidate):
            pending.runs_started += 1
            cap_s = pending.caps_s.get(candidate)
            self.flights.start(pending.block.step, pending.step, candidate, cap_s, pending.size)

    def land(self) -> None:
        """Wait a moment for runs to end, store them, and start the next."""
        for flight, result in self.flights.land():
            if flight.displaced:
                self._follow_move(flight.step, flight.displaced)
            for pending in self._pending:
                if pending.step is flight.step and flight.candidate in pending.waiting:
                    pending.settle(flight.candidate)
                    pending.runs_started -= result.status == LOST
            for listener in self.on_run if result.status != LOST else ():
                listener(flight.job, result)
        self._start_runs()


def narrowing(survivors: int, starters: int) -> float:
    """The share of the halvings, from all starters down to a final of two, that is done."""
    return log(starters / survivors) / log(starters / 2) if starters > 2 else 1.0
