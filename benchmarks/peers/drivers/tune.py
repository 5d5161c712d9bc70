"""`tune`, through its ask/tell interface."""

import heapq
import importlib.metadata
import json
from collections.abc import Iterator
from itertools import count
from typing import Any

import tuner

from ..space import Parameter, Solve, Target, Winner


def version() -> str:
    return importlib.metadata.version("tuner")


def takes_defaults() -> bool:
    """An earlier version, measured for comparison, takes them only as its baseline."""
    try:
        tuner.Race({"x": {"values": [0, 1], "default": 0}}, budget=100)
    except tuner.InputError as error:
        if "default" not in str(error):
            raise
        return False
    return True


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


def start_race(target: Target, **settings: Any) -> tuner.Race:
    parameters = {parameter.name: describe(parameter) for parameter in target.parameters}
    if target.defaults and takes_defaults():
        for name, value in target.defaults.items():
            parameters[name]["default"] = value
    elif target.defaults:
        settings["baseline"] = target.baseline
    if target.time_limit:
        settings |= {"cost": "time", "time_limit": target.time_limit}
    return tuner.Race(parameters, target.instances, deterministic=target.deterministic, **settings)


def winner_of(race: tuner.Race, target: Target, budget: int) -> Winner:
    result = race.result()
    advice = result.data.get("advice") or {}
    return Winner(budget, target.completed(result.winner.parameters), advice.get("use"))


def search(
    target: Target, solve: Solve, budget: int, seed: int, workers: int = 1
) -> Iterator[Winner]:
    """Runs are told in the order in which they would end: all take alike, unless cost is time."""
    race = start_race(target, budget=budget, seed=seed, workers=workers)
    pending: list[tuple[float, int, tuner.Run, float]] = []
    now, numbers = 0.0, count()
    while True:
        while len(pending) < workers and (run := race.ask()) is not None:
            cost = solve(target.completed(run.parameters), run.instance, run.seed)
            seconds = min(cost, target.time_limit) if target.time_limit else 1
            heapq.heappush(pending, (now + seconds, next(numbers), run, cost))
        if not pending:
            break
        now, _, run, cost = heapq.heappop(pending)
        race.tell(run, cost)
    yield winner_of(race, target, budget)
