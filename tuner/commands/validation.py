"""Does a candidate beat the baseline on unseen instances, and lose in no subdomain?"""

from collections.abc import Sequence
from itertools import combinations
from math import inf, isfinite

import numpy as np

from tuner.commands.disasters import wary_of_disasters
from tuner.commands.judgement import (
    Judgement,
    allowed_risk,
    broken_constraints,
    contradictions,
    judge,
)
from tuner.commands.session import Session
from tuner.commands.tries import Tries, count_tries
from tuner.engine.phase import Phase, PhaseRuns
from tuner.journal.records import TEST
from tuner.results.types import CostComparison, SubdomainTest, Validation, Verdict
from tuner.scenario.instances import WHOLE_DOMAIN, Instance
from tuner.stats import generalization as wah
from tuner.stats.arrays import Floats
from tuner.stats.comparison import fewest_pairs
from tuner.stats.means import mean_margin

# A loss in a subdomain is slight if it is below both of these shares.
_SLIGHT_OF_COST, _SLIGHT_OF_GAIN = 0.01, 0.1


def validate(
    session: Session,
    tuning: PhaseRuns,
    candidate: int,
    baseline: int,
    instances: list[Instance] | None = None,
    among: Sequence[int] = (),
) -> Validation | None:
    """Candidates are numbers in `tuning`; `among` has all that this command tests.

    By default the instances are the scenario's. None if interrupted.
    """
    scenario, pair = session.scenario, tuning.candidates.subset([candidate, baseline])
    unseen, other = instances or scenario.test_instances, len(pair) - 1
    tries = _tries(tuning, unseen, candidate, among or [candidate], baseline)
    risk = tries.share_of(allowed_risk(scenario))
    test = session.evaluate(pair, Phase(TEST, unseen))
    if session.is_interrupted:
        return None
    groups: dict[str, list[int]] = {}
    if instances is None and scenario.test_instances[0].subdomain != WHOLE_DOMAIN:
        # A subdomain without test instances is unproven, not forgotten.
        groups = {name: [] for name in scenario.weights if name != WHOLE_DOMAIN}
    for position in test.steps:
        groups.setdefault(test.subdomain(position), []).append(position)
    whole = judge(test, 0, other, list(test.steps), risk, tuning)
    subdomains, gains = {}, {}
    for name, positions in groups.items():
        costs = test.table().matrix([0, other], positions)
        scale = wah.difference_scale(costs)
        gains[name] = wah.symmetric_improvement(costs[0], costs[1], scale)
        prior = _prior(tuning, name, baseline, scale) if len(positions) > 1 else None
        # The subdomains share the risk, or among many one would seem to lose by chance.
        share = risk / len(groups)
        own = judge(test, 0, other, positions, share, tuning) if len(groups) > 1 else whole
        if own.verdict == "loses" and not own.fails_more and _is_slight(own, whole):
            own = own._replace(verdict="unproven")
        subdomains[name] = _describe(test, positions, costs, gains[name], scale, prior, own)
    if whole.verdict == "wins":
        whole = wary_of_disasters(whole, tuning, test, (0, other), list(test.steps), risk)
    verdict = _verdict(whole, list(subdomains.values()))
    return Validation(
        accepted=verdict == "wins",
        candidate=tuning.name(candidate),
        baseline=tuning.name(baseline),
        tau=1 - risk,
        decided_by=scenario.p_win,
        confidence=scenario.confidence,
        runs=sum(1 + (id in s.retried) for s in test.steps.values() for id in pair.ids),
        subdomains=subdomains,
        could_merge=[
            [a, b] for a, b in combinations(gains, 2) if wah.can_merge(gains[a], gains[b])
        ],
        verdict=verdict,
        cost=test.cost_kind,
        comparison=whole.comparison,
        fails_more=whole.fails_more or any(entry.fails_more for entry in subdomains.values()),
        tried=tries.in_all,
        disasters=whole.disasters,
    )


def note_too_few_tests(session: Session) -> None:
    """Said before the budget is spent."""
    scenario = session.scenario
    needed = fewest_pairs(allowed_risk(scenario))
    if scenario.baseline is not None and 0 < len(scenario.test_instances) < needed:
        session.options.on_note(f"No winner can be accepted on fewer than {needed} test instances.")


def _tries(
    tuning: PhaseRuns, unseen: list[Instance], candidate: int, among: Sequence[int], baseline: int
) -> Tries:
    if candidate == baseline:
        return Tries(0, 1)
    ids, to_beat = tuning.candidates.ids, tuning.scenario.baseline
    # A specialist meets the overall winner, but the scenario's baseline is still no try.
    defaults = None if to_beat is None else tuning.candidates.find(to_beat)
    baselines = {ids[number] for number in (baseline, defaults) if number is not None}
    tested = [ids[number] for number in among if number != baseline]
    return count_tries(tuning.journal.records, unseen, ids[candidate], tested, baselines)


