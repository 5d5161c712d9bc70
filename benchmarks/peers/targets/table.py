"""A cost table of a full grid, replayed on instances drawn with replacement."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from ..space import Candidate, Parameter, Target

DRAWS = 2000  # more instances than any tuner reaches within the budgets
MOST_UNORDERED_NUMBERS = 3  # tables code their categories as 0, 1, 2


def typed(text: str) -> Any:
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() else number


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def find_condition(name: str, candidates: list[Candidate]) -> tuple[str | None, tuple[Any, ...]]:
    """The parameter, and its values, that decide whether `name` is active."""
    active = [candidate for candidate in candidates if name in candidate]
    if len(active) == len(candidates):
        return None, ()
    for parent in active[0]:
        values = tuple(dict.fromkeys(candidate.get(parent) for candidate in active))
        matches = sum(candidate.get(parent) in values for candidate in candidates)
        if parent != name and matches == len(active):
            return parent, values
    raise ValueError(f"no single parameter of the table decides when {name} is active")


def infer_parameter(name: str, candidates: list[Candidate]) -> Parameter:
    values = list(dict.fromkeys(candidate[name] for candidate in candidates if name in candidate))
    numeric = not any(isinstance(value, str) for value in values)
    parent, parent_values = find_condition(name, candidates)
    return Parameter(
        name,
        tuple(sorted(values) if numeric else values),
        ordered=numeric and len(values) > MOST_UNORDERED_NUMBERS,
        parent=parent,
        parent_values=parent_values,
    )


def infer_grid(candidates: list[Candidate]) -> list[Parameter]:
    names = dict.fromkeys(name for candidate in candidates for name in candidate)
    parameters = [infer_parameter(name, candidates) for name in names]
    parameters.sort(key=lambda parameter: parameter.parent is not None)
    grid: list[Candidate] = [{}]
    for parameter in parameters:
        settings = [{parameter.name: value} for value in parameter.values]
        grid = [
            partial | setting
            for partial in grid
            for setting in (settings if parameter.is_active(partial) else [{}])
        ]
        if len(grid) > len(candidates):
            raise ValueError("the table is not a full grid: a tuner could ask for a missing cost")
    return parameters


def build(folder: Path, seed: int) -> Target:
    candidates = {
        row.pop("candidate"): {name: typed(text) for name, text in row.items() if text}
        for row in read_rows(folder / "candidates.csv")
    }
    parameters = infer_grid(list(candidates.values()))
    with (folder / "costs.csv").open(encoding="utf-8-sig") as file:
        ids = file.readline().strip().split(",")[1:]
        costs = np.loadtxt(file, delimiter=",", usecols=range(1, len(ids) + 1), ndmin=2)
    columns = {frozenset(candidates[id_].items()): column for column, id_ in enumerate(ids)}
    drawn = np.random.default_rng(seed).integers(len(costs), size=DRAWS)
    rows = {f"draw-{index}": row for index, row in enumerate(drawn)}
    means = costs.mean(axis=0)
    regrets = 100 * (means - means.min()) / (np.median(means) - means.min())

    def solve(candidate: Candidate, instance: str, _seed: int) -> float:
        return float(costs[rows[instance], columns[frozenset(candidate.items())]])

    return Target(
        parameters,
        instances=list(rows),
        solve=solve,
        score=lambda winner: float(regrets[columns[frozenset(winner.items())]]),
        deterministic=True,
    )
