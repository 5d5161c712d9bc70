"""`tune race` and `tune brute`."""

from tuner.commands.conclusion import Conclusion
from tuner.commands.plan import Plan, make_plan
from tuner.commands.progress import now_and_then
from tuner.commands.session import Options, Session
from tuner.commands.summary import summarise
from tuner.commands.validation import note_too_few_tests, validate
from tuner.engine.live import LiveRace
from tuner.engine.winner import Choice
from tuner.results.folder import DETAILS, write_json
from tuner.results.types import RaceResult, Specialist, as_json
from tuner.scenario.model import Scenario

DETAILS_INTERVAL_S = 10.0  # how fresh the report of a running race is


def run_race(scenario: Scenario, options: Options, brute_factor: float | None = None) -> RaceResult:
    """With a `brute_factor`, brute force on that many times the budget."""
    with Session(scenario, options, writes_table=brute_factor is not None) as session:
        plan = make_plan(session.scenario, session.journal.records, brute_factor)
        session.begin(plan.method.name, factor=brute_factor)
        note_too_few_tests(session)
        race = plan.race(session.journal, session.runner)
        stored = len(session.journal.records.runs)
        conclusion = Conclusion(session, plan, race, finish_main_race(session, plan, race))
        if conclusion.choice.winner is not None and not session.is_interrupted:
            _follow_up(conclusion, conclusion.choice.winner)
        specialists = {
            name: _specialist(session, own, name, conclusion.winner)
            for name, own in conclusion.others.items()
        }
        details = conclusion.details()
        details.result.specialists = specialists or None
        is_spent = not (session.is_interrupted or race.dispatcher.budget.free_runs())
        if is_spent and 0 < stored == len(session.journal.records.runs):
            options.on_note("They have spent the budget: raise it to make new runs.")
        session.store(details)
        return details.result


def finish_main_race(session: Session, plan: Plan, race: LiveRace) -> Choice:
    """Run it to its end, and store its standing now and then, for `tune report`."""

    def store_standing() -> None:
        if folder := session.options.folder:
            details = summarise(race, race.choice_so_far(), plan.budget, cut_off="running")
            write_json(folder / DETAILS, as_json(details), indent=None)

    session.complete(race, now_and_then(DETAILS_INTERVAL_S, store_standing))
    return race.finish()


def _follow_up(conclusion: Conclusion, winner: int) -> None:
    """The validation, the races for single subdomains, and last the final, with what is left."""
    session, plan, scenario = conclusion.session, conclusion.plan, conclusion.session.scenario
    if plan.baseline is not None and scenario.test_instances:
        conclusion.validation = validate(session, conclusion.race.runs, winner, plan.baseline)
    for name in scenario.weights if scenario.specialise else ():
        if not session.is_interrupted:
            conclusion.others[name] = plan.race(session.journal, session.runner, subdomain=name)
            session.complete(conclusion.others[name])
    if not session.is_interrupted and (final := conclusion.open_final()):
        session.complete(final.evaluation)


def _specialist(session: Session, race: LiveRace, name: str, overall: int | None) -> Specialist:
    """A subdomain's own winner. Only test instances can show that it beats the overall one."""
    choice = race.finish()
    if choice.winner is None or overall is None:
        return Specialist(None, None)
    [winner] = race.runs.describe(choice.standing, 1)
    if overall in choice.standing.survivors[: choice.standing.tied]:
        return Specialist(winner, pays=False)
    unseen = [i for i in session.scenario.test_instances if i.subdomain == name]
    if unseen and (test := validate(session, race.runs, choice.winner, overall, unseen)):
        return Specialist(winner, test.accepted, test.subdomains[name])
    return Specialist(winner, None)