def _verdict(whole: Judgement, subdomains: list[SubdomainTest]) -> Verdict:
    if "loses" in (whole.verdict, *(entry.verdict for entry in subdomains)):
        return "loses"
    is_sound = all(entry.comparison and not entry.fails_more for entry in subdomains)
    return whole.verdict if is_sound else "unproven"


def _is_slight(loss: Judgement, whole: Judgement) -> bool:
    """Steady costs can prove a loss that nobody would set against the gain over all subdomains."""
    assert loss.comparison and whole.comparison
    most = min(_SLIGHT_OF_COST, _SLIGHT_OF_GAIN * _relative_change(whole.comparison))
    return whole.verdict == "wins" and _relative_change(loss.comparison) < most


def _relative_change(found: CostComparison) -> float:
    return abs(found.difference / found.baseline_cost) if found.baseline_cost else inf


def _describe(
    test: PhaseRuns,
    positions: list[int],
    costs: Floats,
    gains: Floats,
    scale: float | None,
    prior: wah.Prior | None,
    judgement: Judgement,
) -> SubdomainTest:
    """`costs` has a row for the candidate and one for the baseline, on one subdomain."""
    scenario, sign = test.scenario, test.scoring.shown_sign
    steps, ids = [test.steps[p] for p in positions], [test.candidates.ids[n] for n in (0, -1)]
    failures = [sum(step.runs[id].cost is None for step in steps) for id in ids]
    retries = [sum(id in s.retried and s.runs[id].cost is not None for s in steps) for id in ids]
    statuses = [[step.runs[id].status for id in ids] for step in steps]
    shown, both_ran = costs * sign + 0.0, np.isfinite(costs).all(axis=0)
    means = [float(row[both_ran].mean()) if both_ran.any() else None for row in shown]
    gain = float(gains.mean()) if len(gains) else None
    margin, normality = mean_margin(gains, scenario.confidence), wah.lilliefors(gains)
    entry = SubdomainTest(
        instances=len(gains),
        symmetric_improvement=gain,
        interval=[gain - margin, gain + margin] if gain is not None and isfinite(margin) else None,
        p_win=wah.win_by_interval(gains),
        p_win_bayes=wah.win_by_bayes(gains, prior) if prior else None,
        mean_mle=wah.likeliest_mean(gains, prior) if prior else None,
        one_distribution=bool(normality[1] >= wah.SIGNIFICANCE) if normality else None,
        lilliefors={"distance": normality[0], "p": normality[1]} if normality else None,
        measure="ratio" if scale is None else "difference",
        contradictions=contradictions(steps, *ids),
        broken_constraints=broken_constraints(scenario, steps, *ids),
        failures=failures[0],
        mean_cost=means[0],
        baseline_failures=failures[1],
        baseline_mean_cost=means[1],
        by_instance={
            step.instance: [cost if isfinite(cost) else None for cost in row]
            for step, row in zip(steps, np.vstack([shown, gains]).T.tolist(), strict=True)
        },
        verdict=judgement.verdict,
        comparison=judgement.comparison,
        fails_more=judgement.fails_more,
        both_failed=[s.instance for s in steps if all(s.runs[id].cost is None for id in ids)],
        retries=retries[0],
        baseline_retries=retries[1],
        crashed_on=judgement.crashed_on,
        timeouts=statuses.count(["timeout", "ok"]),
        baseline_timeouts=statuses.count(["ok", "timeout"]),
    )
    if scenario.quantile is not None and (found := entry.comparison) and found.where_both_ran:
        entry.quantile_cost, entry.baseline_quantile_cost = found.where_both_ran
    if entry.contradictions or entry.broken_constraints:
        entry.verdict = "loses"
    return entry


def _prior(
    tuning: PhaseRuns, subdomain: str, baseline: int, scale: float | None
) -> wah.Prior | None:
    """From the race's candidates, on the subdomain's steps that they share with the baseline."""
    runs = tuning.table()
    own = [p for p in tuning.steps if subdomain in (WHOLE_DOMAIN, tuning.subdomain(p))]
    runs = runs[~runs.capped & np.isfinite(runs.cost) & np.isin(runs.steps, own)]
    theirs = runs.beside(baseline, runs.cost)
    is_usable = (runs.candidates != baseline) & ~np.isnan(theirs)
    if scale is None:
        is_usable &= np.sign(runs.cost) * np.sign(theirs) > 0
    runs = runs[is_usable]
    gains = wah.symmetric_improvement(runs.cost, theirs[is_usable], scale)
    return wah.estimate_prior(runs.column_sums(gains) / runs.column_counts)
