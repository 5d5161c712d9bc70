"""Read `parameters`, `forbidden`, `baseline` and `candidates`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from graphlib import CycleError
from pathlib import Path

import numpy as np

from tuner.errors import InputError, suggest
from tuner.formula.parser import is_variable_name
from tuner.scenario.node import RELATIVE_PATHS, Node
from tuner.scenario.template import split_words
from tuner.scenario.text_files import read_csv, refuse_repeats
from tuner.space.expression import Expression, parse_expression
from tuner.space.parameter import Parameter, Range
from tuner.space.space import MAX_LISTED, Space
from tuner.space.values import Candidate, Value, from_python, typed

MAX_PARAMETERS = 1000
MAX_LISTED_INTEGERS = 32  # a shorter integer range is simply a list of its values

_KEYS = ("values", "range", "formula", "log", "integer", "steps", "step", "when", "flag")
_NAME = re.compile(r"[^\s{}\"'\0]+")


def read_parameters(node: Node | None) -> Space:
    """The space, still without its forbidden rules."""
    entries = node.entries() if node else {}
    if node and len(entries) > MAX_PARAMETERS:
        raise node.error(f"over {MAX_PARAMETERS} parameters", "Fix some in the command.")
    sections = {
        name: entry.section(_KEYS) if entry.is_mapping else {"values": entry}
        for name, entry in entries.items()
    }
    plain = [_parameter(name, entries[name], keys) for name, keys in sections.items()]
    parameters = [
        replace(parameter, when=read_expression(keys["when"], plain))
        if "when" in keys
        else parameter
        for parameter, keys in zip(plain, sections.values(), strict=True)
    ]
    try:
        return Space(parameters)
    except CycleError as error:
        cycle = error.args[1]
        problem = f"the conditions form a circle: {' -> '.join(cycle)}"
        raise sections[cycle[0]]["when"].error(problem, "Remove one `when`.") from None


def read_expression(node: Node, parameters: Iterable[Parameter]) -> Expression:
    text = node.text()
    with node.blamed():
        expression = parse_expression(text, {p.name: p.values for p in parameters})
    if not expression.names:
        raise node.error("the condition names no parameter", "Write it like: width > 8")
    return expression


def read_candidate(node: Node, space: Space) -> Candidate:
    """Values need not be on the grid, and parameters that are left out are not passed."""
    given = {}
    for name, entry in node.entries().items():
        if name not in space.by_name:
            raise entry.error("this is not a parameter", suggest(name, space.by_name))
        if entry.content is None:
            continue
        parameter, value = space.by_name[name], _value(entry)
        if parameter.range and value.number is None:
            raise entry.error(f"'{value}' is not a number", "Give a number, or leave it out.")
        with entry.blamed():
            spelled = parameter.formula(value) if parameter.variables else parameter.spelled(value)
        given[name] = value if spelled is None else spelled
    candidate = space.without_inactive(given)
    for rule in space.forbidden:
        if rule.holds(candidate):
            raise node.error(f"this is forbidden by `{rule.text}`", "Change it, or the rule.")
    return candidate


def read_candidates(node: Node, space: Space, folder: Path) -> list[Candidate]:
    """Each item is a candidate, or a CSV file of them."""
    nodes = []
    for item in node.items():
        if item.is_mapping and list(item.entries()) == ["file"] and "file" not in space.by_name:
            item = item.entries()["file"]
        nodes += [item] if item.is_mapping else _csv_candidates(item, space, folder)
    if len(nodes) > MAX_LISTED:
        raise node.error(f"over {MAX_LISTED} candidates", "List fewer.")
    return [read_candidate(item, space) for item in nodes]


def _csv_candidates(node: Node, space: Space, folder: Path) -> list[Node]:
    path = folder / node.text()
    if not path.is_file():
        raise node.error(f"there is no file {path}", RELATIVE_PATHS)
    header, rows = read_csv(path)
    by_lower = {name.lower(): name for name in space.by_name}
    names = [n if n in space.by_name else by_lower.get(n.lower(), n) for n in header.cells]
    has_labels = names[0] not in space.by_name and names[0].lower() in ("", "candidate", "id")
    names = names[has_labels:]
    refuse_repeats(names, [header.line] * len(names), "column", path)
    for name in names:
        if name not in space.by_name:
            problem = f"column '{name}' is not a parameter"
            raise InputError(problem, suggest(name, space.by_name), path, header.line)

    def cell_node(name: str, cell: str, line: int) -> Node:
        node, parameter = Node(typed(cell), path, line, name), space.by_name[name]
        if parameter.values and parameter.is_ordered:
            node.number()  # refuses what spreadsheets leave behind, such as #DIV/0! and 1,200
        return node

    return [
        Node(
            {
                name: cell_node(name, cell, line)
                for name, cell in zip(names, cells[has_labels:], strict=True)
                if cell and (cell != "NA" or cell in space.by_name[name].values)
            },
            path,
            line,
        )
        for line, cells in rows
    ]


def _parameter(name: str, node: Node, keys: dict[str, Node]) -> Parameter:
    if not _NAME.fullmatch(name):
        raise node.error("this cannot be a name", "Leave out spaces, quotes and braces.")
    if sum(kind in keys for kind in ("values", "range", "formula")) != 1:
        remedy = "Use [1, 2, 4], {range: [1, 4]} or {formula: [x, y]}."
        raise node.error("give either values or a range or a formula", remedy)
    flag = read_flag(keys["flag"]) if "flag" in keys else None
    if "range" in keys:
        span = _range(keys)
        values = _range_values(span, keys)
        return Parameter(name, values, None if values else span, flag=flag)
    for key in ("log", "integer", "steps", "step"):
        if key in keys:
            raise keys[key].error("this goes with a range", "Remove it, or use `range`.")
    if "formula" in keys:
        return Parameter(name, flag=flag, variables=_variables(keys["formula"]))
    return Parameter(name, _listed_values(keys["values"]), flag=flag)


def _variables(node: Node) -> tuple[str, ...]:
    for item in node.items():
        if not is_variable_name(item.text()):
            remedy = (
                "List names like [x, depth], which are no function and no Python keyword. "
                "The starting formula goes in `baseline`."
            )
            raise item.error(f"'{item.text()}' cannot be a variable", remedy)
    return tuple(map(str, _listed_values(node)))


def read_flag(node: Node) -> str:
    """The template of a parameter's words in the command, such as --{name}={value}."""
    if "{value}" not in node.text():
        raise node.error("the flag has no {value}", "Write it like --{name}={value}.")
    split_words(node)  # refuses a quote that is never closed
    return node.text()


