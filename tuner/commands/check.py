"""`tune check`: try the solver for real, and say what a race would take."""

from dataclasses import replace

from tuner.commands.evolve_plan import make_evolve_plan
from tuner.commands.plan import Plan, make_plan
from tuner.commands.session import Options, Session
from tuner.engine.phase import Phase, PhaseRuns
from tuner.journal.records import Records, Step
from tuner.results.types import CheckResult, Forecast, TrialRun
from tuner.runners.shell_line import shell_line
from tuner.scenario.model import Scenario
from tuner.scenario.stream import Stream


def run_check(scenario: Scenario, options: Options) -> CheckResult:
    plan = (make_evolve_plan if scenario.space.formulas else make_plan)(scenario, Records())
    forecast, everyone, number = _forecast(plan), plan.candidates, plan.baseline or 0
    if not len(everyone):
        everyone.add(everyone.space.sample(1, scenario.seed))
    instance, seed = Stream(scenario.instances, scenario.seed, True, scenario.shuffle)[0]
    seeds = seed, seed % 10**9 + 1
    phase = Phase("check", [instance], seeds=seeds, most_retries=0, keeps_output=True)
    alone = scenario if scenario.cluster else replace(scenario, workers=1)
    with Session(alone, Options(on_note=options.on_note)) as session:
        session.begin("check")
        runs = session.evaluate(everyone.subset([number]), phase)
        tried = [runs]
        # A baseline that passes nothing cannot show that the solver knows the parameters.
        if runs.has_success and not everyone.candidates[number] and not scenario.space.formulas:
            for other in everyone.add(everyone.space.sample(1, scenario.seed)):
                once = replace(phase, name="check parameters", seeds=(seed,))
                tried.append(session.evaluate(everyone.subset([other]), once))
    if session.is_interrupted:
        raise KeyboardInterrupt
    trials = [_trial(part, step) for part in tried for step in part.steps.values()]
    costs = [trial.cost for trial in trials[:2]]
    is_telling = None not in costs and not scenario.solver.cost_is_time
    return CheckResult(
        works=runs.has_success and all(trial.status in ("ok", "timeout") for trial in trials),
        trial_runs=trials,
        seed_is_passed=scenario.solver.is_given("seed"),
        seed_matters=costs[0] != costs[1] if is_telling else None,
        deterministic=scenario.deterministic,
        plan=forecast,
    )


def _trial(runs: PhaseRuns, step: Step) -> TrialRun:
    [run] = step.runs.values()
    notes = {name: run.detail(name) for name in ("answer", "measures", "reason", "output", "host")}
    return TrialRun(
        run.status,
        run.cost,
        run.cpu_s,
        run.wall_s,
        **notes,
        candidate=run.candidate,
        instance=step.instance,
        seed=step.seed,
        command=shell_line(runs.scenario, runs.job(step, 0)),
    )


def _forecast(plan: Plan) -> Forecast:
    scenario, budget = plan.scenario, plan.budget
    runs = budget.runs
    if runs and scenario.deterministic and not plan.candidates.is_open:
        runs = min(runs, len(plan.candidates) * len(scenario.instances))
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
    return Forecast(
        method=plan.method.name,
        candidates=None if plan.candidates.is_open else len(plan.candidates),
        is_sample=plan.is_sample,
        parameters=len(scenario.space.parameters),
        instances=len(scenario.instances),
        subdomains=list(scenario.weights),
        test_instances=len(scenario.test_instances),
        runs=runs,
        final_runs=plan.held_back.runs or 0,
        test_runs=test_runs,
        workers=scenario.workers,
        time_limit_s=run_s,
        worst_case_s=worst_s and worst_s + test_runs * (run_s or 0) / scenario.workers,
    )
