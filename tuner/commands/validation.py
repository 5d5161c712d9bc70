"""Does a candidate beat the baseline on unseen instances, in every subdomain? (Wah et al.)"""

from itertools import combinations
from math import isfinite
from typing import Any

import numpy as np

from tuner.commands.heat import Heat
from tuner.commands.session import Session
from tuner.commands.survivors import name_candidate
from tuner.engine.answers import same_answer
from tuner.engine.constraints import excess
from tuner.engine.phase import PhaseRuns
from tuner.journal.records import TEST, Step
from tuner.methods.protocol import Setup
from tuner.scenario.instances import WHOLE_DOMAIN, Instance
from tuner.scenario.model import Budget
from tuner.space.candidates import CandidateSet
from tuner.stats import generalization as wah
from tuner.stats.arrays import Floats
from tuner.stats.means import mean_margin


def validate(
    session: Session,
    tuning: PhaseRuns,
    candidate: int,
    baseline: int,
    instances: list[Instance] | None = None,
) -> dict[str, Any] | None:
    """Both are numbers in the tuning pool; `instances` narrows the tests. None if interrupted."""
    scenario = session.scenario
    pair = CandidateSet(tuning.pool.space)
    for number in dict.fromkeys((candidate, baseline)):
        pair.include(tuning.pool.candidates[number], tuning.pool.ids[number])
    test = PhaseRuns(scenario, session.journal, pair, TEST, instances or scenario.test_instances)
    Heat(session, test, "brute", Setup(pair, test.stream.length, None), Budget()).run()
    if session.is_interrupted:
        return None
    ids = tuning.pool.ids[candidate], tuning.pool.ids[baseline]
    groups: dict[str, list[Step]] = {}
    if instances is None and scenario.test_instances[0].subdomain != WHOLE_DOMAIN:
        # A subdomain without test instances is unproven, not forgotten.
        groups = {name: [] for name in scenario.weights if name != WHOLE_DOMAIN}
    for position, step in test.steps.items():
        groups.setdefault(test.stream[position][0].subdomain, []).append(step)
    subdomains, improvements = {}, {}
    for name, steps in groups.items():
        costs = np.array(
            [[test.scoring.cost(step.runs[id], step.instance) for step in steps] for id in ids]
        )
        scale = wah.difference_scale(costs)
        improvements[name] = wah.symmetric_improvement(costs[0], costs[1], scale)
        prior = _prior(tuning, name, baseline, scale)
        subdomains[name] = _statistics(improvements[name], prior, scenario.confidence)
        subdomains[name] |= {"measure": "ratio" if scale is None else "difference"}
        subdomains[name] |= _facts(test, steps, ids, costs, improvements[name])
        subdomains[name]["verdict"] = _verdict(subdomains[name], scenario.p_win, scenario.tau)
    return {
        "accepted": all(entry["verdict"] == "wins" for entry in subdomains.values()),
        "candidate": name_candidate(tuning, candidate),
        "baseline": name_candidate(tuning, baseline),
        "tau": scenario.tau,
        "decided_by": scenario.p_win,
        "confidence": scenario.confidence,
        "runs": sum(1 + (id in s.retried) for s in test.steps.values() for id in pair.ids),
        "subdomains": subdomains,
        "could_merge": [
            [a, b]
            for a, b in combinations(improvements, 2)
            if wah.can_merge(improvements[a], improvements[b])
        ],
    }


def _statistics(gains: Floats, prior: wah.Prior | None, confidence: float) -> dict[str, Any]:
    mean = float(gains.mean()) if len(gains) else None
    margin = mean_margin(gains, confidence)
    usable = prior if len(gains) > 1 else None
    normality = wah.lilliefors(gains)
    return {
        "instances": len(gains),
        "symmetric_improvement": mean,
        "interval": [mean - margin, mean + margin]
        if mean is not None and isfinite(margin)
        else None,
        "p_win": wah.win_by_interval(gains),
        "p_win_bayes": usable and wah.win_by_bayes(gains, usable),
        "mean_mle": usable and wah.likeliest_mean(gains, usable),
        "one_distribution": normality and normality[1] >= wah.SIGNIFICANCE,
        "lilliefors": normality and {"distance": normality[0], "p": normality[1]},
    }


def _facts(
    test: PhaseRuns, steps: list[Step], ids: tuple[str, str], costs: Floats, gains: Floats
) -> dict[str, Any]:
    shown = costs * test.scoring.shown_sign + 0.0
    both_ran = np.isfinite(costs).all(axis=0)
    answers = [[step.runs[id].detail("answer") for id in ids] for step in steps]
    facts: dict[str, Any] = {
        "contradictions": [
            step.instance
            for step, (ours, theirs) in zip(steps, answers, strict=True)
            if ours and theirs and not same_answer(ours, theirs)
        ],
        "broken_constraints": [
            constraint.text
            for constraint in test.scenario.constraints
            if sum(excess(constraint, step, *ids) or 0.0 for step in steps) > 0
        ],
    }
    for row, prefix in enumerate(("", "baseline_")):
        facts[f"{prefix}failures"] = sum(step.runs[ids[row]].cost is None for step in steps)
        facts[f"{prefix}mean_cost"] = float(shown[row, both_ran].mean()) if both_ran.any() else None
        if test.scenario.quantile is not None and both_ran.any():
            quantile = np.quantile(costs[row, both_ran], test.scenario.quantile)
            facts[f"{prefix}quantile_cost"] = float(quantile) * test.scoring.shown_sign
    facts["by_instance"] = {
        step.instance: [cost if isfinite(cost) else None for cost in row]
        for step, row in zip(steps, np.vstack([shown, gains]).T.tolist(), strict=True)
    }
    return facts


def _verdict(entry: dict[str, Any], decided_by: str, tau: float) -> str:
    chance = entry["p_win_bayes" if decided_by == "bayes" else "p_win"]
    if entry["contradictions"] or entry["broken_constraints"]:
        return "loses"
    if chance is None:
        return "unproven"
    return "wins" if chance > tau else "loses" if chance < min(1 - tau, 0.5) else "unproven"


def _prior(
    tuning: PhaseRuns, subdomain: str, baseline: int, scale: float | None
) -> wah.Prior | None:
    """From the race's candidates, on the subdomain's steps that they share with the baseline."""
    history = tuning.history()
    is_usable = ~history.capped & np.isfinite(history.costs)
    reference = np.full(max(tuning.steps, default=0) + 1, np.nan)
    for run in np.flatnonzero(is_usable & (history.candidates == baseline)):
        instance, _ = tuning.stream[history.steps[run]]
        if subdomain in (WHOLE_DOMAIN, instance.subdomain):
            reference[history.steps[run]] = history.costs[run]
    theirs = reference[history.steps]
    is_usable &= (history.candidates != baseline) & ~np.isnan(theirs)
    if scale is None:
        is_usable &= np.sign(history.costs) * np.sign(theirs) > 0
    gains = wah.symmetric_improvement(history.costs[is_usable], theirs[is_usable], scale)
    _, owners = np.unique(history.candidates[is_usable], return_inverse=True)
    return wah.estimate_prior(np.bincount(owners, gains) / np.bincount(owners))
