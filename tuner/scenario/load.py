"""Put a scenario together from its document."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tuner.errors import InputError, suggest
from tuner.methods.specs import QUANTILE, RACES, SPECS
from tuner.scenario import settings
from tuner.scenario import solver as solvers
from tuner.scenario.baseline import with_baseline
from tuner.scenario.best_known import read_best_known
from tuner.scenario.candidate_lists import read_candidates
from tuner.scenario.cluster import read_cluster
from tuner.scenario.cores import usable_cores
from tuner.scenario.held_out import hold_out, refuse_overlap
from tuner.scenario.instances import Instance, InstanceReader, read_weights
from tuner.scenario.model import Scenario
from tuner.scenario.node import Node
from tuner.scenario.number_marks import is_number
from tuner.scenario.own_files import find_own_files
from tuner.scenario.presets import presets
from tuner.scenario.read_space import read_expression, read_parameters
from tuner.scenario.solver import Solver
from tuner.scenario.yaml_file import read_yaml
from tuner.space.space import MAX_LISTED, Space

MAX_WORKERS = 4096

_SETTINGS: dict[str, Callable[[Node], Any]] = {
    "budget": settings.read_budget,
    "method": lambda node: node.choice(RACES),
    "first_test": lambda node: node.integer(2),
    "confidence": Node.share,
    "block_size": lambda node: node.integer(1),
    "cost_range": settings.read_cost_range,
    "capping": Node.switch,
    "effort": settings.read_effort,
    "sample": lambda node: node.integer(1, MAX_LISTED),
    "tau": Node.share,
    "p_win": lambda node: node.choice(("interval", "bayes")),
    "specialise": Node.switch,
    "seed": lambda node: node.integer(0, 2**63),
    "workers": lambda node: node.integer(1, MAX_WORKERS),
    "shuffle": Node.switch,
    "deterministic": Node.switch,
}
_CONFIG_KEYS = ("solver", "parameters", "baseline", "forbidden")
KEYS = (*_CONFIG_KEYS, *_SETTINGS, "candidates", "keep", "drop", "instances", "test_instances")
KEYS += ("time_limit", "memory_limit", "clock", "grace", "statistic", "best_known", "constraints")
KEYS += ("cluster", "evolve")  # evolve is read by its command


def load_scenario(path: Path, overrides: Mapping[str, Node] | None = None) -> Scenario:
    return build_scenario(read_yaml(path), Path(os.path.abspath(path)).parent, overrides)


def build_scenario(
    source: Node, folder: Path, overrides: Mapping[str, Node] | None = None
) -> Scenario:
    keys = source.section((*KEYS, "maximize")) | dict(overrides or {})
    if "solver" not in keys:
        remedy = "Add: solver: {command: './solve {params} {instance}'}"
        raise source.error("the key `solver` is missing", remedy)
    solver_keys, config = _with_config(keys["solver"], folder)
    if "maximize" in keys:  # it reads as naturally at the top as under `solver`
        solver_keys["maximize"] = keys["maximize"]
    solver = solvers.read_solver(keys["solver"], solver_keys, folder)
    fields = {key: read(keys[key]) for key, read in _SETTINGS.items() if key in keys}
    fields["config"] = config["solver"].file if config else None
    if solver.table:
        fields |= {"deterministic": True, "workers": 1}
        if "budget" in fields and fields["budget"].solver_time_s and "cost" not in solver_keys:
            solver = replace(solver, cost=("time", ""))
    space = with_baseline(_space(source, keys, config, solver), solver, keys, config)
    fields["baseline"] = space.baseline
    own_files = find_own_files(folder, keys, solver_keys, solver)
    reader = InstanceReader(folder, solver.table, solver.workdir, own_files, solver.placeholders)
    fields["instances"], fields["test_instances"] = _instances(source, keys, reader, solver)
    fields["weights"] = read_weights(keys.get("instances"), fields["instances"])
    grace = keys.get("grace") or solver_keys.get("grace")
    fields["limits"] = settings.read_limits(keys, grace, solver)
    if node := keys.get("candidates"):
        fields["candidates"] = read_candidates(node, space, folder)
    for key in {"keep", "drop"} & keys.keys():
        fields[key] = [read_expression(item, space.parameters) for item in keys[key].items()]
    if node := keys.get("constraints"):
        has_baseline = fields["baseline"] is not None
        fields["constraints"] = settings.read_constraints(node, solver, has_baseline)
    if node := keys.get("best_known"):
        everything = fields["instances"] + fields["test_instances"]
        fields["best_known"] = read_best_known(node, everything, folder)
    if "statistic" in keys and (quantile := settings.read_statistic(keys["statistic"])):
        fields["quantile"] = quantile
        fields.setdefault("method", QUANTILE.name)
    cluster = fields["cluster"] = read_cluster(keys.get("cluster"), folder, fields["limits"].time_s)
    batch = cluster and cluster.batch
    fields.setdefault("workers", batch.jobs * batch.cores if batch else usable_cores())
    scenario = Scenario(source, keys, folder, solver, space, **fields)
    if "capping" not in keys:
        scenario = replace(scenario, capping=_gains_by_capping(scenario))
    _check_together(scenario, solver_keys)
    return scenario


def _gains_by_capping(scenario: Scenario) -> bool:
    """A capped run tells less, which pays only if the time that it saves buys more runs."""
    is_timed = scenario.solver.cost[0] in solvers.CLOCKS and scenario.timeout_cost is not None
    counts_runs = scenario.budget.runs_for(1) is not None
    can_cap = SPECS[scenario.method].caps_runs and not scenario.space.formulas
    return is_timed and can_cap and not counts_runs


def _with_config(node: Node, folder: Path) -> tuple[dict[str, Node], dict[str, Node]]:
    """The solver's keys, laid over those of the config file that it names, and that file's keys."""
    own = node.section(solvers.KEYS) if node.is_mapping else {"config": node}
    if "config" not in own:
        return own, {}
    name = own["config"].text()
    path = own["config"].path(folder)
    if not os.path.isfile(path):
        stem = name.removeprefix("configs/").removesuffix(".yaml")
        if stem not in presets():
            remedy = f"For a program, write solver: {{command: ...}}. {suggest(stem, presets())}"
            raise own["config"].error(f"{path} is no file, and no preset has that name", remedy)
        path = presets()[stem]
    document = read_yaml(path)
    config = document.section(_CONFIG_KEYS)
    if "solver" not in config:
        raise document.error("the key `solver` is missing", "Describe the solver here.")
    return config["solver"].section(solvers.KEYS) | own, config


def _space(source: Node, keys: dict[str, Node], config: dict[str, Node], solver: Solver) -> Space:
    if solver.table:
        for key in {"parameters", "candidates", "effort", "constraints"} & keys.keys():
            raise keys[key].error("a table has only its own columns", "Remove it; see keep, drop.")
        space = solver.table.space
    else:
        space = read_parameters(keys.get("parameters") or config.get("parameters"))
        if not space.parameters:
            remedy = "Add: parameters: {name: [value, value]}"
            raise keys.get("parameters", source).error("there are no parameters to tune", remedy)
    rules = []
    for node in config["forbidden"].items() if "forbidden" in config else ():
        # With other parameters than the config's, some of its rules may no longer apply.
        with suppress(*([InputError] if "parameters" in keys else [])):
            rules.append(read_expression(node, space.parameters))
    for node in keys["forbidden"].items() if "forbidden" in keys else ():
        rules.append(read_expression(node, space.parameters))
    return Space(space.parameters, rules)


def _instances(
    source: Node, keys: dict[str, Node], reader: InstanceReader, solver: Solver
) -> tuple[list[Instance], list[Instance]]:
    node = keys.get("test_instances")
    is_share = node is not None and _is_share(node, reader)
    test = reader.read(node) if node and not is_share else []
    if "instances" in keys:
        tuning = reader.read(keys["instances"])
    elif solver.table:
        held = {instance.name for instance in test}
        tuning = [Instance(name, name) for name in solver.table.instances if name not in held]
    else:
        tuning = []
    if not tuning:
        remedy = "Add, for example: instances: data/*.cnf  (or any one name, like [default])"
        raise source.error("the key `instances` is missing", remedy)
    if node and is_share:
        tuning, test = hold_out(tuning, node)
    if node:
        refuse_overlap(tuning, test, node)
    return tuning, test


def _is_share(node: Node, reader: InstanceReader) -> bool:
    """A whole number is one only where it names nothing, and is then refused as a share."""
    if node.is_list or node.is_mapping:
        return False
    is_name = node.text() in (reader.table_rows or ()) or os.path.exists(node.path(reader.folder))
    is_fraction = node.text().endswith("%") or isinstance(node.value().data, float)
    return is_fraction or (is_number(node.text()) and not is_name)


def _check_together(scenario: Scenario, solver_keys: dict[str, Node]) -> None:
    solver, effort, node = scenario.solver, scenario.effort, scenario.node
    raises_limit = effort is not None and effort.name == "time_limit"
    extra = [effort.name] if effort and not raises_limit else []
    if extra and extra[0] in {*scenario.space.by_name, *solver.options}:
        problem = f"'{extra[0]}' is already a parameter or an option"
        raise node("effort").error(problem, "Keep one of the two.")
    solvers.check_templates(solver, solver_keys, scenario.space, extra)
    if "time_limit" in solver.placeholders and not (scenario.limits.time_s or raises_limit):
        raise node("time_limit").error("the solver is to be given one", "Add: time_limit: 10s")
    takes_instance = solver.placeholders & {"instance", "instance_words", "instance_number"}
    if solver.command and not takes_instance and scenario.instances[0].path:
        problem = "the instances would never reach the solver"
        raise solver_keys["command"].error(problem, "Add {instance} to the command.")
    if solver.command:
        names = (instance.argument for instance in scenario.all_instances)
        solvers.refuse_names_that_run(solver, solver_keys["command"], names)
    method = SPECS[scenario.method]
    if method.needs_cost_range and scenario.cost_range is None:
        remedy = "Add cost_range: the highest possible cost minus the lowest."
        raise node("method").error("the Hoeffding race needs a bound on the costs", remedy)
    if method.tests_quantiles != (scenario.quantile is not None):
        remedy = "Set `statistic` to median or {quantile: 0.9}, and remove `method`."
        raise node("method").error("quantiles are raced by quantile-race alone", remedy)
    if scenario.capping and not (scenario.timeout_cost and method.caps_runs):
        remedy = "It needs the guided method, `cost: time` or `wall_time`, and a time_limit."
        raise node("capping").error("runs cannot be capped here", remedy)
    if raises_limit and solver.cost_is_time:
        raise node("effort").error("the time limit must stay fixed when cost is time", "Remove it.")
    if scenario.best_known and solver.cost_is_time:
        raise node("best_known").error("this does not apply when cost is time", "Remove it.")
    if scenario.specialise and len(scenario.weights) < 2:
        remedy = "Group the instances: instances: {subdomains: {a: ..., b: ...}}"
        raise node("specialise").error("there are no subdomains", remedy)
