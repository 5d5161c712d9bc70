"""Spaces as a scenario would give them, for the tests of rules and conditions."""

import numpy as np

from tuner.scenario.node import python_node
from tuner.scenario.read_space import read_candidate, read_expression, read_parameters
from tuner.space.values import as_python

REAL = {"range": [0, 1]}


def whole(low, high, **keys):
    return {"range": [low, high], "integer": True, **keys}


def names(count):
    return [f"p{n}" for n in range(count)]


def alike(count, definition):
    return dict.fromkeys(names(count), definition)


def total(count):
    return " + ".join(names(count))


def space_of(parameters, *forbidden, keep=(), baseline=None):
    space = read_parameters(python_node(parameters))
    rules = [read_expression(python_node(text), space.parameters) for text in (*forbidden, *keep)]
    kept = [rule.unless() for rule in rules[len(forbidden) :]]
    start = None if baseline is None else read_candidate(python_node(baseline), space)
    return space.narrowed([*rules[: len(forbidden)], *kept]).around(start)


def values(space, points):
    return [as_python(candidate) for candidate in space.decode_all(points)]


def numbers(space, points):
    return np.array([list(row.values()) for row in values(space, points)])


def points_of(space, rows):
    """Also forbidden ones."""
    free = type(space)(space.parameters)
    return np.array([space.encode(read_candidate(python_node(row), free)) for row in rows])


def changes(a, b):
    return ((a != b) & ~(np.isnan(a) & np.isnan(b))).sum(axis=1)
