"""`tune race` and `tune brute`."""

from typing import Any

from tuner.commands.exports import write_cost_table, write_runs
from tuner.commands.folder import DETAILS, RESULT, write_json
from tuner.commands.heat import Heat
from tuner.commands.plan import Plan, make_plan
from tuner.commands.progress import now_and_then
from tuner.commands.session import Options, Session
from tuner.commands.summary import Result, details, prefer_baseline, spending, summarise
from tuner.commands.validation import validate
from tuner.engine.phase import PhaseRuns
from tuner.methods.protocol import Standing
from tuner.scenario.model import Budget, Scenario

DETAILS_INTERVAL_S = 10.0  # how fresh the report of a running race is


def run_race(scenario: Scenario, options: Options, brute_factor: float | None = None) -> Result:
    with Session(scenario, options, writes_table=brute_factor is not None) as session:
        plan = make_plan(session.scenario, session.journal.records, brute_factor)
        session.begin(plan.method, factor=brute_factor)
        heat = main_heat(session, plan)
        if heat.meter.runs and not heat.meter.free_runs():
            options.on_note("They have spent the budget: raise it to make new runs.")
        standing = prefer_baseline(heat, heat.run())
        result = summarise(heat, standing, plan.budget)
        if result["winner"] and not session.is_interrupted:
            _follow_up(heat, plan, int(standing.survivors[0]), result)
        if session.is_interrupted:
            result["stop_reason"] = "interrupted"
        store(heat, standing, result)
        return result


def main_heat(session: Session, plan: Plan) -> Heat:
    ledger, budget = PhaseRuns(session.scenario, session.journal, plan.pool), plan.shares[0]
    heat = Heat(session, ledger, plan.method, plan.setup(ledger.stream.length, budget), budget)
    keep_details_fresh(heat, plan.budget)
    return heat


def keep_details_fresh(heat: Heat, budget: Budget) -> None:
    if folder := heat.session.options.folder:

        def write_details() -> None:
            standing = heat.standing()
            result = summarise(heat, standing, budget, is_running=True)
            write_json(folder / DETAILS, details(heat, standing, result))

        heat.dispatcher.on_tick.append(now_and_then(DETAILS_INTERVAL_S, write_details))


def store(heat: Heat, standing: Standing, result: Result) -> None:
    if folder := heat.session.options.folder:
        wrong = [(entry["candidate"], entry["instance"]) for entry in result["wrong_answers"]]
        write_runs(folder, heat.session.journal.records, wrong)
        if heat.name == "brute" and standing.steps and result["winner"]:
            write_cost_table(folder, heat.ledger, standing.steps, standing.survivors)
        write_json(folder / DETAILS, details(heat, standing, result))
        write_json(folder / RESULT, result)


def _follow_up(heat: Heat, plan: Plan, winner: int, result: Result) -> None:
    session, scenario = heat.session, heat.session.scenario
    if plan.baseline is not None and scenario.test_instances:
        validation = validate(session, heat.ledger, winner, plan.baseline)
        if validation:
            result["validation"] = validation
    if scenario.specialise:
        heats, result["specialists"] = [heat], {}
        for name in scenario.weights:
            if not session.is_interrupted:
                heats.append(_subdomain_heat(session, plan, name))
                result["specialists"][name] = _specialist(heats[-1], name, winner)
        result["runs"] = sum(each.meter.runs for each in heats)
        result["budget"] = spending(plan.budget, heats)


def _subdomain_heat(session: Session, plan: Plan, name: str) -> Heat:
    instances = [i for i in session.scenario.instances if i.subdomain == name]
    ledger = PhaseRuns(session.scenario, session.journal, plan.pool, f"subdomain {name}", instances)
    budget = plan.shares[1]
    return Heat(session, ledger, plan.method, plan.setup(ledger.stream.length, budget), budget)


def _specialist(heat: Heat, name: str, overall: int) -> dict[str, Any]:
    """A subdomain's own winner. Only test instances can show that it beats the overall one."""
    standing = heat.run()
    entries = [entry for entry in heat.describe(standing, 1) if entry["runs"]]
    entry: dict[str, Any] = {"winner": entries[0] if entries else None, "pays": None}
    unseen = [i for i in heat.session.scenario.test_instances if i.subdomain == name]
    if entries and overall in standing.survivors[: standing.tied]:
        entry["pays"] = False
    elif entries and unseen and not heat.session.is_interrupted:
        specialist = int(standing.survivors[0])
        if validation := validate(heat.session, heat.ledger, specialist, overall, unseen):
            entry |= {"pays": validation["accepted"], "test": validation["subdomains"][name]}
    return entry
