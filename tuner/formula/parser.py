"""Text to a tree. Python's grammar does the reading; only arithmetic is taken from it."""

import ast
import warnings
from collections.abc import Sequence
from keyword import iskeyword
from unicodedata import is_normalized

from tuner.errors import InputError, suggest
from tuner.formula.machine import LIMIT
from tuner.formula.tree import ARITIES, FUNCTIONS, NEGATE, Tree

MAX_LENGTH = 10_000
MAX_SIZE = 200

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_GRAMMAR = f"Write it like 2 * x + y ** 2, with + - * / ** and {', '.join(FUNCTIONS)}."


def is_variable_name(name: str) -> bool:
    is_taken = iskeyword(name) or name in ARITIES
    return name.isidentifier() and is_normalized("NFKC", name) and not is_taken


def parse(text: str, variables: Sequence[str]) -> Tree:
    too_long = InputError(
        f"the formula has over {MAX_SIZE} symbols or {MAX_LENGTH} characters",
        "Compute a part of it in the solver, as a variable.",
    )
    if len(text) > MAX_LENGTH:
        raise too_long
    try:
        with warnings.catch_warnings(action="ignore"):
            source = ast.parse(" ".join(text.replace("^", "**").split()), mode="eval")
        tree = _tree(source.body, variables)
        if tree.size > MAX_SIZE:
            raise too_long
    except SyntaxError, ValueError:
        raise InputError(f"cannot read the formula '{text[:80]}'", _GRAMMAR) from None
    except RecursionError, MemoryError:
        raise too_long from None
    return tree


def _tree(node: ast.expr, variables: Sequence[str]) -> Tree:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            if number > LIMIT:
                raise InputError(f"a number is above {LIMIT:g}", "Use a smaller one.")
            return Tree(float(number))
        case ast.Name(id=name):
            if name not in variables:
                raise InputError(f"'{name}' is not a variable", suggest(name, variables))
            return Tree(name)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _tree(operand, variables)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _tree(operand, variables)
            return Tree(NEGATE, (inner,)) if inner.number is None else Tree(-inner.number)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _SIGNS:
            return Tree(_SIGNS[type(sign)], (_tree(left, variables), _tree(right, variables)))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            if name not in FUNCTIONS:
                raise InputError(f"'{name}' is not a function", suggest(name, FUNCTIONS))
            if len(arguments) != ARITIES[name]:
                example = f"{name}({', '.join('xy'[: ARITIES[name]])})"
                raise InputError(f"wrong arguments for {name}", f"Write it like {example}.")
            return Tree(name, tuple(_tree(argument, variables) for argument in arguments))
    raise InputError(f"'{ast.unparse(node)[:80]}' is not arithmetic", _GRAMMAR)