def _value(node: Node) -> Value:
    node.text()  # refuses what no command could be given
    return node.value()


def _listed_values(node: Node) -> tuple[Value, ...]:
    if not node.content:
        raise node.error("there are no values", "List them like [1, 2, 4].")
    if not node.is_list and isinstance(node.value().data, str) and ", " in node.text():
        raise node.error("this is one value with commas", f"Add brackets: [{node.text()}]")
    values: dict[Value, None] = {}
    for item in node.items():
        if _value(item) in values:
            raise item.error(f"the value {item.text()} appears twice", "Remove one.")
        values[item.value()] = None
    return tuple(values)


def _range(keys: dict[str, Node]) -> Range:
    node = keys["range"]
    log, integer = (key in keys and keys[key].switch() for key in ("log", "integer"))
    ends = [(Node.integer if integer else Node.number)(end, -1e15, 1e15) for end in node.items()]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise node.error("a range is two numbers, the lower first", "Write it like [0, 1].")
    if log and ends[0] <= 0:
        raise node.error("a log range must lie above zero", "Raise the lower end.")
    return Range(ends[0], ends[1], log, integer)


def _range_values(span: Range, keys: dict[str, Node]) -> tuple[Value, ...]:
    """The grid that a range stands for; empty if it stays a range."""
    # Decimal arithmetic, so that steps of 0.1 from 0.1 reach exactly 0.3.
    low, high = Decimal(str(span.low)), Decimal(str(span.high))
    if "step" in keys:
        node = keys["step"]
        if "steps" in keys or span.log:
            raise node.error("step goes with neither steps nor log", "Use `steps` alone.")
        step = Decimal(str(node.integer(1) if span.integer else node.number(0)))
        if step * MAX_LISTED <= high - low:
            raise node.error(f"this makes over {MAX_LISTED} values", "Raise it, or remove it.")
        numbers = [float(low + i * step) for i in range(int((high - low) // step) + 1)]
    elif "steps" in keys:
        count = keys["steps"].integer(2, MAX_LISTED)
        spaced = (np.geomspace if span.log else np.linspace)(span.low, span.high, count)
        if not span.log:  # or a step that should be zero is 5e-17
            spaced = spaced.round(12 - (high - low).adjusted())
        inner = [float(f"{x:.6g}") for x in spaced[1:-1].tolist()]
        is_coarse = span.integer or len({span.low, *inner, span.high}) < count
        numbers = spaced.tolist() if is_coarse else [span.low, *inner, span.high]
    elif span.integer and high - low < MAX_LISTED_INTEGERS:
        numbers = list(range(int(low), int(high) + 1))
    else:
        return ()
    is_whole = span.integer or (type(span.low) is int and all(x == int(x) for x in numbers))
    return tuple(dict.fromkeys(from_python(round(x) if is_whole else float(x)) for x in numbers))
