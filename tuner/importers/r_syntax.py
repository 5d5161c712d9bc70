"""Parse the little R that irace's files need: assignments, operators and calls."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tuner.errors import InputError
from tuner.scenario.node import Node

MAX_DEPTH = 100

Constant = float | str | bool | None  # None is NA

_TOKEN = re.compile(
    r"""[^\S\n]+|\#.*|(?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
    r"|(?P<number>(?>[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?(?![\w.]))"
    r"|(?P<name>[\w.]+|`[\w.]+`)|(?P<sign><-|[=!<>]=|&&|\|\||\*\*|%in%|%%|[\s\S])"
)
_SPELLINGS = {"&&": "&", "||": "|", "**": "^", "<-": "=", "\n": ";"}
_WORDS: dict[str, Constant] = {"TRUE": True, "FALSE": False, "NA": None, "NULL": None}
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'", " ": " "}
_BINDING = {"|": 1, "&": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7, "%%": 7, ":": 8, "^": 10}
_BINDING |= dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 4)
_PREFIX_BINDING = {"!": 3, "-": 9, "+": 9}
_NOT_RUN = "R code is never run here: write plain values, as in maxExperiments = 1000"


class Term(NamedTuple):
    """A constant, a name, or a call; an operator is a call of its sign."""

    constant: Constant = None
    name: str = ""
    call: str = ""
    arguments: tuple[Term, ...] = ()
    depth: int = 0


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def parse_term(text: str, at: Node) -> Term:
    parser = _Parser(text, at)
    term = parser.term()
    parser.take(";")
    parser.expect("")
    return term


def parse_terms(text: str, at: Node) -> Iterator[tuple[Term, Node]]:
    """Each expression of a file, and its place. One may take several lines."""
    parser = _Parser(text, at)
    for start in parser.statements():
        yield parser.term(), start


def parse_assignments(text: str, at: Node) -> Iterator[tuple[str, Term, Node]]:
    """The name, the value and the place of each `name = value`."""
    parser = _Parser(text, at)
    for start in parser.statements():
        if parser.tokens[-1].kind != "name":
            raise parser.unexpected("a name")
        name = parser.tokens.pop().text.strip("`")
        parser.expect("=")
        yield name, parser.term(), start


def names_in(term: Term) -> list[str]:
    inner = [name for argument in term.arguments for name in names_in(argument)]
    return [term.name] if term.name else list(dict.fromkeys(inner))


def _tokens(text: str, line: int) -> Iterator[_Token]:
    """A line ends a statement, unless a bracket is open or an operator waits for more."""
    open_brackets, may_end = 0, False
    for match in _TOKEN.finditer(text):
        kind, word = match.lastgroup, match[0]
        if kind and (word != "\n" or (may_end and not open_brackets)):
            yield _Token(kind, _SPELLINGS.get(word, word), line)
            open_brackets += (word == "(") - (word == ")")
            may_end = kind != "sign" or word == ")"
        if kind == "sign" and word in ("'", '"'):  # never closed, so nothing after it counts
            break
        line += word.count("\n")
    yield _Token("sign", "", line - text.endswith("\n") or 1)


class _Parser:
    def __init__(self, text: str, at: Node) -> None:
        self.at = at
        self.tokens = list(_tokens(text, at.line or 1))[::-1]

    def here(self) -> Node:
        return replace(self.at, line=self.tokens[-1].line)

    def statements(self) -> Iterator[Node]:
        """Yields where each starts, for the caller to read it."""
        while not self.take(""):
            if not self.take(";"):
                yield self.here()
                if self.tokens[-1].text:
                    self.expect(";")

    def take(self, sign: str) -> bool:
        is_next = self.tokens[-1].text == sign
        if is_next and sign:
            self.tokens.pop()
        return is_next

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise self.unexpected(f"'{sign}'" if sign.strip(";") else "the end of the line")

    def unexpected(self, expected: str) -> InputError:
        text = self.tokens[-1].text
        if text in ("'", '"'):
            return self.here().error("a quote is never closed", "Close it.")
        found = repr(text[:40]) if text.strip(";") else "the end of the line"
        return self.here().error(f"expected {expected}, but found {found}", _NOT_RUN)

    def term(self, binding: int = 0, depth: int = 0) -> Term:
        self.check_depth(depth)
        left = self.operand(depth)
        while _BINDING.get(sign := self.tokens[-1].text, 0) > binding:
            self.tokens.pop()
            right = self.term(_BINDING[sign] - (sign == "^"), depth + 1)  # ^ groups to the right
            left = self.call(sign, [left, right])
        return left

    def operand(self, depth: int) -> Term:
        kind, text, _ = self.tokens[-1]
        if kind == "sign" and text != "(" and text not in _PREFIX_BINDING:
            raise self.unexpected("a value")
        if kind == "text":
            unescaped = re.sub(r"\\(.)", self.unescape, text[1:-1])
            self.tokens.pop()
            return Term(unescaped)
        if text == "function":
            raise self.here().error("an R function cannot be carried over", _NOT_RUN)
        self.tokens.pop()
        if kind == "number":
            return Term(float(text.removesuffix("L")))
        if text in _PREFIX_BINDING:
            inner = self.term(_PREFIX_BINDING[text], depth + 1)
            return inner if text == "+" else self.call(text, [inner])
        if text == "(":
            inner = self.term(0, depth + 1)
            self.expect(")")
            return inner
        if self.take("("):
            return self.call(text, self.arguments(depth))
        return Term(_WORDS[text]) if text in _WORDS else Term(name=text.strip("`"))

    def arguments(self, depth: int) -> list[Term]:
        arguments: list[Term] = []
        while not self.take(")"):
            if arguments:
                self.expect(",")
            arguments.append(self.term(0, depth + 1))
        return arguments

    def call(self, function: str, arguments: list[Term]) -> Term:
        depth = 1 + max((argument.depth for argument in arguments), default=0)
        self.check_depth(depth)
        return Term(call=function, arguments=tuple(arguments), depth=depth)

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.here().error(f"the expression is over {MAX_DEPTH} deep", "Split it up.")

    def unescape(self, match: re.Match[str]) -> str:
        if match[1] not in _ESCAPES:
            raise self.here().error(f"cannot read the escape {match[0]}", "In a path, write /.")
        return _ESCAPES[match[1]]
