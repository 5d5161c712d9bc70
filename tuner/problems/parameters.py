"""Checks the parameter values that a bundled solver is given."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.formula import Formula


class Parameter(NamedTuple):
    """One of `choices`, a formula over `variables`, or else a real number."""

    default: str | float
    meaning: str
    choices: Collection[str] = ()
    variables: tuple[str, ...] = ()


def read_parameters(
    given: Mapping[str, Any], known: Mapping[str, Parameter], is_anytime: bool = True
) -> dict[str, Any]:
    """Every known parameter's value. An anytime solver also has `work`: None unless given."""
    defaults = {name: parameter.default for name, parameter in known.items()}
    values: dict[str, Any] = defaults | ({"work": None} if is_anytime else {})
    for name, value in {**defaults, **given}.items():
        if name not in values:
            raise ValueError(f"there is no parameter {name!r}; use {', '.join(values)}")
        if name == "work":
            values[name] = positive_number(name, value)
        elif known[name].variables:
            values[name] = _formula(name, value, known[name].variables)
        elif known[name].choices:
            values[name] = _choice(name, value, known[name].choices)
        else:
            values[name] = _number(name, value)
    return values


def positive_number(name: str, value: Any) -> float:
    number = _number(name, value)
    if number <= 0:
        raise ValueError(f"{name} is {value!r}; use a number above 0")
    return number


def _number(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{name} is {value!r}; use a finite number")
    return number


def _formula(name: str, value: Any, variables: tuple[str, ...]) -> Formula:
    try:
        return Formula(str(value), variables)
    except InputError as error:
        raise ValueError(f"{name}: {error.problem}. {error.remedy}") from None


def _choice(name: str, value: Any, choices: Collection[str]) -> str:
    for choice in choices:
        if choice.lower() == str(value).lower():
            return choice
    raise ValueError(f"{name} is {value!r}; use one of {', '.join(choices)}")
