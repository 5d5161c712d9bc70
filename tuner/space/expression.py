"""Conditions over parameters. They are parsed here and never run as Python.

An inactive parameter makes a comparison unknown, as NA does in R, and only a condition that is
known to be true holds.
"""

import math
import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, suggest
from tuner.space.program import (
    ARITHMETIC,
    TRUE,
    UNKNOWN,
    Node,
    Program,
    compile_node,
    read_number,
    run_on,
    view,
)
from tuner.space.values import Value, typed

MAX_LENGTH = 20_000
MAX_DEPTH = 40
_MOST_REMEMBERED = 1000

Values = Mapping[str, Value | None]

_TOKEN = (
    r"""(?P<text>"[^"]*"|'[^']*')|(?P<name>(?:{names})(?![\w.]))"""
    r"|(?P<number>(?>\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))|(?P<word>\w[\w.]*(?:-\w[\w.]*)*)"
    r"|(?P<sign>==|!=|<=|>=|&&|\|\||\*\*|%in%|[-+*/%^<>!&|()\[\]{{}},=])|(?P<junk>\S)"
)
_KEYWORDS = ("and", "or", "not", "in")
_SPELLINGS = {"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not"}
_SPELLINGS |= {"%in%": "in", "=": "==", "^": "**"}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ROUNDINGS: dict[str, Callable[..., float]] = {"round": round, "floor": math.floor}
ROUNDINGS |= {"ceiling": math.ceil, "trunc": math.trunc}
_FUNCTIONS = ("min", "max", "abs", *ROUNDINGS)
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_ZERO = Node("constant", data=0)


class Place(NamedTuple):
    """Where the user wrote a rule."""

    file: Path | None = None
    line: int | None = None
    key: str = ""


@dataclass(frozen=True)
class Expression:
    """A parsed condition, and the `names` of the parameters in it."""

    text: str
    names: tuple[str, ...]
    node: Node
    place: Place = field(default_factory=Place)

    def truth(self, values: Values) -> bool | None:
        """None if it is unknown."""
        own, known = tuple(map(values.get, self.names)), self._remembered
        if own not in known:
            if len(known) == _MOST_REMEMBERED:
                known.clear()
            truth = run_on(self._program, dict(zip(self.names, own, strict=True)))
            known[own] = None if truth == UNKNOWN else truth == TRUE
        return known[own]

    def holds(self, values: Values) -> bool:
        return self.truth(values) is True

    def unless(self) -> Expression:
        """Holds exactly where this one does not, even where this one is unknown.

        It keeps the text that the user wrote, for messages.
        """
        return replace(self, node=_not(Node("holds", (self.node,))))

    @cached_property
    def _program(self) -> Program:
        return compile_node(self.node)

    @cached_property
    def _remembered(self) -> dict[tuple[Value | None, ...], bool | None]:
        """Arrays are slow for one candidate, and most candidates repeat each other's values."""
        return {}


