"""SMAC3: the facade that suits the target, through its ask/tell interface."""

import importlib.metadata
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ConfigSpace as cs
import numpy as np
from smac import AlgorithmConfigurationFacade, HyperparameterOptimizationFacade, Scenario
from smac.runhistory import TrialValue

from ..space import Candidate, Parameter, Solve, Target, Winner


def version() -> str:
    return importlib.metadata.version("smac")


def hyperparameter(parameter: Parameter, default: Any) -> Any:
    name, bounds = parameter.name, (parameter.low, parameter.high)
    if parameter.values:
        return cs.Categorical(name, parameter.values, default=default, ordered=parameter.ordered)
    kind = cs.Integer if parameter.integer else cs.Float
    return kind(name, bounds, default=default, log=parameter.log)


def configuration_space(target: Target, seed: int) -> cs.ConfigurationSpace:
    space = cs.ConfigurationSpace(seed=seed)
    for parameter in target.parameters:
        space.add(hyperparameter(parameter, (target.defaults or {}).get(parameter.name)))
        if parameter.parent:
            values = list(parameter.parent_values)
            space.add(cs.InCondition(space[parameter.name], space[parameter.parent], values))
    return space


def candidate_of(configuration: cs.Configuration) -> Candidate:
    return {name: np.asarray(value).item() for name, value in configuration.items()}


def search(target: Target, solve: Solve, budget: int, seed: int) -> Iterator[Winner]:
    has_instances = len(target.instances) > 1
    kind = AlgorithmConfigurationFacade if has_instances else HyperparameterOptimizationFacade
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            configuration_space(target, seed),
            output_directory=Path(folder),
            deterministic=target.deterministic,
            n_trials=budget,
            instances=target.instances,
            seed=seed,
            use_default_config=not has_instances,  # the other facade starts from it anyway
        )
        facade = kind(scenario, logging_level=logging.ERROR)
        for runs in range(1, budget + 1):
            trial = facade.ask()
            cost = solve(candidate_of(trial.config), trial.instance, trial.seed)
            facade.tell(trial, TrialValue(cost), save=False)
            if runs in (budget // 2, budget):
                yield Winner(runs, candidate_of(facade.intensifier.get_incumbent()))
