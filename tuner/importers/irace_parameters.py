"""Read irace's parameters.txt, its forbidden rules and its table of configurations."""

import re
from graphlib import CycleError, TopologicalSorter
from math import trunc
from pathlib import Path

from tuner.importers.draft import Definition, Draft, Line, lines_of, literal, own_name
from tuner.importers.r_conditions import condition
from tuner.importers.r_syntax import Term, names_in, parse_term
from tuner.importers.r_values import Span, span
from tuner.scenario.node import Node
from tuner.scenario.template import shell_words

PARAMETER_LINE = re.compile(r'([\w.]+)\s+"([^"]*)"\s+([cCoO]|[iIrR](?:,log)?)\s*\(([^|]*)\)')
DIGITS_NOTE = "digits is not carried over: reals get about four significant digits"

_FIELD = re.compile(r'(?:"[^"]*"|[^,"])*+')
_EXAMPLE = 'Write it like: width "--width " i (1, 64) | mode == "deep"'

Bounds = tuple[Term, Term]


def read_parameters(draft: Draft, path: Path, named_at: Node, is_aclib: bool) -> None:
    """Adds the file's parameters and forbidden rules to the draft."""
    sections: dict[str, list[Line]] = {"": [], "[forbidden]": [], "[global]": []}
    current = sections[""]
    for line in lines_of(path, named_at):
        if line.text.lower() in sections:
            current = sections[line.text.lower()]
        else:
            current.append(line)
    bounds: dict[str, Bounds] = {}
    conditions: dict[str, Term] = {}
    for line in sections[""]:
        _read_line(draft, line, is_aclib, bounds, conditions)
    if not draft.parameters:
        raise Node(None, path, 1).error("there are no parameters", _EXAMPLE)
    for name, term in conditions.items():
        at = draft.parameters[name].at
        draft.parameters[name].when = Line(condition(term, draft, at), at)
    for name in _parents_first(draft, bounds):
        _set_ends(draft, name, bounds[name])
    read_forbidden(draft, sections["[forbidden]"])
    for line in sections["[global]"]:
        if not re.fullmatch(r"digits\s*=\s*\d+", line.text):
            raise line.at.error("[global] holds only digits", "Write it like: digits = 4")
        draft.note(line.at, DIGITS_NOTE)


def read_forbidden(draft: Draft, lines: list[Line]) -> None:
    for text, at in lines:
        draft.forbidden.append(Line(condition(parse_term(text, at), draft, at), at))


def read_configurations(draft: Draft, path: Path, named_at: Node) -> list[tuple[dict, Node]]:
    """Each row's values, without those that are NA."""
    lines = lines_of(path, named_at)
    names = shell_words(*lines[0]) if lines else []
    fixed = {name: p.values[0] for name, p in draft.parameters.items() if len(p.values) == 1}
    rows = []
    for text, at in lines[1:]:
        cells = shell_words(text, at)
        if len(cells) - len(names) not in (0, 1):  # one more is a row's label
            problem = f"this row has {len(cells)} values, but the header has {len(names)}"
            raise at.error(problem, "Write NA for an inactive parameter.")
        pairs = zip(names, cells[len(cells) - len(names) :], strict=True)
        given = {name: cell for name, cell in pairs if cell not in ("NA", "<NA>")}
        rows.append((fixed | given, at))
    return rows


def _read_line(
    draft: Draft, line: Line, is_aclib: bool, bounds: dict[str, Bounds], conditions: dict[str, Term]
) -> None:
    text, at = line
    match = PARAMETER_LINE.match(text)
    rest = text[match.end() :].strip() if match else ""
    if not match or rest[:1] not in ("", "|"):
        raise at.error("cannot read this parameter", _EXAMPLE)
    name, switch, kind, domain = match[1], match[2], match[3].lower(), match[4]
    when = parse_term(rest[1:], at) if rest else Term(True)
    if when == Term(False):
        draft.note(at, f"{name} is never active, and is left out")
        return
    if when != Term(True):
        conditions[name] = when
    switch = f"-{switch.strip()} " if is_aclib else re.sub(r"\s+$", " ", switch.lstrip())
    definition = Definition(at, f"{literal(switch)}{{value}}", integer=kind[0] == "i")
    if kind in ("c", "o"):
        definition.values = _values(domain, at)
    else:
        definition.log = kind.endswith("log")
        bounds[name] = _bounds(domain, at)
    draft.note_shell_signs(at, " ".join([switch, *definition.values]))
    draft.define(name, definition)


def _values(domain: str, at: Node) -> list[str]:
    if domain.count('"') % 2 or not domain.strip():
        raise at.error("cannot read the values", 'Write them like (fast, "two pass").')
    values, start = [], 0
    while start <= len(domain) and (field := _FIELD.match(domain, start)):
        values.append(field[0].strip().replace('"', ""))
        start = field.end() + 1
    return values


def _bounds(domain: str, at: Node) -> Bounds:
    whole = parse_term(f"c({domain})", at)
    if whole.call != "c" or len(whole.arguments) != 2:
        raise at.error("a range has two bounds", _EXAMPLE)
    low, high = (
        parse_term(term.constant, at) if isinstance(term.constant, str) else term
        for term in whole.arguments
    )
    return low, high


def _parents_first(draft: Draft, bounds: dict[str, Bounds]) -> list[str]:
    parents = {name: names_in(low) + names_in(high) for name, (low, high) in bounds.items()}
    try:
        return [name for name in TopologicalSorter(parents).static_order() if name in bounds]
    except CycleError as error:
        cycle = error.args[1]
        problem = f"the bounds form a circle: {' -> '.join(cycle)}"
        raise draft.parameters[cycle[0]].at.error(problem, "Make one a number.") from None


def _set_ends(draft: Draft, name: str, bounds: Bounds) -> None:
    """A bound that depends on other parameters becomes the widest range, and a forbidden rule."""
    definition = draft.parameters[name]
    at, parents = definition.at, dict.fromkeys(names_in(bounds[0]) + names_in(bounds[1]))
    known: dict[str, Span] = {n: p.ends for n, p in draft.parameters.items() if p.ends}
    low, high = span(bounds[0], known, at)[0], span(bounds[1], known, at)[1]
    is_whole = definition.integer and parents
    definition.ends = (trunc(low), trunc(high)) if is_whole else (low, high)
    for sign, bound in zip("<>", bounds, strict=True):
        if names_in(bound):
            rule = _call(sign, Term(name=name), _call("trunc", bound) if is_whole else bound)
            draft.forbidden.append(Line(condition(rule, draft, at), at))
            draft.note(at, f"a dependent bound of {own_name(name)} became a forbidden rule")
    for parent in parents:  # an inactive parent makes the child inactive
        if draft.parameters[parent].when:
            definition.require(Line(f"active({own_name(parent)})", at))


def _call(function: str, *arguments: Term) -> Term:
    return Term(call=function, arguments=arguments)
