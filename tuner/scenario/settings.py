"""Read the budget, the limits and the criteria."""

import re
from math import isfinite
from pathlib import Path

from tuner.errors import InputError, suggest
from tuner.scenario import units
from tuner.scenario.instances import Instance
from tuner.scenario.model import Budget, Constraint, Effort, Limits
from tuner.scenario.node import Node
from tuner.scenario.solver import CLOCKS, Solver
from tuner.scenario.text_files import read_csv, refuse_repeats
from tuner.space.values import from_python, typed

MAX_RUNS = 10**9

_CONSTRAINT = re.compile(r"([^\s<>]+)\s*([<>])=?\s*([^\s*x]*?)\s*[*x]?\s*(baseline)?")


def read_budget(node: Node) -> Budget:
    if node.is_mapping:
        keys = node.section(("runs", "solver_time", "wall_time"))
        if not keys:
            raise node.error("the budget is empty", "Give runs, solver_time or wall_time.")
        times = {f"{key}_s": units.seconds(keys[key]) for key in keys if key != "runs"}
        runs = read_budget(keys["runs"]) if "runs" in keys else Budget()
        return Budget(runs.runs, runs.runs_per_candidate, **times)
    text = node.text().lower().removesuffix("runs").strip()
    number = node.with_text(text.removesuffix("x").strip())
    if typed(number.text().replace("_", "")).number is None:
        remedy = "Give runs (6000), runs for each candidate (15x), or {wall_time: 2h}."
        raise node.error(f"cannot read '{node.text()}'", remedy)
    if text.endswith("x"):
        return Budget(runs_per_candidate=number.number(1e-6, MAX_RUNS))
    return Budget(runs=number.integer(1, MAX_RUNS))


def read_limits(keys: dict[str, Node], grace: Node | None, solver: Solver) -> Limits:
    """`keys` are the scenario's own; `grace` may also stand under `solver`."""
    on_wall_clock = solver.cost[0] == "wall_time"
    if clock := keys.get("clock"):
        on_wall_clock = clock.choice(("cpu", "wall")) == "wall"
        if solver.cost_is_time and on_wall_clock != (solver.cost[0] == "wall_time"):
            raise clock.error("the limit must use the same clock as the cost", "Remove this key.")
    return Limits(
        units.seconds(keys["time_limit"]) if "time_limit" in keys else None,
        on_wall_clock,
        units.seconds(grace, allow_zero=True) if grace else None,
        units.size_bytes(keys["memory_limit"]) if "memory_limit" in keys else None,
    )


def read_cost_range(node: Node) -> float:
    """A width, or [lowest, highest]."""
    ends = [end.number() for end in node.items()]
    width = ends[-1] - (ends[0] if len(ends) == 2 else 0) if ends else 0
    if len(ends) > 2 or width <= 0:
        raise node.error("this is not a range", "Give its width, or [lowest, highest].")
    return width


def read_statistic(node: Node) -> float | None:
    """The quantile to judge by; None for the mean."""
    if not node.is_mapping:
        return {"mean": None, "median": 0.5}[node.choice(("mean", "median"))]
    keys = node.section(("quantile",))
    return keys.get("quantile", node).share()


def read_effort(node: Node) -> Effort:
    entries = node.entries()
    if len(entries) != 1:
        raise node.error("name one value to raise", "For example: {samples: [100, 400, 1600]}")
    [(name, schedule)] = entries.items()
    read = units.seconds if name == "time_limit" else Node.number
    numbers = [read(item) for item in schedule.items()]
    if not numbers or numbers != sorted(numbers):
        raise schedule.error("the values must rise", "List them from least to most effort.")
    return Effort(name, tuple(map(from_python, numbers)))


def read_constraints(node: Node, solver: Solver, has_baseline: bool) -> list[Constraint]:
    constraints = []
    for item in node.items():
        match = _CONSTRAINT.fullmatch(item.text().strip()[:200])
        bound = typed(match[3] or ("1" if match[4] else "")).number if match else None
        if not match or bound is None:
            remedy = "Write it like `memory <= 200` or `time <= 1.2 * baseline`."
            raise item.error(f"cannot read '{item.text()}'", remedy)
        known = [*solver.measures, *CLOCKS]
        if match[1] not in known:
            raise item.error(f"'{match[1]}' is not in solver.measures", suggest(match[1], known))
        if match[4] and not has_baseline:
            raise item.error("there is no baseline", "Add `baseline` to the scenario.")
        constraints.append(Constraint(match[0], match[1], match[2] == "<", bound, bool(match[4])))
    return constraints


def read_best_known(node: Node, instances: list[Instance], folder: Path) -> dict[str, float]:
    """From a mapping or a CSV file; an instance may go by its file name, with or without suffix."""
    given = node.entries() if node.is_mapping else _two_columns(folder / node.text())
    best = {}
    for instance in instances:
        spellings = (instance.name, Path(instance.name).name, Path(instance.name).stem)
        entry = next((given[name] for name in spellings if name in given), None)
        if entry is None:
            raise node.error(f"there is no value for {instance.name}", "Add it.")
        best[instance.name] = entry.number()
        if not best[instance.name] or not isfinite(1 / best[instance.name]):
            raise entry.error("no cost can be relative to zero", "Remove `best_known`.")
    return best


def _two_columns(path: Path) -> dict[str, Node]:
    header, rows = read_csv(path)
    if len(header.cells) != 2:
        raise InputError("expected two columns", "Give: instance,best", path, header.line)
    rows = [header, *rows]  # the header is optional, and harmless as a row
    refuse_repeats([row.cells[0] for row in rows], [row.line for row in rows], "instance", path)
    return {name: Node(typed(best), path, line) for line, (name, best) in rows}
