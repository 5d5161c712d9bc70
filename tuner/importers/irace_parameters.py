"""Read irace's parameters.txt, its forbidden rules and its table of configurations."""

import re
from graphlib import CycleError, TopologicalSorter
from math import trunc
from pathlib import Path

from tuner.importers.draft import Definition, Draft, own_name
from tuner.importers.files import Line, lines_of, refuse_misread_ends, refuse_split_number, text_of
from tuner.importers.irace_words import set_words
from tuner.importers.r_conditions import condition
from tuner.importers.r_syntax import Term, names_in, parse_term, parse_terms
from tuner.importers.r_values import Span, span
from tuner.scenario.node import Node
from tuner.scenario.template import shell_words
from tuner.space.values import typed

PARAMETER_LINE = re.compile(r'([\w.]+)\s+"([^"]*)"\s+([cCoO]|[iIrR](?:,log)?)\s*\(([^|]*)\)')
MAX_STEPS = 1000  # beyond this, our own rounding is about as coarse as irace's

_FIELD = re.compile(r'"([^"]*)"|([^,\s][^,]*)')
_EXAMPLE = 'Write it like: width "--width " i (1, 64) | mode == "deep"'

Bounds = tuple[Term, Term]


def read_parameters(draft: Draft, path: Path, named_at: Node, is_aclib: bool) -> None:
    """Adds the file's parameters and forbidden rules to a draft that has its command."""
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
    set_words(draft)
    for name, term in conditions.items():
        at = draft.parameters[name].at
        draft.parameters[name].when = Line(condition(term, draft, at), at)
    for name in _parents_first(draft, bounds):
        _set_ends(draft, name, bounds[name])
    for text, at in sections["[forbidden]"]:
        _forbid(draft, parse_term(text, at), at)
    for text, at in sections["[global]"]:
        if not (match := re.fullmatch(r"digits\s*=\s*(1[0-5]|[0-9])", text)):
            raise at.error("[global] holds only digits, up to 15", "Write it like: digits = 4")
        set_digits(draft, int(match[1]), at)


def read_forbidden(draft: Draft, path: Path, named_at: Node) -> None:
    """The separate file of irace 3."""
    for term, at in parse_terms(text_of(path, named_at), Node(None, path, 1)):
        _forbid(draft, term, at)


def set_digits(draft: Draft, digits: int, at: Node) -> None:
    """Few decimal places become a step, so that the runner gets only values that irace gives."""
    step, stepped = float(f"1e-{digits}"), []
    for name, definition in draft.parameters.items():
        if definition.ends and not (definition.integer or definition.log):
            low, high = definition.ends
            if round(low, digits) == low and 0 < high - low <= MAX_STEPS * step:
                definition.step = step
                stepped.append(own_name(name))
    outcome = (
        f"became the step of {', '.join(stepped)}: other" if stepped else "is not carried over:"
    )
    draft.note(at, f"digits {outcome} reals get about four significant digits")


def read_configurations(draft: Draft, path: Path, named_at: Node) -> list[tuple[dict, Node]]:
    """Each row's values, without those that are NA."""
    lines = [Line(text.replace("\xa0", " "), at) for text, at in lines_of(path, named_at)]
    if len(lines) < 2:
        draft.note(named_at, f"there is no configuration in {path}")
        return []
    names = shell_words(*lines[0])
    if twice := next((name for i, name in enumerate(names) if name in names[:i]), None):
        raise lines[0].at.error(f"the column {twice} appears twice", "Remove one.")
    fixed = {name: p.only_value for name, p in draft.parameters.items() if p.only_value is not None}
    rows = []
    for text, at in lines[1:]:
        cells = shell_words(text, at)
        if len(cells) - len(names) not in (0, 1):  # one more is a row's label
            problem = f"this row has {len(cells)} values, but the header has {len(names)}"
            raise at.error(problem, "Write NA for an inactive parameter.")
        pairs = zip(names, cells[len(cells) - len(names) :], strict=True)
        given = {
            name: draft.definition(name, at).own_value(cell)
            for name, cell in pairs
            if cell not in ("NA", "<NA>")
        }
        rows.append((fixed | given, at))
    return rows


def _forbid(draft: Draft, rule: Term, at: Node) -> None:
    draft.forbidden.append(Line(condition(rule, draft, at), at))


def _read_line(
    draft: Draft, line: Line, is_aclib: bool, bounds: dict[str, Bounds], conditions: dict[str, Term]
) -> None:
    """Leaves the switch and the values as they are written."""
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
    definition = Definition(at, f"-{switch} " if is_aclib else switch, integer=kind[0] == "i")
    if kind in ("c", "o"):
        definition.values = _values(domain, at)
    else:
        definition.log = kind.endswith("log")
        bounds[name] = _bounds(domain, at)
        ends = [typed(end.strip(' "')).data for end in domain.split(",")]
        if definition.integer and list(map(type, ends)) == [int, int]:
            definition.ends = ends[0], ends[1]  # R's numbers would lose digits of 64 bits
            del bounds[name]
    draft.define(name, definition)


def _values(domain: str, at: Node) -> list[str]:
    """As in irace, an empty value needs its quotes: a stray comma adds none."""
    refuse_split_number(domain, at)
    values = [quoted or bare.rstrip() for quoted, bare in _FIELD.findall(domain)]
    if domain.count('"') % 2 or not values:
        raise at.error("cannot read the values", 'Write them like (fast, "two pass").')
    return values


def _bounds(domain: str, at: Node) -> Bounds:
    refuse_misread_ends(domain, at)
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
            _forbid(draft, rule, at)
            draft.note(at, f"a dependent bound of {own_name(name)} became a forbidden rule")
    for parent in parents:  # an inactive parent makes the child inactive
        if draft.parameters[parent].when:
            definition.require(Line(f"active({own_name(parent)})", at))


def _call(function: str, *arguments: Term) -> Term:
    return Term(call=function, arguments=arguments)