def parse_expression(text: str, listed: Mapping[str, Collection[Value]]) -> Expression:
    """`listed` gives each parameter's values; a range has none."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the expression has over {MAX_LENGTH} characters", "Split it up.")
    parser = _Parser(text, listed)
    term = parser.disjunction()
    parser.expect("")
    node = parser.truth(term)
    return Expression(text, tuple(parser.names), node)


class _Term(NamedTuple):
    node: Node | None = None  # set unless the term is just a parameter or a text
    is_truth: bool = False  # of the node, which is a number otherwise
    name: str | None = None
    text: str | None = None
    is_bare: bool = False  # a text without quotes, which must be a value of the other side


class _Parser:
    def __init__(self, text: str, listed: Mapping[str, Collection[Value]]) -> None:
        self.listed = listed
        self.names: dict[str, None] = {}
        self.reads: dict[tuple[str, str], Node] = {}
        self.depth = 0
        # Longest first, so that `a-b` is one name if there is such a parameter.
        used = sorted((name for name in listed if name in text), key=len, reverse=True)
        pattern = _TOKEN.format(names="|".join(map(re.escape, used)) or "(?!)")
        self.tokens = [_classify(match) for match in re.finditer(pattern, text)] + [("sign", "")]
        self.tokens.reverse()

    def take(self, signs: Collection[str]) -> str | None:
        kind, text = self.tokens[-1]
        return self.tokens.pop()[1] if kind == "sign" and text in signs else None

    def expect(self, sign: str) -> None:
        if self.take([sign]) is None:
            raise self.unexpected(f"'{sign}'" if sign else "the end, or an operator")

    def unexpected(self, expected: str) -> InputError:
        found = f"'{self.tokens[-1][1]}'" if self.tokens[-1][1] else "the end"
        example = 'Write it like: mode == "fast" and width > 8'
        if found == "','":
            example = "Write numbers with no decimal comma and no thousands mark."
        return InputError(f"expected {expected}, but found {found}", example)

    def not_bare(self, term: _Term) -> _Term:
        if term.is_bare:
            word = term.text or ""
            raise InputError(f"'{word}' is not a parameter", suggest(word, self.listed))
        return term

    def number(self, term: _Term, kind: str = "number") -> Node:
        """A parameter or a text gives that kind of view of itself."""
        if term.node:
            return Node("as number", (term.node,)) if term.is_truth else term.node
        if term.name is None:
            return Node("constant", data=view(kind, term.text))
        return self.reads.setdefault((kind, term.name), Node(kind, data=term.name))

    def truth(self, term: _Term) -> Node:
        if term.node and term.is_truth:
            return term.node
        return _not(Node("==", (self.number(self.not_bare(term), "switch"), _ZERO)))

    def nested(self, parse: Callable[[], _Term]) -> _Term:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"the expression is nested over {MAX_DEPTH} deep", "Flatten it.")
        term = parse()
        self.depth -= 1
        return term

    def disjunction(self) -> _Term:
        return self.joined("or", lambda: self.joined("and", self.negation))

    def joined(self, keyword: str, parse: Callable[[], _Term]) -> _Term:
        terms = [parse()]
        while self.take([keyword]):
            terms.append(parse())
        return terms[0] if len(terms) == 1 else _joined(keyword, list(map(self.truth, terms)))

    def negation(self) -> _Term:
        if not self.take(["not"]):
            return self.comparison()
        return _Term(_not(self.truth(self.nested(self.negation))), is_truth=True)

    def comparison(self) -> _Term:
        left = self.sum()
        if self.take(["not"]):
            self.expect("in")
            return _Term(_not(self.membership(left)), is_truth=True)
        if self.take(["in"]):
            return _Term(self.membership(left), is_truth=True)
        comparisons = []
        while sign := self.take(["==", "!=", *ORDERINGS]):
            right = self.sum()
            comparisons.append(self.compare(sign, left, right))
            left = right
        return _joined("and", comparisons) if comparisons else left

    def compare(self, sign: str, left: _Term, right: _Term) -> Node:
        if sign in ORDERINGS:
            self.check_numbers([left, right])
            a, b = self.number(left), self.number(right)
            node = _compared("<", a, b) if sign in ("<", ">=") else _compared("<", b, a)
        else:
            self.check_values(left, [right])
            self.check_values(right, [left])
            node = self.equal(left, right)
        return _not(node) if sign in ("!=", "<=", ">=") else node

    def equal(self, *terms: _Term) -> Node:
        """A quoted number equals a value only if both are spelled alike."""
        is_spelled = all(term.node is None for term in terms)
        is_quoted = any(t.text and typed(t.text).number is not None for t in terms)
        kind = "spelling" if is_spelled and is_quoted else "identity"
        return _compared("==", *(self.number(term, kind) for term in terms))

    def membership(self, left: _Term) -> Node:
        if self.tokens[-1] == ("word", "c"):  # R's way to write a list
            self.tokens.pop()
        items = self.items()
        self.check_values(self.not_bare(left), items)
        return Node("holds", (Node("or", tuple(self.equal(left, item) for item in items)),))

    def check_values(self, subject: _Term, others: list[_Term]) -> None:
        """A misspelt value would make the condition false without a word, so refuse it."""
        if subject.name is None:
            for other in others:
                self.not_bare(other)
            return
        known = self.listed[subject.name]
        unlisted = [o for o in others if o.text is not None and o.text not in known]
        # A quoted unknown value beside real values is one that was taken off the list.
        if unlisted and (len(unlisted) == len(others) or any(o.is_bare for o in unlisted)):
            word = unlisted[0].text or ""
            remedy = suggest(word, known) if known else "Compare it with a number."
            raise InputError(f"'{word}' is not a value of {subject.name}", remedy)

    def items(self) -> list[_Term]:
        opening = self.take(_BRACKETS)
        if not opening:
            raise self.unexpected("a list in brackets")
        items = [self.nested(self.sum)]
        while self.take([","]):
            items.append(self.nested(self.sum))
        self.expect(_BRACKETS[opening])
        return items

    def sum(self) -> _Term:
        return self.chain(["+", "-"], lambda: self.chain(["*", "/", "%"], self.power))

    def chain(self, signs: Collection[str], parse: Callable[[], _Term]) -> _Term:
        total = parse()
        while sign := self.take(signs):
            total = self.calculate(sign, [total, parse()])
        return total

    def power(self) -> _Term:
        if self.take(["-"]):
            inner = self.nested(self.power)
            if inner.is_bare:  # a value such as -no-elim
                return _Term(text=f"-{inner.text}", is_bare=True)
            if inner.node and inner.node.kind == "constant":
                return _Term(Node("constant", data=-inner.node.data))
            return self.calculate("-", [_Term(_ZERO), inner])
        base = self.atom()
        if self.take(["**"]):
            return self.calculate("**", [base, self.nested(self.power)])
        return base

    def calculate(self, kind: str, terms: list[_Term]) -> _Term:
        self.check_numbers(terms)
        first, *rest = map(self.number, terms)
        if not rest:
            return _Term(Node(kind, (first,)))
        return _Term(reduce(lambda total, node: Node(kind, (total, node)), rest, first))

    def check_numbers(self, terms: list[_Term]) -> None:
        for term in map(self.not_bare, terms):
            known = self.listed[term.name] if term.name else ()
            is_words = known and all(value.number is None for value in known)
            if is_words or (term.text is not None and typed(term.text).number is None):
                raise InputError(f"'{term.name or term.text}' is not a number", "Use == or in.")

    def atom(self) -> _Term:
        if self.take(["("]):
            inner = self.nested(self.disjunction)
            self.expect(")")
            return inner
        if self.tokens[-1][0] in ("sign", "junk"):
            raise self.unexpected("a parameter or a value")
        kind, text = self.tokens.pop()
        if kind == "name":
            self.names[text] = None
            return _Term(name=text)
        if kind == "number":
            return _Term(Node("constant", data=read_number(text)))
        if kind == "word" and self.tokens[-1] == ("sign", "("):
            return self.call(text)
        return _Term(text=text if kind == "word" else text[1:-1], is_bare=kind == "word")

    def call(self, function: str) -> _Term:
        if function == "active":
            subject = self.number(self.not_bare(self.atom()), "presence")
            return _Term(Node("known", (subject,)), is_truth=True)
        if function not in _FUNCTIONS:
            remedy = suggest(function, [*_FUNCTIONS, "active"])
            raise InputError(f"there is no function '{function}'", remedy)
        arguments = self.items()
        if (function in ("min", "max")) == (len(arguments) == 1):
            raise InputError(f"{function} cannot take {len(arguments)} arguments", "See the docs.")
        return self.calculate(function, arguments)


def _classify(match: re.Match[str]) -> tuple[str, str]:
    kind, text = match.lastgroup or "junk", match.group()
    if kind == "word" and text.lower() in _KEYWORDS:
        return "sign", text.lower()
    return kind, _SPELLINGS.get(text, text) if kind == "sign" else text


def _not(node: Node) -> Node:
    return node.parts[0] if node.kind == "not" else Node("not", (node,))


def _joined(keyword: str, nodes: Sequence[Node]) -> _Term:
    return _Term(Node(keyword, tuple(nodes)) if len(nodes) > 1 else nodes[0], is_truth=True)


def _compared(kind: str, a: Node, b: Node) -> Node:
    """Calculated numbers are compared by their difference, which is free of rounding noise."""
    if a.kind in ARITHMETIC or b.kind in ARITHMETIC:
        a, b = Node("-", (a, b)), _ZERO
    return Node(kind, (a, b))
