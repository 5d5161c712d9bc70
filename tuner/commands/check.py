"""`tune check`: try the solver for real, and say what a race would take."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from tuner.commands.evolve_plan import make_evolve_plan
from tuner.commands.plan import Plan, make_plan
from tuner.commands.session import Options
from tuner.commands.summary import Result
from tuner.journal.fingerprint import code_files
from tuner.journal.records import Records
from tuner.runners.choose import open_runner
from tuner.runners.protocol import Job, Runner
from tuner.runners.requests import RequestBuilder
from tuner.scenario.model import Scenario
from tuner.scenario.stream import Stream


def run_check(scenario: Scenario, options: Options) -> Result:
    plan = (make_evolve_plan if scenario.space.formulas else make_plan)(scenario, Records())
    description = _describe(plan)
    pool = plan.pool
    if not len(pool):
        pool.add(pool.space.sample(1, scenario.seed))
    number = plan.baseline or 0
    instance, seed = Stream(scenario.instances, scenario.seed, True, scenario.shuffle)[0]
    jobs = [
        Job(pool.ids[number], pool.candidates[number], instance, each, wants_output=True)
        for each in (seed, seed % 10**9 + 1)
    ]
    alone = scenario if scenario.cluster else replace(scenario, workers=1)
    with closing(open_runner(alone, options.on_note, code_files(scenario).values())) as runner:
        runs = [_try(runner, ticket, job, scenario) for ticket, job in enumerate(jobs)]
    costs = [run["cost"] for run in runs]
    is_telling = None not in costs and not scenario.solver.cost_is_time
    return {
        "works": any(cost is not None for cost in costs)
        and all(run["status"] in ("ok", "timeout") for run in runs),
        "trial_runs": runs,
        "seed_is_passed": scenario.solver.is_given("seed"),
        "seed_matters": costs[0] != costs[1] if is_telling else None,
        "deterministic": scenario.deterministic,
        "plan": description,
    }


def _try(runner: Runner, ticket: int, job: Job, scenario: Scenario) -> dict[str, Any]:
    while not runner.slots:  # a cluster's workers may still be in the queue
        runner.wait(0.2)
    runner.submit(ticket, job)
    while not (done := runner.wait(0.2)):
        pass
    return done[0][1]._asdict() | {
        "candidate": job.candidate_id,
        "instance": job.instance.name,
        "seed": job.seed,
        "command": RequestBuilder(scenario).shell_line(job),
    }


def _describe(plan: Plan) -> dict[str, Any]:
    scenario, budget = plan.scenario, plan.budget
    runs = budget.runs
    if runs and scenario.deterministic and not plan.pool.is_open:
        runs = min(runs, len(plan.pool) * len(scenario.instances))
    test_runs = 2 * len(scenario.test_instances) if plan.baseline is not None else 0
    run_s = scenario.limits.time_s
    if scenario.effort and scenario.effort.name == "time_limit":
        run_s = scenario.effort.values[-1].data
    bounds = [
        run_s and runs and run_s * runs / scenario.workers,
        budget.solver_time_s and budget.solver_time_s / scenario.workers,
        budget.wall_time_s,
    ]
    worst_s = min(filter(None, bounds), default=None)
    return {
        "method": plan.method,
        "candidates": None if plan.pool.is_open else len(plan.pool),
        "is_sample": plan.is_sample,
        "parameters": len(scenario.space.parameters),
        "instances": len(scenario.instances),
        "subdomains": list(scenario.weights),
        "test_instances": len(scenario.test_instances),
        "runs": runs,
        "test_runs": test_runs,
        "workers": scenario.workers,
        "time_limit_s": run_s,
        "worst_case_s": worst_s and worst_s + test_runs * (run_s or 0) / scenario.workers,
    }
