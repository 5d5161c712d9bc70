"""Read `parameters`, conditions, and the values of one candidate."""

import re
from collections.abc import Iterable
from dataclasses import replace
from graphlib import CycleError

from tuner.errors import suggest
from tuner.formula.parser import is_variable_name
from tuner.scenario import number_marks
from tuner.scenario.node import SWITCHES, Node, refuse_doubtful_points
from tuner.scenario.ranges import listed_values, read_range
from tuner.scenario.template import split_words
from tuner.scenario.text_files import folded
from tuner.scenario.value_lists import read_values
from tuner.space.expression import Expression, Place, parse_expression
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import Candidate, Value, typed

MAX_PARAMETERS = 1000

_KEYS = ("values", "range", "formula", "log", "integer", "steps", "step", "when", "flag", "default")
_NAME = re.compile(r"[^\s{}\"'\0]+")


def read_parameters(node: Node | None) -> Space:
    """The space, still without its forbidden rules."""
    entries = node.entries() if node else {}
    if node and len(entries) > MAX_PARAMETERS:
        raise node.error(f"over {MAX_PARAMETERS} parameters", "Fix some in the command.")
    if (stray := entries.get("default")) and isinstance(stray.content, Value):
        remedy = "Indent it as far as `range` or `values`. For a parameter of that name, use [...]."
        raise stray.error("this default belongs to no parameter", remedy)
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
        expression = parse_expression(text, {name: p.named_values for name, p in by_name.items()})
    if not expression.names:
        remedy = "Write it like: width > 0.5, with no decimal comma and no thousands mark."
        raise node.error("the condition names no parameter", remedy)
    _refuse_doubtful_numbers(node, max(by_name[name].magnitude for name in expression.names))
    return replace(expression, place=Place(node.file, node.line, node.key))


def read_candidate(node: Node, space: Space) -> Candidate:
    """Values need not be on the grid. What is left out is at its default, or is not passed."""
    given = {}
    for name, entry in node.entries().items():
        if name not in space.by_name:
            raise entry.error("this is not a parameter", suggest(name, space.by_name))
        if entry.content is not None:
            given[name] = _value(entry, space.by_name[name])
    candidate = space.without_inactive(given)
    for rule in space.forbidden:
        if rule.holds(space.effective(candidate)):
            unset = [name for name in rule.names if name in space.defaults.keys() - given.keys()]
            cause = f", with the default of {unset[0]}" if unset else ""
            problem = f"this is forbidden by `{rule.text}`{cause}"
            raise node.error(problem, "Change it, or the rule.")
    return candidate


def _with_default(parameter: Parameter, node: Node) -> Parameter:
    """Unlike for other keys, `null` is a value here: many a function's default is None."""
    for key, entry in node.entries().items() if node.is_mapping else ():
        if key.lower() == "default" and entry.content is not None:
            return replace(parameter, default=_default(entry, parameter))
    return parameter


def _default(node: Node, parameter: Parameter) -> Value:
    """Any value will do. One of the parameter's own in another spelling takes the parameter's."""
    value, span = node.value(), parameter.range
    if value == "~" and value not in parameter.values:  # YAML's other spelling
        return typed("null")
    if value not in parameter.values:
        listed = {SWITCHES.get(own.lower()): own for own in parameter.values}
        is_switch = len(parameter.values) == 2 and listed.keys() == {True, False}
        if is_switch and value.lower() in SWITCHES:
            return listed[node.switch()]
        if parameter.is_ordered and isinstance(value.data, str) and not parameter.variables:
            number = typed(value.replace("_", ""))  # also one in quotes
            node = node if number.number is None else replace(node, content=number)
    default = _value(node, parameter, takes_words=True)
    if span and span.integer and span.low < (default.number or span.low) < span.high:
        node.integer()
    return default


def _value(node: Node, parameter: Parameter, takes_words: bool = False) -> Value:
    text, value = node.text(), node.value()
    if parameter.variables:
        with node.blamed():
            return parameter.formula(value)
    if parameter.is_ordered and value not in (*parameter.values, parameter.default):
        if number_marks.is_marked(text):
            node.number()  # refuses it
        if parameter.range and isinstance(value.data, str) and typed(text).number is not None:
            value = typed(text)  # a number in quotes
        if parameter.range and value.number is None and not takes_words:
            remedy = "Give a number, or leave it out. The solver's own value goes in `default`."
            raise node.error(f"'{value}' is not a number", remedy)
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
        span = read_range(keys)
        values = listed_values(span, keys)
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
