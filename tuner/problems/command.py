"""Runs a bundled solver alone, as a command."""

import argparse
import signal
from collections.abc import Callable, Mapping

import numpy as np

from tuner.problems.parameters import Parameter, positive_number

Search = Callable[[dict, str, int, float | None], tuple[float, np.ndarray]]


def run_alone(module: str, search: Search, known: Mapping[str, Parameter]) -> None:
    """Print the best solution, numbered from 1, and then its cost as the last line."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the kernel.
    parser = _parser(module, known)
    params = vars(parser.parse_args())
    instance, seed, time_limit = params.pop("file"), params.pop("seed"), params.pop("time_limit")
    try:
        seconds = None if time_limit is None else positive_number("--time-limit", time_limit)
        cost, solution = search(params, instance, seed, seconds)
    except ValueError as error:
        parser.exit(2, f"error: {error}\n")
    print("solution:", *(solution + 1))
    print(int(cost))


def _parser(module: str, known: Mapping[str, Parameter]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", allow_abbrev=False)
    parser.add_argument("file", help="the instance")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--time-limit", metavar="SECONDS", help="CPU time; default: 1")
    parser.add_argument(
        "--work",
        default=argparse.SUPPRESS,
        help="stop after this much work instead; a unit takes about a microsecond",
    )
    for name, parameter in known.items():
        parser.add_argument(
            *dict.fromkeys([f"--{name}", f"--{name.replace('_', '-')}"]),
            default=parameter.default,
            metavar="|".join(parameter.choices) or "NUMBER",
            help=f"{parameter.meaning}; default: {parameter.default}",
        )
    return parser
