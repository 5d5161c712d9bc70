"""`tune evolve`: learn formulas, then verify the best one. If it fails, the baseline is left."""

from tuner.commands.advice import about, advise_on_tests, from_judgement
from tuner.commands.evolve_plan import make_evolve_plan
from tuner.commands.judgement import allowed_risk, judge
from tuner.commands.race import finish_main_race
from tuner.commands.session import Options, Session
from tuner.commands.summary import summarise
from tuner.commands.validation import note_too_few_tests, validate
from tuner.engine.phase import Phase, PhaseRuns
from tuner.methods.genetic.generations import Generations
from tuner.methods.genetic.race import GeneticRace
from tuner.methods.protocol import Exit
from tuner.results.types import Advice, FormulaHistory, RaceResult, Validation
from tuner.scenario.instances import WHOLE_DOMAIN
from tuner.scenario.model import Scenario

_FOR_RACES = ("method", "first_test", "capping", "sample", "keep", "drop", "specialise")


def run_evolution(scenario: Scenario, options: Options) -> RaceResult:
    with Session(scenario, options) as session:
        plan = make_evolve_plan(session.scenario, session.journal.records)
        if unused := [key for key in _FOR_RACES if key in scenario.nodes]:
            options.on_note(f"These are for races, and have no effect here: {', '.join(unused)}.")
        session.begin(plan.method.name)
        note_too_few_tests(session)
        race = plan.race(session.journal, session.runner)
        assert isinstance(race.method, GeneticRace)
        choice, generations = finish_main_race(session, plan, race), race.method.generations
        formulas = [c for c in choice.standing.survivors.tolist() if c != plan.baseline]
        validation = advice = None
        if choice.winner is not None and not session.is_interrupted:
            advice, validation = _verify(session, race.runs, generations, choice.winner)
            if advice and advice.use != "winner":
                race.bar(dict.fromkeys(generations.kept(), Exit("not_verified")))
        details = summarise(race, race.finish(), plan.budget, cut_off=session.cut_off)
        details.result.evolution = _describe(race.runs, generations, formulas)
        details.result.validation = validation
        details.result.advice = advice or details.result.advice
        session.store(details)
        return details.result


def _verify(
    session: Session, runs: PhaseRuns, generations: Generations, leader: int
) -> tuple[Advice | None, Validation | None]:
    """Only the leader is verified: the best of many tries on the same instances would be luck.

    There is no advice if it is interrupted, or if there was nothing to verify.
    """
    scenario, baseline = session.scenario, generations.baseline
    if scenario.test_instances:
        validation = validate(session, runs, leader, baseline, scenario.test_instances)
        return advise_on_tests(runs, leader, validation) if validation else None, validation
    if leader == baseline:
        return None, None
    # The tuning runs are all there is, so allow for every formula that had a try on them.
    risk, steps = allowed_risk(scenario) / len(runs.candidates), range(generations.steps)
    advice = from_judgement(judge(runs, leader, baseline, steps, risk), runs, steps, "tuning")
    if advice.use == "winner" and scenario.compares_times:
        again = _time_side_by_side(session, runs, leader, baseline, len(steps))
        if session.is_interrupted:
            return None, None
        judgement = judge(again, 0, 1, list(again.steps), allowed_risk(scenario))
        advice = from_judgement(judgement, again, list(again.steps), "fresh")
    return about(advice, runs, leader), None


def _time_side_by_side(
    session: Session, runs: PhaseRuns, leader: int, baseline: int, steps: int
) -> PhaseRuns:
    """In learning, a formula's times met those that the baseline took generations earlier."""
    instances = list(dict.fromkeys(runs.stream[position][0] for position in range(steps)))
    phase = Phase("verification", instances, seeds=tuple(range(1, steps // len(instances) + 1)))
    return session.evaluate(runs.candidates.subset([leader, baseline]), phase)


def _describe(runs: PhaseRuns, generations: Generations, formulas: list[int]) -> FormulaHistory:
    learned = runs.scenario.weights
    tested = dict.fromkeys(instance.subdomain for instance in runs.scenario.test_instances)
    is_grouped = tested and WHOLE_DOMAIN not in (*tested, *learned)
    return FormulaHistory(
        tau=generations.tau,
        duplicates=generations.breeder.duplicates,
        best=runs.name(formulas[0]) if formulas else None,
        not_learned_on=[name for name in tested if is_grouped and name not in learned],
        not_tested_on=[name for name in learned if is_grouped and name not in tested],
        generations=generations.history,
    )
