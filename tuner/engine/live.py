"""A race on a real runner, with a journal and with the checks that its scenario calls for."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from tuner.clock import race_clock
from tuner.engine.checks.all_failed import AllFailedCheck
from tuner.engine.checks.answers import AnswerCheck
from tuner.engine.checks.constraints import ConstraintCheck
from tuner.engine.checks.protocol import Bar, Check, Findings, RunRequest
from tuner.engine.dispatcher import Dispatcher
from tuner.engine.phase import PhaseRuns
from tuner.engine.race import Race
from tuner.methods.protocol import Block, Exit, Instances, Setup
from tuner.methods.specs import MethodSpec
from tuner.runners.protocol import Runner

PAIRED_STEPS_PER_SUBDOMAIN = 3  # with the baseline, so that validation has a prior


class LiveRace(Race):
    """Goes on from the runs that are stored for its phase."""

    def __init__(
        self,
        spec: MethodSpec,
        setup: Setup,
        runs: PhaseRuns,
        runner: Runner,
        clock: Callable[[], float] = race_clock,
    ) -> None:
        self.spec, self.setup, self.runs = spec, setup, runs
        self.dispatcher = Dispatcher(
            runs, runner, clock, spec.needs_whole_blocks, spec.resumes_by_replay
        )
        self._constraints = ConstraintCheck(runs, setup.baseline)
        setup = replace(setup, instances=_instances(runs), excesses=self._constraints.excesses)
        super().__init__(spec.create(setup), self.dispatcher, setup.baseline)
        self.answers = AnswerCheck(runs, setup.baseline)
        self._all_failed = AllFailedCheck(runs)
        solver = runs.scenario.solver
        self._checks: list[Check] = [self.answers] if solver.answer or solver.python else []
        self._checks.append(self._constraints)
        self._waiting: dict[int, Findings] = {}  # by the id of the block that they asked for
        self._also_reviewed: dict[int, list[int]] = {}  # by the id of the block that they run with
        if not spec.resumes_by_replay and runs.steps:
            numbers = runs.candidates.numbers_by_id
            for position, step in list(runs.steps.items()):
                self._review(position, [numbers[id] for id in step.runs if id in numbers])
            with threadpool_limits(1):  # as in the race itself, so that sums round alike
                self.method.restore(runs.table())

    def collect_finished(self) -> None:
        """Store the runs that have ended, and start the next."""
        self.dispatcher.collect_finished()
        self._start_next()

    def _submit(self, block: Block) -> None:
        required = self._required_candidates(block.step)
        # Checks must see now what they would see on resume: a replay's blocks, or else all runs.
        self._also_reviewed[block.id] = [] if self.spec.resumes_by_replay else required
        self.dispatcher.submit(block, required)

    def _work(self) -> bool:
        if not self.dispatcher.has_pending():
            # Runs that were started ahead are paid for, so let them end and be stored.
            if has_work := bool(self.dispatcher.active):
                self.collect_finished()
            return has_work
        if done := self.dispatcher.collect():
            block, runs = done
            if block.id in self._waiting:
                self._follow(self._waiting.pop(block.id))
            else:
                self.method.tell(block, runs)
                others = self._also_reviewed.pop(block.id)
                self._review(block.step, [*runs.candidates.tolist(), *others])
            self.dispatcher.keep_wanted(self.method.wanted)
        else:
            self._start_next()
        return True

    def _violations(self) -> dict[int, Exit]:
        return self._constraints.violations()

    def _start_next(self) -> None:
        self._follow(self._all_failed.review())
        self.dispatcher.start_runs()

    def _review(self, step: int, candidates: list[int]) -> None:
        for check in self._checks:
            self._follow(check.review(step, candidates))

    def _follow(self, findings: Findings) -> None:
        """Act on what a check finds. If it needs runs, it goes on when they are made."""
        for finding in findings:
            if isinstance(finding, RunRequest):
                self._waiting[self.dispatcher.request(*finding).id] = findings
                return
            if isinstance(finding, Bar):
                self.bar(finding.exits)
            else:
                self.dispatcher.active.interrupt()

    def _required_candidates(self, step: int) -> list[int]:
        """Who must run on a step, whether the method wants it or not."""
        scenario, baseline = self.runs.scenario, self.baseline
        if baseline is not None and any(rule.is_relative for rule in scenario.constraints):
            return [baseline]
        if self.spec.needs_whole_blocks:  # then everybody runs on the first steps anyway
            return []
        if scenario.solver.answer and step < len(scenario.instances):
            return [self.answers.outsider(step)]
        paired = PAIRED_STEPS_PER_SUBDOMAIN * len(scenario.weights)
        needs_prior = scenario.test_instances and step < paired
        return [baseline] if baseline is not None and needs_prior else []


def _instances(runs: PhaseRuns) -> Instances:
    """An instance's share of the mean is its share of the stream."""
    numbers = {name: number for number, name in enumerate(runs.instances)}
    subdomains = [instance.subdomain for instance in runs.instances.values()]
    sizes, weights = Counter(subdomains), runs.scenario.weights
    shares = np.array([weights.get(name, 1.0) / sizes[name] for name in subdomains])
    return Instances(lambda step: numbers[runs.stream[step][0].name], shares)
