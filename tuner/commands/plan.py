"""Who will race, on what budget. Whatever cannot work is refused here, before any run."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from tuner.clock import race_clock
from tuner.commands.first_candidates import first_candidates
from tuner.commands.held_back import held_back, spent_on_earlier_finals, without
from tuner.engine.live import LiveRace
from tuner.engine.phase import Phase, PhaseRuns
from tuner.journal.records import TUNING, Records
from tuner.journal.writer import Journal
from tuner.methods.genetic.types import Evolution, FormulaSearch
from tuner.methods.protocol import Setup
from tuner.methods.specs import BRUTE, SPECS, MethodSpec
from tuner.runners.protocol import Runner
from tuner.scenario.model import Budget, Scenario
from tuner.space.candidates import CandidateSet


@dataclass(frozen=True)
class Plan:
    """All that is settled before the first run. `baseline` is a number in `candidates`."""

    scenario: Scenario
    method: MethodSpec
    candidates: CandidateSet
    baseline: int | None
    budget: Budget  # with runs for each candidate turned into runs
    is_sample: bool = False
    evolution: Evolution | None = None
    listed: tuple[int, ...] = ()  # the scenario's extra candidates
    earlier_finals: Budget = field(default_factory=Budget)  # what they have spent

    @property
    def has_final(self) -> bool:
        """A method that compares whole blocks has run its winner beside the baseline already."""
        is_tested = self.scenario.test_instances or self.method.needs_whole_blocks
        return self.baseline is not None and not is_tested

    @property
    def held_back(self) -> Budget:
        listed = None if self.candidates.is_open else len(self.candidates)
        return held_back(self.scenario, self.budget, listed) if self.has_final else Budget()

    @cached_property
    def shares(self) -> tuple[Budget, Budget]:
        """The budget of the main race, and of each race for one subdomain."""
        budget = without(self.budget, self.held_back, self.earlier_finals)
        if not self.scenario.specialise or self.evolution:
            return budget, Budget(runs=0)
        return _scaled(budget, 0.5), _scaled(budget, 0.5 / len(self.scenario.weights))

    def race(
        self,
        journal: Journal,
        runner: Runner,
        subdomain: str | None = None,
        clock: Callable[[], float] = race_clock,
    ) -> LiveRace:
        """The main race, or that of one subdomain, which starts with the main race's runs."""
        scenario = self.scenario
        phase = Phase(TUNING, scenario.instances, self.shares[0], one_pass=scenario.deterministic)
        if subdomain is not None:
            own = [i for i in scenario.instances if i.subdomain == subdomain]
            phase = Phase(f"subdomain {subdomain}", own, self.shares[1], (TUNING,), phase.one_pass)
        if scenario.compares_times:
            phase = self._with_times_side_by_side(phase, journal.records)
        steps, most_runs = phase.steps, phase.budget.runs
        if not self.method.runs_all_alike:
            phase = replace(phase, raises_effort=True)
        elif most_runs:
            steps = min(steps or most_runs, most_runs // len(self.candidates))
            # Its instances are promised. Only a crash that costs a whole timeout is worth one.
            if steps and not scenario.timeout_cost:
                phase = replace(phase, most_retries=most_runs - steps * len(self.candidates))
        runs = PhaseRuns(scenario, journal, self.candidates, phase)
        return LiveRace(self.method, self._setup(runs, steps), runs, runner, clock)

    def _with_times_side_by_side(self, phase: Phase, records: Records) -> Phase:
        """Today's times must not be compared with those of an earlier start."""
        if self.evolution:  # its replay needs each step as it grew
            return phase
        if self.method.needs_whole_blocks:
            return replace(phase, side_by_side=True)
        names = {instance.name for instance in phase.instances}
        stored = [step for step in phase.stored_steps(records) if step.instance in names]
        # No candidate may join the stored steps, so their instances come round once more.
        is_listed, everyone = not self.candidates.is_open, set(self.candidates.ids)
        done = {step.instance for step in stored if is_listed and step.runs.keys() >= everyone}
        count = len({(step.instance, step.seed) for step in stored})
        return replace(phase, steps_again=count - len(done))

    def _setup(self, runs: PhaseRuns, steps: int | None) -> Setup:
        scenario, formulas = self.scenario, None
        if self.evolution:
            formulas = FormulaSearch(
                self.candidates, self.evolution, scenario.tau, runs.subdomain, len(scenario.weights)
            )
        return Setup(
            self.candidates,
            steps,
            runs.phase.budget.runs,
            seed=scenario.seed,
            baseline=self.baseline,
            confidence=scenario.confidence,
            first_test=scenario.first_test,
            block_size=scenario.block_size,
            cost_range=scenario.cost_range,
            quantile=scenario.quantile,
            cap_limit_s=scenario.limits.time_s if scenario.capping else None,
            timeout_cost=scenario.timeout_cost,
            formulas=formulas,
            listed=self.listed,
            steps_again=runs.phase.steps_again,
            joins_stored_steps=not scenario.compares_times,
        )


def make_plan(scenario: Scenario, records: Records, brute_factor: float | None = None) -> Plan:
    """With a `brute_factor`, for brute force on that many times the budget."""
    if formulas := scenario.space.formulas:
        problem = f"{formulas[0].name} is a formula, which is learned and not raced"
        raise scenario.node("parameters").error(problem, "Use `tune evolve`.")
    if scenario.budget == Budget():
        remedy = "Add runs (budget: 600), runs for each candidate (15x), or {wall_time: 2h}."
        raise scenario.node("budget").error("the budget is missing", remedy)
    method = SPECS[scenario.method] if brute_factor is None else BRUTE
    budget = _scaled(scenario.budget, brute_factor or 1)
    candidates, is_sample = first_candidates(scenario, method, budget, records)
    baseline = None if scenario.baseline is None else candidates.include(scenario.baseline)
    budget = replace(budget, runs=budget.runs_for(len(candidates)), runs_per_candidate=None)
    listed = tuple(n for n in map(candidates.find, scenario.candidates) if n is not None)
    plan = Plan(scenario, method, candidates, baseline, budget, is_sample, listed=listed)
    plan = replace(plan, earlier_finals=spent_on_earlier_finals(scenario, records))
    _refuse_small_budget(plan, records)
    return plan


def _scaled(budget: Budget, factor: float) -> Budget:
    return Budget(
        budget.runs and int(budget.runs * factor + 1e-9),
        budget.runs_per_candidate and budget.runs_per_candidate * factor,
        budget.solver_time_s and budget.solver_time_s * factor,
        budget.wall_time_s and budget.wall_time_s * factor,
    )


def _refuse_small_budget(plan: Plan, records: Records) -> None:
    scenario, runs, count = plan.scenario, plan.shares[0].runs, len(plan.candidates)
    node, method = scenario.node("budget"), plan.method
    if method.needs_budget_in_runs and runs is None:
        raise node.error(f"{method.name} plans its stages in runs", "Add `runs` to the budget.")
    if runs is None or method.min_steps == 0:
        return
    steps = 1 if count == 1 else method.min_steps or scenario.first_test
    if scenario.deterministic:
        steps = min(steps, len(scenario.instances))
    # Stored runs are charged, and some may be of no use to today's candidates.
    tuning = [step for step in records.steps_by_key.values() if step.phase == TUNING]
    reused = sum(id in step.runs for step in tuning[:steps] for id in plan.candidates.ids)
    missing = count * steps - reused
    needed = missing + len(records.runs_of(TUNING)) if missing else 0
    if runs < needed and not (records.runs and _knows_all(plan, records)):
        needed = needed * (2 if scenario.specialise else 1) + (plan.earlier_finals.runs or 0)
        problem = (
            f"{method.name} needs {needed} runs before it can compare its {count} candidates "
            f"on {steps} instances, but the budget is {plan.budget.runs}"
        )
        others = "lower first_test, " if steps > 1 else ""
        remedy = f"Raise the budget to {needed} or more, {others}or race with method: guided."
        raise node.error(problem, remedy)


def _knows_all(plan: Plan, records: Records) -> bool:
    """Whether this only resumes the same race, whose retries may have eaten into the budget."""
    same_method = records.starts[-1]["method"] == plan.method.name
    return same_method and all(id in records.candidates for id in plan.candidates.ids)
