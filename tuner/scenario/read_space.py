"""Read `parameters`, conditions, and the values of one candidate."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from graphlib import CycleError

import numpy as np

from tuner.errors import suggest
from tuner.formula.parser import is_variable_name
from tuner.scenario import number_marks
from tuner.scenario.node import Node, refuse_doubtful_points
from tuner.scenario.template import split_words
from tuner.scenario.text_files import folded
from tuner.scenario.value_lists import read_values
from tuner.space.expression import Expression, parse_expression
from tuner.space.parameter import Parameter
from tuner.space.range import Range
from tuner.space.space import MAX_LISTED, Space
from tuner.space.values import Candidate, Value, from_python, typed

MAX_PARAMETERS = 1000
MAX_LISTED_INTEGERS = 32  # a shorter integer range is simply a list of its values

_LARGEST_WHOLE = 2**64
_KEYS = ("values", "range", "formula", "log", "integer", "steps", "step", "when", "flag", "default")
_NAME = re.compile(r"[^\s{}\"'\0]+")


def read_parameters(node: Node | None) -> Space:
    """The space, still without its forbidden rules."""
    entries = node.entries() if node else {}
    if node and len(entries) > MAX_PARAMETERS:
        raise node.error(f"over {MAX_PARAMETERS} parameters", "Fix some in the command.")
    for entry in entries.values():
        if entry.is_mapping and not any(key.content for key in entry.entries().values()):
            raise entry.error("there are no values", "List them in square brackets: [1, 2, 4]")
    sections = {
        name: entry.section(_KEYS) if entry.is_mapping else {"values": entry}
        for name, entry in entries.items()
    }
    plain = [
        _with_default(_parameter(name, entries[name], keys), entries[name])
        for name, keys in sections.items()
    ]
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
    text, by_name = node.text(), {parameter.name: parameter for parameter in parameters}
    with node.blamed():
        expression = parse_expression(text, {name: p.values for name, p in by_name.items()})
    if not expression.names:
        remedy = "Write it like: width > 0.5, with no decimal comma and no thousands mark."
        raise node.error("the condition names no parameter", remedy)
    _refuse_doubtful_numbers(node, max(by_name[name].magnitude for name in expression.names))
    return expression


def read_candidate(node: Node, space: Space) -> Candidate:
    """Values need not be on the grid, and parameters that are left out are not passed."""
    given = {}
    for name, entry in node.entries().items():
        if name not in space.by_name:
            raise entry.error("this is not a parameter", suggest(name, space.by_name))
        if entry.content is not None:
            given[name] = _value(entry, space.by_name[name])
    candidate = space.without_inactive(given)
    for rule in space.forbidden:
        if rule.holds(space.effective(candidate)):
            raise node.error(f"this is forbidden by `{rule.text}`", "Change it, or the rule.")
    return candidate


def _with_default(parameter: Parameter, node: Node) -> Parameter:
    """Unlike for other keys, `null` is a value here: many a function's default is None."""
    for key, entry in node.entries().items() if node.is_mapping else ():
        if key.lower() == "default" and entry.content is not None:
            return replace(parameter, default=_value(entry, parameter, is_default=True))
    return parameter


def _value(node: Node, parameter: Parameter, is_default: bool = False) -> Value:
    text, value = node.text(), node.value()
    if parameter.variables:
        with node.blamed():
            return parameter.formula(value)
    if parameter.is_ordered and value not in (*parameter.values, parameter.default):
        if number_marks.is_marked(text):
            node.number()  # refuses it
        if parameter.range and isinstance(value.data, str):
            value = typed(text)  # a number in quotes
        if parameter.range and value.number is None and not is_default:
            raise node.error(f"'{value}' is not a number", "Give a number, or leave it out.")
        # 2.000 is doubtful only where two thousand would be a likely value.
        large = number_marks.as_thousands(text)
        if large and abs(large) <= 10 * parameter.magnitude:
            node.integer() if parameter.is_whole else node.number()
    spelled = parameter.spelled(value)
    if spelled is None and not parameter.is_ordered:
        for listed in parameter.values:
            if listed.lower() != text.lower() and folded(listed) == folded(text).rstrip(".,;"):
                raise node.error(f"'{text}' is nearly a value", f"Did you mean '{listed}'?")
    return value if spelled is None else spelled


def _refuse_doubtful_numbers(node: Node, magnitude: float) -> None:
    """In a condition on parameters that reach that far."""
    text = re.sub(r"""\"[^"]*"|'[^']*'""", '""', node.text())
    for items in re.findall(r"[\[({][^][(){}]*", text):
        replace(node, content=[], unquoted=items).refuse_split_number()
    if magnitude >= 1000:
        numbers = re.findall(r"(?<![\w.])\d[\d.]*", text)
        refuse_doubtful_points([node.with_text(number) for number in numbers])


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
    return Parameter(name, read_values(keys["values"]), flag=flag)


def _variables(node: Node) -> tuple[str, ...]:
    for item in node.items():
        if not is_variable_name(item.text()):
            remedy = (
                "List names like [x, depth], which are no function and no Python keyword. "
                "The starting formula goes in `baseline`."
            )
            raise item.error(f"'{item.text()}' cannot be a variable", remedy)
    return tuple(map(str, read_values(node)))


def read_flag(node: Node) -> str:
    """The template of a parameter's words in the command, such as --{name}={value}."""
    if "{value}" not in node.text():
        raise node.error("the flag has no {value}", "Write it like --{name}={value}.")
    split_words(node)  # refuses a quote that is never closed
    return node.text()


def _range(keys: dict[str, Node]) -> Range:
    node = keys["range"]
    log, integer = (key in keys and keys[key].switch() for key in ("log", "integer"))
    node.refuse_split_number()
    if integer:
        ends: list[float] = [end.integer(-_LARGEST_WHOLE, _LARGEST_WHOLE) for end in node.items()]
    else:
        ends = node.numbers(-1e15, 1e15)
    if len(ends) != 2 or ends[0] >= ends[1]:
        remedy = "Write it like [0.5, 2000], with no decimal comma and no thousands mark."
        raise node.error("a range is two numbers, the lower first", remedy)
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
        step = Decimal(str(node.integer(1) if span.integer else _real_step(node, span)))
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


def _real_step(node: Node, span: Range) -> float:
    could_be_large = span.high - span.low >= 1000
    return node.number(0) if could_be_large else node.plain_number(0)
