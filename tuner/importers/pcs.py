"""Read a PCS file, in the old form (ParamILS, SMAC 2.08) or the new."""

import re
from pathlib import Path

from tuner.errors import suggest
from tuner.importers.draft import Definition, Draft, Line, lines_of, literal, own_name
from tuner.scenario.node import Node
from tuner.space.values import plain_decimal, typed

_WORD = r"[^\s{}\[\],|=]+"
PARAMETER_LINE = re.compile(
    rf"(?P<name>(?>{_WORD}))\s*+(?P<kind>categorical|ordinal|integer|real)?\s*+"
    r"(?:\{(?P<values>[^{}]*)\}|\[(?P<ends>[^\[\]]*)\])\s*+\[(?P<default>[^\[\]]*)\]"
    r"\s*+(?P<suffix>log|il|li|i|l)?$",
    re.IGNORECASE,
)
_CLAUSE = re.compile(rf"({_WORD}?)(?:\s*(==|!=|<|>)\s*({_WORD})|\s+in\s*\{{([^{{}}]*)\}})")
_PAIR = re.compile(rf"({_WORD})\s*=\s*({_WORD})")
_HEADINGS = ("conditionals:", "conditions:", "forbidden:")
_EXAMPLE = "Write it like `mode {fast, deep} [fast]` or `width integer [2, 512] [8] log`."


def read_pcs(draft: Draft, path: Path, named_at: Node) -> None:
    """Adds the parameters and rules to the draft, and their defaults as its baseline."""
    lines = [Line(re.sub("[\"']", "", text).strip(), at) for text, at in lines_of(path, named_at)]
    defaults, rules = {}, []
    for line in lines:
        if line.text.startswith("{") or "|" in line.text:
            rules.append(line)
        elif line.text.lower() not in _HEADINGS:
            name, defaults[name] = _read_parameter(draft, line)
    if not draft.parameters:
        raise Node(None, path, 1).error("there are no parameters", _EXAMPLE)
    for line in rules:
        (_read_forbidden if line.text.startswith("{") else _read_condition)(draft, line)
    space = draft.checked_space()
    for name, default in defaults.items():
        if space.by_name[own_name(name)].spelled(typed(default)) is None:
            problem = f"the default '{default}' is not a value of {name}"
            raise draft.parameters[name].at.error(problem, "Give one of its values.")
    draft.add_candidate(space, defaults, Node(None, path))


def _read_parameter(draft: Draft, line: Line) -> tuple[str, str]:
    """Returns its name and its default."""
    if not (match := PARAMETER_LINE.match(line.text)):
        raise line.at.error("cannot read this parameter", _EXAMPLE)
    name, default = match["name"], match["default"].strip()
    kind, suffix = (match["kind"] or "").lower(), (match["suffix"] or "").lower()
    definition = Definition(line.at, "-" + literal(name).replace("\\", "\\\\") + " {value}")
    if match["values"] is not None:
        definition.values = _items(match["values"], line.at)
    elif len(ends := [_number(end, line.at) for end in _items(match["ends"], line.at)]) != 2:
        raise line.at.error("a range has two ends", _EXAMPLE)
    else:
        default = plain_decimal(_number(default, line.at))
        definition.integer, definition.log = kind == "integer" or "i" in suffix, "l" in suffix
        if ends[0] == ends[1]:
            definition.values = [plain_decimal(ends[0])]
        else:
            definition.ends = ends[0], ends[1]
    draft.define(name, definition)
    return name, default


def _read_condition(draft: Draft, line: Line) -> None:
    """As in our own conditions, `and` binds tighter than `or`."""
    child, _, rest = line.text.partition("|")
    alternatives = [
        " and ".join(_clause(draft, clause.strip(), line.at) for clause in part.split("&&"))
        for part in rest.split("||")
    ]
    draft.definition(child.strip(), line.at).require(Line(" or ".join(alternatives), line.at))


def _read_forbidden(draft: Draft, line: Line) -> None:
    if not line.text.endswith("}"):
        raise line.at.error("the brace is never closed", "Write it like {mode=fast, level=high}.")
    inner = line.text[1:-1].strip()
    pairs = [_PAIR.fullmatch(item.strip()) for item in inner.split(",")]
    if all(pairs):
        clauses = [_compare(draft, pair[1], "==", [pair[2]], line.at) for pair in pairs if pair]
        inner = " and ".join(clauses)
    draft.forbidden.append(Line(inner, line.at))  # SMAC's expressions are ours as they stand


def _clause(draft: Draft, text: str, at: Node) -> str:
    if not (match := _CLAUSE.fullmatch(text)):
        remedy = "Write it like `tol | mode in {deep}` or `tol | mode == deep && width > 8`."
        raise at.error(f"cannot read the condition '{text[:60]}'", remedy)
    if match[2]:
        return _compare(draft, match[1], match[2], [match[3]], at)
    return _compare(draft, match[1], "in", _items(match[4], at), at)


def _compare(draft: Draft, name: str, sign: str, texts: list[str], at: Node) -> str:
    values = draft.definition(name, at).values
    if not values:
        items = [plain_decimal(_number(text, at)) for text in texts]
    else:
        texts = [_listed(name, values, text, at) for text in texts]
        if sign in ("<", ">"):  # by position, which is what ordinal means
            position = values.index(texts[0])
            texts = values[:position] if sign == "<" else values[position + 1 :]
            if not texts:
                return f"{own_name(name)} != {own_name(name)}"
            sign = "in"
        items = [f'"{text}"' for text in texts]
    if sign == "in" and len(items) > 1:
        return f"{own_name(name)} in [{', '.join(items)}]"
    return f"{own_name(name)} {'==' if sign == 'in' else sign} {items[0]}"


def _listed(name: str, values: list[str], text: str, at: Node) -> str:
    """The parameter's own spelling of a value."""
    if text in values:
        return text
    number = typed(text).number
    for value in values:
        if number is not None and typed(value).number == number:
            return value
    raise at.error(f"'{text}' is not a value of {name}", suggest(text, values))


def _items(text: str, at: Node) -> list[str]:
    items = [item.strip() for item in text.split(",")]
    if not all(items):
        raise at.error("a value is empty", "Remove the extra comma, or give the value.")
    return items


def _number(text: str, at: Node) -> float:
    if (number := typed(text).number) is None:
        raise at.error(f"'{text}' is not a number", "Write it like 5, 0.1 or 1e-5.")
    return float(number)
