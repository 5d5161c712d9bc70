"""`tune evolve`: learn formulas, then verify the best one. If it fails, the baseline wins."""

from dataclasses import replace
from typing import Any

import numpy as np

from tuner.commands.evolve_plan import make_evolve_plan
from tuner.commands.heat import Heat
from tuner.commands.plan import Plan
from tuner.commands.race import keep_details_fresh, store
from tuner.commands.session import Options, Session
from tuner.commands.summary import Result, summarise
from tuner.commands.survivors import name_candidate
from tuner.commands.validation import validate
from tuner.engine.phase import PhaseRuns
from tuner.journal.records import TEST
from tuner.methods.genetic.generations import Generations
from tuner.methods.genetic.race import GeneticRace
from tuner.methods.protocol import Standing
from tuner.scenario.evolve import read_evolution
from tuner.scenario.instances import WHOLE_DOMAIN
from tuner.scenario.model import Scenario

_FOR_RACES = ("method", "first_test", "capping", "sample", "keep", "drop", "specialise")


def run_evolution(scenario: Scenario, options: Options) -> Result:
    with Session(scenario, options) as session:
        plan = make_evolve_plan(session.scenario, session.journal.records)
        if unused := [key for key in _FOR_RACES if key in scenario.nodes]:
            options.on_note(f"These are for races, and have no effect here: {', '.join(unused)}.")
        session.begin(plan.method)
        heat, generations = _evolving_heat(session, plan)
        standing, validation = heat.run(), None
        best = next((c for c in standing.survivors.tolist() if c != plan.baseline), None)
        if len(standing.survivors) and not session.is_interrupted:
            standing, validation = _verified(heat, generations, standing)
        result = summarise(heat, standing, plan.budget)
        result["evolution"] = _describe(heat, generations, best)
        if validation:
            result["validation"] = validation
        store(heat, standing, result)
        return result


def _evolving_heat(session: Session, plan: Plan) -> tuple[Heat, Generations]:
    scenario = session.scenario
    ledger = PhaseRuns(scenario, session.journal, plan.pool)
    setup = plan.setup(ledger.stream.length, plan.budget)
    generations = Generations(
        setup,
        plan.pool,
        read_evolution(scenario),
        last_tau=scenario.tau,
        subdomain_of=lambda step: ledger.stream[step][0].subdomain,
        subdomains=len(scenario.weights),
    )
    heat = Heat(session, ledger, plan.method, setup, plan.budget, GeneticRace(generations))
    keep_details_fresh(heat, plan.budget)
    return heat, generations


def _verified(
    heat: Heat, generations: Generations, standing: Standing
) -> tuple[Standing, dict[str, Any] | None]:
    """Only the leader is verified: the best of many tries on the same instances would be luck."""
    session, scenario = heat.session, heat.session.scenario
    leader, baseline = int(standing.survivors[0]), generations.baseline
    validation = None
    if not scenario.test_instances:
        # The tuning runs are all there is, so allow for every formula that had a try on them.
        risk = (1 - scenario.tau) / len(heat.ledger.pool)
        holds = leader != baseline and generations.elite[leader].p_win > 1 - risk
    elif heat.watchdog.has_success:
        session.scenario = replace(scenario, tau=_tau_of_this_try(heat, leader, baseline))
        validation = validate(session, heat.ledger, leader, baseline, scenario.test_instances)
        holds = validation is None or validation["accepted"]
    else:
        holds = False
    if holds or leader == baseline:
        return standing, validation
    exits = standing.exits | dict.fromkeys(standing.survivors.tolist(), "it was not verified")
    del exits[baseline]
    fallback = [] if baseline in heat.barred else [baseline]
    return Standing(np.array(fallback, dtype=np.int64), exits=exits), validation


def _tau_of_this_try(heat: Heat, leader: int, baseline: int) -> float:
    """Each formula that met the test instances before, on a smaller budget, halves the risk."""
    records, ids = heat.session.journal.records, heat.ledger.pool.ids
    tested = dict.fromkeys([*(run.candidate for run in records.runs_of(TEST)), ids[leader]])
    earlier = [id for id in tested if id != ids[baseline] or leader == baseline].index(ids[leader])
    tau = heat.session.scenario.tau
    return 1 - (1 - tau) / 2**earlier if earlier else tau


def _describe(heat: Heat, generations: Generations, best: int | None) -> dict[str, Any]:
    scenario, ids = heat.session.scenario, heat.ledger.pool.ids
    tested = dict.fromkeys(instance.subdomain for instance in scenario.test_instances)
    is_grouped = tested and WHOLE_DOMAIN not in (*tested, *scenario.weights)
    return {
        "tau": generations.tau,
        "duplicates": generations.breeder.duplicates,
        "best": None if best is None else name_candidate(heat.ledger, best),
        "not_learned_on": [name for name in tested if is_grouped and name not in scenario.weights],
        "not_tested_on": [name for name in scenario.weights if is_grouped and name not in tested],
        "generations": [
            each._asdict() | {"leader": ids[each.leader]} for each in generations.history
        ],
    }
