"""Optuna: TPE with the Wilcoxon pruner, used as the pruner's manual shows."""

import math
import random
import warnings
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import optuna

from ..space import MAX_SEED, Candidate, Parameter, Solve, Target, Winner


def version() -> str:
    return optuna.__version__


def instances_per_trial(budget: int) -> int:
    """Optuna has no default for this, and a trial on every instance would eat the budget."""
    return round(math.sqrt(budget) / 2)


def suggest_value(trial: optuna.Trial, parameter: Parameter) -> Any:
    name, low, high = parameter.name, parameter.low, parameter.high
    if parameter.ordered:
        return parameter.values[trial.suggest_int(name, 0, len(parameter.values) - 1)]
    if parameter.values:
        return trial.suggest_categorical(name, parameter.values)
    if parameter.integer:
        return trial.suggest_int(name, int(low), int(high), log=parameter.log)
    return trial.suggest_float(name, low, high, log=parameter.log)


def suggest(trial: optuna.Trial, parameters: list[Parameter]) -> Candidate:
    candidate: Candidate = {}
    for parameter in parameters:
        if parameter.is_active(candidate):
            candidate[parameter.name] = suggest_value(trial, parameter)
    return candidate


def first_trial(target: Target) -> dict[str, Any]:
    """The baseline as `suggest_value` samples it: an ordered value by its position."""
    baseline = target.baseline
    ordered = [p for p in target.parameters if p.ordered and p.name in baseline]
    return baseline | {p.name: p.values.index(baseline[p.name]) for p in ordered}


def search(target: Target, solve: Solve, budget: int, seed: int) -> Iterator[Winner]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    warnings.filterwarnings("ignore", "Sample size too small")  # scipy, on tied costs
    chance = random.Random(seed)
    count = min(instances_per_trial(budget), len(target.instances))
    instances = chance.sample(target.instances, count)
    steps = [(step, name, chance.randint(1, MAX_SEED)) for step, name in enumerate(instances)]
    # Without groups, TPE samples each conditional parameter on its own.
    sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True)
    study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.WilcoxonPruner())
    if target.baseline:
        study.enqueue_trial(first_trial(target))
    candidates: list[Candidate] = []
    runs = 0
    while True:
        trial = study.ask()
        candidates.append(suggest(trial, target.parameters))
        costs = []
        for step, instance, run_seed in chance.sample(steps, len(steps)):
            if runs in (budget // 2, budget):  # the unfinished trial does not count
                yield Winner(runs, candidates[study.best_trial.number])
            if runs == budget:
                return
            runs += 1
            costs.append(solve(candidates[-1], instance, run_seed))
            trial.report(costs[-1], step)
            if trial.should_prune():
                break
        study.tell(trial, fmean(costs))  # a pruned trial's mean too, so that TPE learns from it
