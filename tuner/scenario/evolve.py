"""Read the `evolve` section."""

from dataclasses import replace
from typing import Any

from tuner.errors import suggest
from tuner.formula.parser import MAX_SIZE
from tuner.formula.tree import ARITIES, NEGATE
from tuner.methods.genetic.types import ARITHMETIC, Evolution
from tuner.scenario.model import Scenario
from tuner.scenario.node import Node

OPERATORS = tuple(symbol for symbol in ARITIES if symbol != NEGATE)
_NUMBERS = {
    "population": lambda node: node.integer(2, 1000),
    "max_size": lambda node: node.integer(1, MAX_SIZE),
    "parsimony": lambda node: node.number(0, 0.5),
}


def read_evolution(scenario: Scenario) -> Evolution:
    """By default, formulas may use arithmetic and whatever the baseline uses."""
    if not scenario.space.formulas:
        remedy = "Add one, like: priority: {formula: [x, y]}. For other parameters use `tune race`."
        raise scenario.node("parameters").error("no parameter is a formula", remedy)
    parts = []
    for parameter in scenario.space.formulas:
        name, variable = parameter.name, parameter.variables[0]
        if start := (scenario.baseline or {}).get(name):
            parts += start.data.tree.parts()
        elif not (parameter.when and scenario.baseline):
            remedy = f"Add it, like: baseline: {{{name}: {variable}}}"
            raise scenario.node("baseline").error(f"{name} has no formula to start from", remedy)
    used = [part.symbol for part in parts if part.branches and part.symbol in OPERATORS]
    default = Evolution(
        tuple(dict.fromkeys([*ARITHMETIC, *used])),
        max_size=min(max(Evolution.max_size, 2 * len(parts)), MAX_SIZE),
    )
    node = scenario.nodes.get("evolve")
    keys = node.section(("operators", *_NUMBERS)) if node else {}
    given: dict[str, Any] = {key: read(keys[key]) for key, read in _NUMBERS.items() if key in keys}
    if "operators" in keys:
        given["operators"] = _operators(keys["operators"])
    return replace(default, **given)


def _operators(node: Node) -> tuple[str, ...]:
    """A list, or words with spaces between them, since YAML wants quotes around * and -."""
    text = " ".join(item.text() for item in node.items())
    words = text.lower().replace(",", " ").replace("^", "**").split()
    for word in words or [""]:
        if word not in OPERATORS:
            raise node.error(f"'{word}' is not an operator", suggest(word, OPERATORS))
    return tuple(dict.fromkeys(words))
