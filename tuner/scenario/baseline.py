"""Read `baseline`, and place it and the parameters' defaults in the space."""

from collections.abc import Container
from dataclasses import replace
from itertools import pairwise

from tuner.scenario.node import Node
from tuner.scenario.read_space import read_candidate
from tuner.scenario.shell import script_positions
from tuner.scenario.solver import Solver
from tuner.scenario.table import Table
from tuner.scenario.template import is_option, names_itself, placeholders
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import Candidate


def with_baseline(
    space: Space, solver: Solver, keys: dict[str, Node], config: dict[str, Node]
) -> Space:
    """`keys` are the scenario's, and `config` those of the file that its `solver` names."""
    node = keys.get("baseline") or config.get("baseline")
    if solver.table:
        return space.around(_column(node, space, solver.table) if node else None)
    if node and not node.is_mapping and node.choice(("defaults", "default", "none")) == "none":
        return _for_solver(space, solver, space.by_name).around(None)
    if not node and not space.defaults:
        return space
    needed = _needed(space, solver)
    # Only in {params} does a default that is left out surely mean the same as one that is passed.
    passed = solver.placeholders | needed if node and solver.command else space.by_name
    space = _for_solver(space, solver, passed)
    if node is None:
        parameters = keys.get("parameters") or config["parameters"]
        return space.around(_defaults(space, needed, parameters), needed)
    given = node.entries() if node.is_mapping else {}
    if "baseline" not in keys:
        given = {name: entry for name, entry in given.items() if name in space.by_name}
    return space.around(read_candidate(replace(node, content=given), space), needed)


def _column(node: Node, space: Space, table: Table) -> Candidate:
    if not node.is_mapping:
        return table.candidates[table.ids.index(node.choice(table.ids))]
    candidate = read_candidate(node, space)
    if candidate not in table.candidates or not space.parameters:
        raise node.error("the table has no such candidate", "Give its id, such as c0.")
    return table.candidates[table.candidates.index(candidate)]


def _for_solver(space: Space, solver: Solver, passed: Container[str]) -> Space:
    """The defaults of the `passed` are spelled out. To a command, `default: null` is no value."""
    parameters = []
    for p in space.parameters:
        is_null = p.default is not None and p.default.data is None and p.default not in p.values
        default = None if is_null and solver.command else p.default
        parameters.append(replace(p, default=default, passes_default=p.name in passed))
    return Space(parameters, space.forbidden)


def _defaults(space: Space, needed: set[str], node: Node) -> Candidate | None:
    """The baseline that the defaults make; None if a needed one is missing."""
    if needed & space.left_to_solver({}):
        return None
    defaults = space.without_inactive({})
    for rule in space.forbidden:
        if rule.holds(defaults):
            problem = f"the defaults, which are the baseline, are forbidden by `{rule.text}`"
            remedy = "Change the rule, or write it under `drop`, which spares the baseline."
            raise node.entries()[rule.names[0]].error(problem, remedy)
    return defaults


def _needed(space: Space, solver: Solver) -> set[str]:
    """The names that cannot be left out alone: other words would shift, or go with them."""
    named = solver.placeholders
    in_params = (p for p in space.parameters if p.name not in named)
    needed = {p.name for p in in_params if _is_positional(p, p.flag or solver.flag)}
    scripts = script_positions(solver.command)
    for position, (previous, word) in enumerate(pairwise(("", *solver.command))):
        names = placeholders(word)
        is_flag = word.startswith("-") or (word[1:-1] in names and is_option(previous))
        if len(names) > 1 or not is_flag or position in scripts:
            needed |= names
    lines = solver.config_file[1].splitlines() if solver.config_file else []
    for names in map(placeholders, (*solver.env.values(), *lines)):
        if len(names) > 1:
            needed |= names
    return needed


def _is_positional(parameter: Parameter, flag: str) -> bool:
    """Its flag is the bare value. An empty one is a switch that is absent."""
    has_switches = any(names_itself(value) or not value for value in parameter.values)
    return flag.strip() == "{value}" and not has_switches
