"""`tune env`, through which a printed command gets its variables without showing them."""

import os
from pathlib import Path

import click

from tuner.errors import explained
lazy from tuner.scenario.load import load_scenario
lazy from tuner.scenario.template import fill, placeholders


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--set", "pairs", multiple=True, metavar="NAME=TEXT", help="Fill a placeholder.")
@click.argument("scenario", type=click.Path(path_type=Path))
@click.argument("command", nargs=-1, required=True)
def env(pairs: tuple[str, ...], scenario: Path, command: tuple[str, ...]) -> None:
    """Run a COMMAND with the variables of the scenario's `env`."""
    values = {name: text for name, _, text in (pair.partition("=") for pair in pairs)}
    variables = {
        name: fill(text, values)
        for name, text in load_scenario(scenario).solver.env.items()
        if placeholders(text) <= values.keys()
    }
    with explained("cannot be run", "Check the command.", command[0]):
        os.execvpe(command[0], command, os.environ | variables)
