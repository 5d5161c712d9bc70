"""Who will race, on what budget. Whatever cannot work is refused here, before any run."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tuner.journal.records import TUNING, Records
from tuner.methods.protocol import Setup
from tuner.scenario.model import Budget, Scenario
from tuner.space.candidates import CandidateSet
from tuner.space.space import MAX_LISTED, Space
from tuner.space.values import Candidate, typed

RUNS_PER_SAMPLED_CANDIDATE = 15  # the thesis' ratio
DEFAULT_SAMPLE = 100  # when the budget is only a time


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    method: str
    pool: CandidateSet
    baseline: int | None
    budget: Budget  # with runs for each candidate turned into runs
    is_sample: bool

    def setup(self, steps: int | None, budget: Budget) -> Setup:
        scenario = self.scenario
        if self.method == "brute" and budget.runs:
            steps = min(steps or budget.runs, budget.runs // len(self.pool))
        return Setup(
            field=self.pool,
            steps=steps,
            runs=budget.runs,
            seed=scenario.seed,
            workers=scenario.workers,
            baseline=self.baseline,
            confidence=scenario.confidence,
            first_test=scenario.first_test,
            block_size=scenario.block_size,
            cost_range=scenario.cost_range,
            quantile=scenario.quantile,
            cap_limit_s=scenario.limits.time_s if scenario.capping else None,
            timeout_cost=scenario.timeout_cost,
        )

    @cached_property
    def shares(self) -> tuple[Budget, Budget]:
        """The budget of the main race, and of each race for one subdomain."""
        if not self.scenario.specialise:
            return self.budget, Budget(runs=0)
        return _scaled(self.budget, 0.5), _scaled(self.budget, 0.5 / len(self.scenario.weights))


def make_plan(scenario: Scenario, records: Records, brute_factor: float | None = None) -> Plan:
    if formulas := scenario.space.formulas:
        problem = f"{formulas[0].name} is a formula, which is learned and not raced"
        raise scenario.node("parameters").error(problem, "Use `tune evolve`.")
    if scenario.budget == Budget():
        remedy = "Add runs (budget: 600), runs for each candidate (15x), or {wall_time: 2h}."
        raise scenario.node("budget").error("the budget is missing", remedy)
    method = scenario.method if brute_factor is None else "brute"
    budget = _scaled(scenario.budget, brute_factor or 1)
    pool, is_sample = _make_pool(scenario, method, budget, records)
    baseline = None if scenario.baseline is None else pool.include(scenario.baseline)
    budget = replace(budget, runs=budget.runs_for(len(pool)), runs_per_candidate=None)
    plan = Plan(scenario, method, pool, baseline, budget, is_sample)
    _refuse_small_budget(plan, records)
    return plan


def stored_candidate(space: Space, texts: dict[str, str]) -> Candidate | None:
    """A journal's candidate in today's space; None if it is no longer a point of it."""
    candidate = {}
    for name, text in texts.items():
        value = space.by_name[name].spelled(typed(text)) if name in space.by_name else None
        if value != text:
            return None
        candidate[name] = value
    active = [p.name for p in space.parameters if not p.when or p.when.holds(candidate)]
    return candidate if space.allows(candidate) and set(active) == candidate.keys() else None


def _make_pool(
    scenario: Scenario, method: str, budget: Budget, records: Records
) -> tuple[CandidateSet, bool]:
    table = scenario.solver.table
    # keep and drop narrow the space as forbidden does, but spare the baseline.
    space = Space(
        scenario.space.parameters,
        [*scenario.space.forbidden, *scenario.drop, *(rule.unless() for rule in scenario.keep)],
    )
    is_listed = table is not None or space.grid is not None
    is_sample = scenario.sample is not None or (not is_listed and method != "guided")
    if not is_listed and scenario.sample is None and budget.runs_per_candidate:
        problem = f"the space has ranges or over {MAX_LISTED} points, so no count of candidates"
        raise scenario.node("budget").error(problem, "Give the budget in runs, or set `sample`.")
    pool = CandidateSet(space, not is_listed and not is_sample, records.candidates)
    size = scenario.sample or _sample_size(budget)
    if table:
        chosen = np.random.default_rng(scenario.seed).permutation(len(table.ids))
        is_chosen = chosen < (scenario.sample or len(chosen))
        for id, candidate, sampled in zip(table.ids, table.candidates, is_chosen, strict=True):
            if (sampled and space.allows(candidate)) or candidate is scenario.baseline:
                pool.include(candidate, id)
    elif is_sample:
        pool.add(space.sample(size, scenario.seed))
    elif space.grid is not None:
        pool.add(space.grid)
    else:
        for texts in records.candidates.values():
            if (stored := stored_candidate(space, texts)) is not None:
                pool.include(stored)
    for candidate in scenario.candidates:
        if space.allows(candidate):
            pool.include(candidate)
    if not len(pool) and not (pool.is_open and len(space.sample(1, scenario.seed))):
        key = next((key for key in ("keep", "drop") if key in scenario.nodes), "forbidden")
        raise scenario.node(key).error("no candidate is left", "Loosen the rules.")
    return pool, is_sample


def _sample_size(budget: Budget) -> int:
    size = budget.runs // RUNS_PER_SAMPLED_CANDIDATE if budget.runs else DEFAULT_SAMPLE
    return min(max(size, 2), MAX_LISTED)


def _scaled(budget: Budget, factor: float) -> Budget:
    return Budget(
        budget.runs and int(budget.runs * factor + 1e-9),
        budget.runs_per_candidate and budget.runs_per_candidate * factor,
        budget.solver_time_s and budget.solver_time_s * factor,
        budget.wall_time_s and budget.wall_time_s * factor,
    )


def _refuse_small_budget(plan: Plan, records: Records) -> None:
    scenario, runs, count = plan.scenario, plan.shares[0].runs, len(plan.pool)
    node = scenario.node("budget")
    if plan.method == "halving" and runs is None:
        raise node.error("halving plans its stages in runs", "Add `runs` to the budget.")
    if runs is None or plan.method == "guided":
        return
    steps = 1 if plan.method in ("brute", "halving") or count == 1 else scenario.first_test
    if scenario.deterministic:
        steps = min(steps, len(scenario.instances))
    # Stored runs are charged, and some may be of no use to today's candidates.
    tuning = [step for step in records.steps if step.phase == TUNING]
    reused = sum(id in step.runs for step in tuning[:steps] for id in plan.pool.ids)
    needed = (
        count * steps - reused + (len(records.runs_of(TUNING)) if reused < count * steps else 0)
    )
    if runs < needed and not (records.runs and _knows_all(plan, records)):
        needed *= 2 if scenario.specialise else 1
        problem = (
            f"{plan.method} needs {needed} runs before it can compare its {count} candidates "
            f"on {steps} instances, but the budget is {plan.budget.runs}"
        )
        others = "lower first_test, " if steps > 1 else ""
        remedy = f"Raise the budget to {needed} or more, {others}or race with method: guided."
        raise node.error(problem, remedy)


def _knows_all(plan: Plan, records: Records) -> bool:
    """Whether this only resumes the same race, whose retries may have eaten into the budget."""
    same_method = records.starts[-1]["method"] == plan.method
    return same_method and all(id in records.candidates for id in plan.pool.ids)
