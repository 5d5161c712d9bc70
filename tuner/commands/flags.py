"""A candidate's changes, spelled as the solver gets them."""

import shlex
from itertools import pairwise

from tuner.scenario.model import Scenario
from tuner.scenario.template import fill, is_option, names_itself, placeholders
from tuner.scenario.without_secrets import solver_without_keys
from tuner.space.values import Candidate, Value


def as_flags(scenario: Scenario, candidate: Candidate) -> list[str]:
    """One text for each value that differs from the baseline's, quoted for a shell."""
    return [
        shlex.join(_words(scenario, name, value)) or f"{name}={shlex.quote(value)}"
        for name, value in scenario.changes(candidate).items()
        if not _is_absent(scenario, name, value)
    ]


def left_out(scenario: Scenario, candidate: Candidate) -> list[str]:
    """The other changes: parameters that give the solver no word at all."""
    changes = scenario.changes(candidate).items()
    absent = [name for name, value in changes if _is_absent(scenario, name, value)]
    return [*scenario.left_out(candidate), *absent]


def _is_absent(scenario: Scenario, name: str, value: Value) -> bool:
    return not value and _flag(scenario, name) == ["{value}"]


def _flag(scenario: Scenario, name: str) -> list[str]:
    """The templates of its words in {params}; none if it reaches the solver in another way."""
    solver = scenario.solver
    has_params = any("params" in placeholders(template) for template in solver.command)
    is_in_params = has_params and name not in solver.placeholders
    return shlex.split(scenario.space.by_name[name].flag or solver.flag) if is_in_params else []


def _words(scenario: Scenario, name: str, value: Value) -> list[str]:
    """No words if it has no argument of its own, or if they would not show what it is."""
    words = [fill(template, {"name": name, "value": value}) for template in _flag(scenario, name)]
    for before, template in pairwise(solver_without_keys(scenario.solver).command):
        if placeholders(template) == {name} and " " not in template:
            is_value = is_option(before) and not template.startswith("-")
            words += [before] * is_value + [fill(template, {name: value})]
    return [] if words == [value] and not names_itself(value) else words
