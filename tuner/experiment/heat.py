"""One method at work on one set of instances: the main race, a subdomain's, or a validation."""

from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tuner.engine.answers import AnswerCheck
from tuner.engine.constraints import ConstraintCheck
from tuner.engine.dispatcher import Dispatcher
from tuner.engine.ledger import Ledger
from tuner.engine.loop import race
from tuner.engine.meter import Meter
from tuner.engine.watchdog import Watchdog
from tuner.experiment.progress import Progress, now_and_then
from tuner.experiment.session import Session
from tuner.experiment.survivors import describe_survivors
from tuner.journal.records import TEST
from tuner.methods import create
from tuner.methods.protocol import Method, Setup, Standing
from tuner.scenario.model import Budget

LEADERS_SHOWN = 5
PAIRED_STEPS_PER_SUBDOMAIN = 3  # with the baseline, so that validation has a prior


class Heat:
    def __init__(
        self,
        session: Session,
        ledger: Ledger,
        name: str,
        setup: Setup,
        budget: Budget,
        method: Method | None = None,
    ) -> None:
        self.session, self.ledger, self.name, self.setup = session, ledger, name, setup
        stored = session.journal.records.runs_of(ledger.phase)
        self.meter = Meter(budget, stored, ledger.scenario.limits.on_wall_clock)
        self._at_start = self.meter.elapsed_s, self._share_done()
        workers = session.runner.slots or setup.workers
        self.method = method or create(name, replace(setup, workers=workers))
        self.barred: dict[int, str] = {}
        self.dispatcher = Dispatcher(self.method, ledger, session.runner, self.meter)
        self.dispatcher.narrows &= name != "brute"
        self.dispatcher.on_tick.append(self._tick)
        if show := session.options.on_progress:
            look = now_and_then(session.options.progress_interval_s, lambda: show(self.progress()))
            self.dispatcher.on_tick.append(look)
        self.answers = AnswerCheck(self.dispatcher, setup.baseline, self._bar)
        self.constraints = ConstraintCheck(ledger, setup.baseline, self._bar)
        if ledger.phase != TEST:
            self.watchdog = Watchdog(self.dispatcher)
            self._referee()

    def run(self) -> Standing:
        # The method's linear algebra must not take cores from solvers that are being timed.
        with threadpool_limits(1):
            while True:
                race(self.method, self.dispatcher)
                if (standing := self.conclude()) is not None:
                    self.dispatcher.finish()
                    return standing

    def conclude(self) -> Standing | None:
        """The final standing; None if all survivors break a constraint and the race goes on."""
        standing = self.standing(final=True)
        broken = self.constraints.broken_on_average(standing.survivors.tolist())
        if not broken:
            return standing
        if len(broken) == len(standing.survivors):
            self._bar(broken)
            return None
        stays = np.array([candidate not in broken for candidate in standing.survivors.tolist()])
        return replace(
            standing,
            survivors=standing.survivors[stays],
            chances=None if standing.chances is None else standing.chances[stays],
            tied=max(int(stays[: standing.tied].sum()), 1),
            exits=standing.exits | broken,
        )

    def standing(self, final: bool = False) -> Standing:
        standing = self.method.standing(final)
        return replace(standing, exits=standing.exits | self.barred)

    def progress(self) -> Progress:
        standing, meter, share = self.method.standing(), self.meter, self._share_done()
        since_s, gained = meter.elapsed_s - self._at_start[0], share - self._at_start[1]
        steps = [step for step in self.ledger.steps.values() if step.runs]
        return Progress(
            phase=self.ledger.phase,
            method=self.name,
            runs=meter.runs,
            run_limit=meter.budget.runs,
            share_done=share,
            elapsed_s=meter.elapsed_s,
            seconds_left=since_s * (1 - share) / gained if gained > 0 else None,
            candidates=len(self.ledger.pool),
            survivors=len(standing.survivors),
            steps=len(steps),
            failures=sum(run.status == "failed" for s in steps for run in s.runs.values()),
            leaders=self.describe(standing, LEADERS_SHOWN),
        )

    def describe(self, standing: Standing, count: int | None = None) -> list[dict[str, Any]]:
        return describe_survivors(self.ledger, standing, self.setup.confidence, count)

    def _share_done(self) -> float:
        if self.ledger.phase == TEST:
            done = sum(
                id in s.runs for s in self.ledger.steps.values() for id in self.ledger.pool.ids
            )
            return done / (len(self.ledger.pool) * (self.setup.steps or 1))
        return self.meter.share_spent()

    def _tick(self) -> None:
        self.session.housekeep()
        if self.session.is_interrupted:
            self.dispatcher.flights.interrupt()

    def _referee(self) -> None:
        scenario, baseline = self.ledger.scenario, self.setup.baseline
        reviews = self.dispatcher.on_block
        if scenario.solver.answer or scenario.solver.python:
            reviews.append(self.answers.review)
        if scenario.constraints:
            reviews.append(self.constraints.review)
        if baseline is not None:
            paired = 0.0
            if any(constraint.is_relative for constraint in scenario.constraints):
                paired = float("inf")
            elif self.method.adaptive and scenario.test_instances:
                paired = PAIRED_STEPS_PER_SUBDOMAIN * len(scenario.weights)
            self.dispatcher.companions = lambda position: [baseline] if position < paired else []
        if self.method.adaptive and self.ledger.steps:
            self.method.restore(self.ledger.history())
            numbers = {id: number for number, id in enumerate(self.ledger.pool.ids)}
            for position, step in list(self.ledger.steps.items()):
                for review in reviews:
                    review(position, [numbers[id] for id in step.runs if id in numbers])

    def _bar(self, reasons: dict[int, str]) -> None:
        if new := {c: reason for c, reason in reasons.items() if c not in self.barred}:
            self.barred |= new
            self.method.exclude(np.array(sorted(new), dtype=np.int64))
