"""Check a draft's space with the scenario's own readers, blaming the lines it came from."""

from dataclasses import replace
from typing import Any

from tuner.errors import suggest
from tuner.importers.draft import Draft, own_name
from tuner.scenario.node import Node
from tuner.scenario.read_space import read_expression, read_parameters
from tuner.space.space import Space
from tuner.space.values import Candidate, from_python, typed


def checked_space(draft: Draft) -> Space:
    nodes = {}
    for name, definition in draft.parameters.items():
        keys = {key: _node(data, definition.at) for key, data in definition.section().items()}
        if definition.when:
            keys["when"] = _node(*definition.when)
        if own_name(name) in nodes:
            raise definition.at.error(f"'{own_name(name)}' is defined twice", "Rename one.")
        nodes[own_name(name)] = replace(definition.at, content=keys)
    parameters = read_parameters(Node(nodes)).parameters
    return Space(parameters, [read_expression(_node(*r), parameters) for r in draft.forbidden])


def add_candidate(draft: Draft, space: Space, given: dict[str, str], at: Node) -> None:
    """Inactive values are dropped. Each active parameter must have one of its own values."""
    for name in given.keys() - draft.parameters.keys():
        raise at.error(f"'{name}' is not a parameter", suggest(name, draft.parameters))
    values = {own_name(name): typed(text) for name, text in given.items()}
    candidate: Candidate = {}
    for parameter in space.parameters:
        value = values.get(parameter.name, typed("NA"))
        spelled = parameter.spelled(value)
        candidate[parameter.name] = value if spelled is None else spelled
    candidate = space.without_inactive(candidate)
    for name, value in candidate.items():
        if space.by_name[name].spelled(value) is None:
            raise at.error(f"{name} is active, but cannot be '{value}'", "Give one of its values.")
    if not space.allows(candidate):
        draft.note(at, "this candidate is forbidden, and is left out")
    else:
        draft.candidates.append({name: str(value) for name, value in candidate.items()})


def _node(data: Any, at: Node) -> Node:
    if isinstance(data, list):
        return replace(at, content=[_node(item, at) for item in data])
    return replace(at, content=typed(data) if isinstance(data, str) else from_python(data))
