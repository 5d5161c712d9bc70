"""`tune`, through its ask/tell interface."""

import importlib.metadata
import json
from typing import Any

import tuner

from ..space import Candidate, Parameter, Solve, Target


def version() -> str:
    return importlib.metadata.version("tuner")


def describe(parameter: Parameter) -> dict[str, Any]:
    description: dict[str, Any]
    if parameter.values:
        description = {"values": list(parameter.values)}
    else:
        bounds = [parameter.low, parameter.high]
        description = {"range": bounds, "integer": parameter.integer, "log": parameter.log}
    if parameter.parent:
        tests = (f"{parameter.parent} == {json.dumps(value)}" for value in parameter.parent_values)
        description["when"] = " or ".join(tests)
    return description


def search(target: Target, solve: Solve, budget: int, seed: int) -> Candidate:
    race = tuner.Race(
        {parameter.name: describe(parameter) for parameter in target.parameters},
        target.instances,
        budget=budget,
        seed=seed,
        baseline=target.baseline,
        deterministic=target.deterministic,
    )
    while (run := race.ask()) is not None:
        race.tell(run, solve(dict(run.parameters), run.instance, run.seed))
    return dict(race.result().winner.parameters)
