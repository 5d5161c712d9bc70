"""What the commands that run a solver have in common: options, progress and the ending."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any
lazy import json

import click

from tuner.printable import printable
lazy from tuner.commands.session import Options
lazy from tuner.report.live import ProgressDisplay
lazy from tuner.report.terminal import Screen
lazy from tuner.results import types
lazy from tuner.results.folder import default_folder
lazy from tuner.results.types import Facts
lazy from tuner.scenario.load import load_scenario
lazy from tuner.scenario.model import Scenario
lazy from tuner.scenario.node import Node
lazy from tuner.scenario.yaml_file import parse_yaml
lazy from tuner.space.values import typed

NO_WINNER = 1
_OVERRIDES = ("method", "budget", "workers", "seed", "cluster")
_OPTIONS = (
    click.argument("scenario", type=click.Path(path_type=Path)),
    click.option(
        "--output",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Output folder. [default: results/SCENARIO-NAME/COMMAND]",
    ),
    click.option("--method", help="guided, f-race, t-race, halving, and others."),
    click.option("--budget", help="Runs (6000), runs per candidate (15x), '{wall_time: 2h}'."),
    click.option("--workers", metavar="N", help="Runs at once. [default: the usable cores]"),
    click.option("--seed", metavar="N", help="Decides instance order and seeds. [default: 1]"),
    click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler's address, or 'local'."),
    click.option("--fresh", is_flag=True, help="Move earlier results aside instead of resuming."),
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
)


def say(text: object) -> None:
    """Print plain text, which may hold users' own."""
    click.echo(printable(str(text)))


def load_numerics() -> None:
    """Without OpenBLAS' threads, which take a third of the start and which the tuner never uses."""
    name = "OPENBLAS_NUM_THREADS"
    if name not in os.environ:
        os.environ[name] = "1"
        import_module("scipy.special")
        del os.environ[name]  # solvers must not inherit it


def solver_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the scenario and the options that all which run a solver have."""

    @wraps(command)
    def with_numerics(**given: Any) -> None:
        load_numerics()
        command(**given)

    decorated: Callable[..., None] = with_numerics
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


@contextmanager
def started(name: str, given: dict[str, Any]) -> Iterator[tuple[Scenario, Options]]:
    """Load the scenario, and show progress for as long as the block runs."""
    overrides = {
        key: parse_yaml(text, key=f"--{key}") if "{" in text else Node(typed(text), key=f"--{key}")
        for key in _OVERRIDES
        if (text := given[key]) is not None
    }
    scenario = load_scenario(given["scenario"], overrides)
    folder = given["output"] or default_folder(scenario, name)
    with ProgressDisplay() as display:
        options = Options(folder, given["fresh"], display.show, display.interval_s, display.note)
        yield scenario, options


def finish(result: Facts, as_json: bool, show: Callable[[Screen], None], succeeded: bool) -> None:
    """Print the result, and exit with its status."""
    if as_json:
        click.echo(json.dumps(types.as_json(result), indent=2))
    if not as_json or not succeeded:  # why there is no winner belongs in front of the user
        show(Screen(sys.stderr if as_json else sys.stdout))
    if getattr(result, "stop_reason", None) == "interrupted":
        raise KeyboardInterrupt
    sys.exit(0 if succeeded else NO_WINNER)
