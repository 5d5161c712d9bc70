"""One method at work on one set of instances: the main race, a subdomain's, or a validation."""

from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tuner.commands.progress import Progress, now_and_then
from tuner.commands.session import Session
from tuner.commands.survivors import describe_survivors
from tuner.engine.answers import AnswerCheck
from tuner.engine.budget import BudgetTracker
from tuner.engine.constraints import ConstraintCheck
from tuner.engine.dispatcher import Dispatcher
from tuner.engine.loop import race
from tuner.engine.phase import PhaseRuns
from tuner.engine.reliability import mostly_fails
from tuner.engine.watchdog import Watchdog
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
        ledger: PhaseRuns,
        name: str,
        setup: Setup,
        budget: Budget,
        method: Method | None = None,
    ) -> None:
        self.session, self.ledger, self.name, self.setup = session, ledger, name, setup
        stored = session.journal.records.runs_of(ledger.phase)
        self.meter = BudgetTracker(budget, stored, ledger.scenario.limits.on_wall_clock)
        self._at_start = self.meter.elapsed_s, self._share_done()
        workers = session.runner.slots or setup.workers
        self.method = method or create(name, replace(setup, workers=workers))
        self.barred: dict[int, str] = {}
        self.dispatcher = Dispatcher(self.method, ledger, session.runner, self.meter)
        self.dispatcher.narrows &= name != "brute"
        if name == "brute" and setup.runs and setup.steps and not ledger.scoring.timeout_cost:
            # Its instances are promised. Only a crash that costs a whole timeout is worth one.
            self.dispatcher.most_retries = setup.runs - setup.steps * len(ledger.pool)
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
        """The final standing; None if the leaders had to be barred, and the race goes on."""
        standing = self.standing(final=True)
        if self.ledger.phase == TEST or not len(standing.survivors):
            return standing
        history, leader = self.ledger.history(standing.steps), int(standing.survivors[0])
        if mostly_fails(history, leader):
            self._bar({leader: "fails on most instances that another candidate solves"})
            return None
        broken = self.constraints.broken_on_average(list(range(len(self.ledger.pool))))
        is_broken = np.isin(standing.survivors, list(broken))
        if not is_broken.any():
            return standing
        stays = ~is_broken & np.isin(standing.survivors, history.candidates)
        if not stays.any():
            self._bar(broken)
            return None
        return replace(
            standing,
            survivors=standing.survivors[stays],
            chances=None if standing.chances is None else standing.chances[stays],
            tied=max(int(stays[: standing.tied].sum()), 1),
            exits=standing.exits | broken,
        )

    def standing(self, final: bool = False) -> Standing:
        method = self.method
        if final and self.name == "guided":
            # It was not told of companions' and witnesses' runs. Judge on all, as a resume would.
            method = create(self.name, self.setup)
            method.exclude(np.array(sorted(self.barred), dtype=np.int64))
            method.restore(self.ledger.history())
        standing = method.standing(final)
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
        scenario, reviews = self.ledger.scenario, self.dispatcher.on_block
        if scenario.solver.answer or scenario.solver.python:
            reviews.append(self.answers.review)
        if scenario.constraints:
            reviews.append(self.constraints.review)
        self.dispatcher.companions = self._companions
        if self.method.adaptive and self.ledger.steps:
            self.method.restore(self.ledger.history())
            numbers = self.ledger.pool.numbers_by_id
            for position, step in list(self.ledger.steps.items()):
                for review in reviews:
                    review(position, [numbers[id] for id in step.runs if id in numbers])

    def _companions(self, position: int) -> list[int]:
        """Who must run on a step, whether the method wants it or not."""
        scenario, baseline = self.ledger.scenario, self.setup.baseline
        if baseline is not None and any(rule.is_relative for rule in scenario.constraints):
            return [baseline]
        if not self.method.adaptive:
            return []
        if scenario.solver.answer and position < len(scenario.instances):
            return [self.answers.auditor(position)]
        paired = PAIRED_STEPS_PER_SUBDOMAIN * len(scenario.weights)
        needs_prior = scenario.test_instances and position < paired
        return [baseline] if baseline is not None and needs_prior else []

    def _bar(self, reasons: dict[int, str]) -> None:
        if new := {c: reason for c, reason in reasons.items() if c not in self.barred}:
            self.barred |= new
            self.method.exclude(np.array(sorted(new), dtype=np.int64))
