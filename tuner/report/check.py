"""What `tune check` prints."""

from tuner.report import words
from tuner.report.formats import count, duration, number
from tuner.report.terminal import Screen
from tuner.results.types import CheckResult, Forecast


def print_check(screen: Screen, check: CheckResult) -> None:
    for run in check.trial_runs:
        screen.line((f"{run.candidate} on {run.instance}, seed {run.seed}", "bold"))
        if run.command:
            screen.line((f"  {run.command}", "cyan"))
        took = f"{duration(run.cpu_s)} CPU, {duration(run.wall_s)} wall"
        if run.cost is None:
            screen.line((f"  {run.status}: {run.reason}", "red"), f" ({took})")
            screen.line((run.output or "  It printed nothing.").rstrip())
            continue
        readings = {"cost": f"{run.cost:.10g}", "answer": run.answer}
        readings |= {name: number(value) for name, value in (run.measures or {}).items()}
        found = ", ".join(f"{name} {text}" for name, text in readings.items() if text)
        screen.line((f"  {found}", "green"), f" ({run.status}; {took})")
    if advice := words.seed_advice(check):
        screen.line(advice)
    _print_plan(screen, check.plan)


def _print_plan(screen: Screen, plan: Forecast) -> None:
    candidates = "proposed as the race learns"
    if plan.candidates is not None:
        candidates = f"{plan.candidates:,}" + " (a sample)" * plan.is_sample
    groups = f" in {len(plan.subdomains)} subdomains" if len(plan.subdomains) > 1 else ""
    runs = f"at most {plan.runs:,}" if plan.runs else "as many as the time allows"
    if plan.final_runs:
        runs += f", of which {plan.final_runs:,} are kept for the final"
    worst = "unknown, since there is no time_limit"
    if plan.worst_case_s:
        worst = f"{duration(plan.worst_case_s)} on {count(plan.workers, 'worker')}"
    rows = {
        "method": plan.method,
        "candidates": f"{candidates}, of {count(plan.parameters, 'parameter')}",
        "instances": f"{plan.instances:,}{groups}, and {plan.test_instances:,} held out",
        "runs": runs + (f", and {plan.test_runs:,} to validate" if plan.test_runs else ""),
        "worst-case time": worst,
    }
    screen.line(("\nPlan", "bold"))
    for label, text in rows.items():
        screen.line((f"  {label:<17}", "dim"), text)
