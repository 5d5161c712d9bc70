"""Does a candidate beat the baseline on unseen instances, in every subdomain? (Wah et al.)"""

from itertools import combinations
from math import isfinite

import numpy as np

from tuner.commands.session import Session
from tuner.engine.checks.answers import same_answer
from tuner.engine.checks.constraints import excess
from tuner.engine.phase import Phase, PhaseRuns
from tuner.journal.records import TEST
from tuner.results.types import SubdomainTest, Validation, Verdict
from tuner.scenario.instances import WHOLE_DOMAIN, Instance
from tuner.stats import generalization as wah
from tuner.stats.arrays import Floats
from tuner.stats.means import mean_margin


def validate(
    session: Session,
    tuning: PhaseRuns,
    candidate: int,
    baseline: int,
    instances: list[Instance] | None = None,
    tau: float | None = None,
) -> Validation | None:
    """Both are numbers in `tuning`. The defaults are the scenario's. None if interrupted."""
    scenario, pair = session.scenario, tuning.candidates.subset([candidate, baseline])
    tau = tau or scenario.tau
    test = session.evaluate(pair, Phase(TEST, instances or scenario.test_instances))
    if session.is_interrupted:
        return None
    groups: dict[str, list[int]] = {}
    if instances is None and scenario.test_instances[0].subdomain != WHOLE_DOMAIN:
        # A subdomain without test instances is unproven, not forgotten.
        groups = {name: [] for name in scenario.weights if name != WHOLE_DOMAIN}
    for position in test.steps:
        groups.setdefault(test.subdomain(position), []).append(position)
    subdomains, gains = {}, {}
    for name, positions in groups.items():
        costs = test.table().matrix([0, len(pair) - 1], positions)
        scale = wah.difference_scale(costs)
        gains[name] = wah.symmetric_improvement(costs[0], costs[1], scale)
        prior = _prior(tuning, name, baseline, scale) if len(positions) > 1 else None
        subdomains[name] = _compare(test, positions, costs, gains[name], scale, prior, tau)
    return Validation(
        accepted=all(entry.verdict == "wins" for entry in subdomains.values()),
        candidate=tuning.name(candidate),
        baseline=tuning.name(baseline),
        tau=tau,
        decided_by=scenario.p_win,
        confidence=scenario.confidence,
        runs=sum(1 + (id in s.retried) for s in test.steps.values() for id in pair.ids),
        subdomains=subdomains,
        could_merge=[
            [a, b] for a, b in combinations(gains, 2) if wah.can_merge(gains[a], gains[b])
        ],
    )


def _compare(
    test: PhaseRuns,
    positions: list[int],
    costs: Floats,
    gains: Floats,
    scale: float | None,
    prior: wah.Prior | None,
    tau: float,
) -> SubdomainTest:
    """`costs` has a row for the candidate and one for the baseline, on one subdomain."""
    scenario, sign = test.scenario, test.scoring.shown_sign
    steps, ids = [test.steps[p] for p in positions], [test.candidates.ids[n] for n in (0, -1)]
    answers = {step.instance: [step.runs[id].detail("answer") for id in ids] for step in steps}
    failures = [sum(step.runs[id].cost is None for step in steps) for id in ids]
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
        contradictions=[
            name for name, (a, b) in answers.items() if a and b and not same_answer(a, b)
        ],
        broken_constraints=[
            constraint.text
            for constraint in scenario.constraints
            if sum(excess(constraint, step, *ids) or 0.0 for step in steps) > 0
        ],
        failures=failures[0],
        mean_cost=means[0],
        baseline_failures=failures[1],
        baseline_mean_cost=means[1],
        by_instance={
            step.instance: [cost if isfinite(cost) else None for cost in row]
            for step, row in zip(steps, np.vstack([shown, gains]).T.tolist(), strict=True)
        },
        verdict="unproven",
    )
    if scenario.quantile is not None and both_ran.any():
        quantiles = sign * np.quantile(costs[:, both_ran], scenario.quantile, axis=1)
        entry.quantile_cost, entry.baseline_quantile_cost = quantiles.tolist()
    entry.verdict = _verdict(entry, scenario.p_win, tau)
    return entry


def _verdict(entry: SubdomainTest, decided_by: str, tau: float) -> Verdict:
    chance = entry.p_win_bayes if decided_by == "bayes" else entry.p_win
    if entry.contradictions or entry.broken_constraints:
        return "loses"
    if chance is None:
        return "unproven"
    return "wins" if chance > tau else "loses" if chance < min(1 - tau, 0.5) else "unproven"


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
