"""A candidate's changes, spelled as the solver gets them."""

import shlex
from itertools import pairwise

from tuner.scenario.model import Scenario
from tuner.scenario.template import fill, is_option, placeholders
from tuner.scenario.without_secrets import solver_without_keys
from tuner.space.values import Candidate, Value


def as_flags(scenario: Scenario, candidate: Candidate) -> list[str]:
    """One text for each value that differs from the baseline's, quoted for a shell."""
    return [
        shlex.join(_words(scenario, name, value)) or f"{name}={shlex.quote(value)}"
        for name, value in scenario.changes(candidate).items()
    ]


def _words(scenario: Scenario, name: str, value: Value) -> list[str]:
    """No words if it reaches the solver in another way, or if they would not show what it is."""
    command = solver_without_keys(scenario.solver).command
    for before, template in pairwise(command):
        if placeholders(template) == {name} and " " not in template:
            if template != f"{{{name}}}":
                return [fill(template, {name: value})]
            return [before, value] if is_option(before) else []
    if not any("params" in placeholders(template) for template in command):
        return []
    flag = scenario.space.by_name[name].flag or scenario.solver.flag
    words = [fill(template, {"name": name, "value": value}) for template in shlex.split(flag)]
    return [] if words == [value] and value[:1] not in "-+" else words
