import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.errors import InputError
from tuner.formula import Formula
from tuner.formula.algebra import signature, simplify
from tuner.formula.machine import LIMIT
from tuner.formula.parser import parse
from tuner.formula.tree import ARITIES, NEGATE, Tree, write
from tuner.problems.heuristic import apply, load_heuristic

XY = ("x", "y")


def trees(symbols=tuple(ARITIES), numbers=(0.0, 1.0, 2.0, -3.0, 0.5, 1e-7, 1e90)):
    def grow(branches):
        return st.builds(
            lambda symbol, a, b: Tree(symbol, (a, b)[: ARITIES[symbol]]),
            st.sampled_from(symbols),
            branches,
            branches,
        ).filter(lambda tree: tree.symbol != NEGATE or tree.branches[0].number is None)

    return st.recursive(st.sampled_from([*XY, *numbers]).map(Tree), grow, max_leaves=8)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1000 * x + y - 1", 1996),
        ("x - y - 1", 4),
        ("-x ** 2", -4),
        ("y^3 - y", -24),
        ("2 ** x ** 3", 256),
        ("min(x, y) * max(x, y) / abs(y)", -2),
        ("sign(y) + sqrt(8 * x) + log(exp(y))", 0),
        (" x\r\n + 1e-1", 2.1),
        ("x / 0", LIMIT),
        ("y / 0", -LIMIT),
        ("0 / (x - x)", 0),
        ("0 ** y", LIMIT),
        ("exp(1000 * x) * exp(1000 * x)", LIMIT),
        ("y ** 1001", -LIMIT),
        ("log(0)", -LIMIT),
        ("sqrt(3 * y)", 3),
    ],
)
def test_values(text, expected):
    assert Formula(text, XY)(2, -3) == pytest.approx(expected)


def test_variables_go_by_position_or_keyword_and_may_be_arrays():
    formula = Formula("x - Δl", ("x", "Δl"))
    assert formula(5, 2) == formula(5, Δl=2) == formula(Δl=2, x=5) == 3
    assert formula(np.array([5, 6]), 2).tolist() == [3, 4]
    for values, named in [((1,), {}), ((1, 2, 3), {}), ((1, 2), {"x": 1}), ((1,), {"z": 1})]:
        with pytest.raises(TypeError, match="x, Δl"):
            formula(*values, **named)


def test_a_formula_travels_as_text_and_as_a_function():
    formula = pickle.loads(pickle.dumps(Formula("x*y", XY)))
    assert (json.dumps(formula), formula(2, 3)) == ('"x*y"', 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x +", "cannot read"),
        ("", "cannot read"),
        ("1000 x", "cannot read"),
        ("xx", "Did you mean 'x'"),
        ("sin(x)", "not a function"),
        ("min(x)", r"min\(x, y\)"),
        ("x.real", "not arithmetic"),
        ("x if y else 1", "not arithmetic"),
        ("'text'", "not arithmetic"),
        ("1e999", "above"),
        pytest.param("+".join("x" * 150), "over 200", id="long"),
        pytest.param("+".join("x" * 4000), "over 200", id="deep"),
    ],
)
def test_anything_but_arithmetic_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Formula(text, XY)


@given(trees())
def test_written_text_reads_back_as_the_same_tree(tree):
    assert parse(write(tree), XY) == tree


@given(trees(), st.floats(), st.floats())
def test_every_value_is_finite_and_the_kernels_agree(tree, x, y):
    formula = Formula(write(tree), XY)
    assert math.isfinite(formula(x, y))
    assert apply(load_heuristic(formula), (x, y)) == pytest.approx(formula(x, y))


@given(trees(("+", "-", "*", "min", "max", NEGATE), (0.0, 1.0, -1.0)))
def test_simplifying_keeps_the_function(tree):
    short = simplify(tree)
    assert short.size <= tree.size
    assert Formula(write(short), XY)(3, -7) == Formula(write(tree), XY)(3, -7)


def test_folded_constants_stay_readable():
    assert write(simplify(parse("x * (1 / 0) + 1 / 3", XY))) == "x * 1000000000000000 + 0.333"


def test_equal_functions_share_a_signature():
    texts = ["2 * x + y", "y + x + x", "(4 * x + 2 * y) / 2", "2 * abs(x) + y", "2.001 * x + y"]
    signatures = [signature(parse(text, XY), XY) for text in texts]
    assert [signatures.index(each) for each in signatures] == [0, 0, 0, 3, 4]
