"""Pick the runner that a scenario asks for."""

from collections.abc import Callable

from tuner.runners.local import LocalRunner
from tuner.runners.protocol import Runner
from tuner.runners.table import TableRunner
from tuner.scenario.model import Scenario


def open_runner(scenario: Scenario, on_note: Callable[[str], None]) -> Runner:
    if scenario.solver.table:
        return TableRunner(scenario)
    return LocalRunner(scenario)
