"""Runs a bundled solver alone, as a command."""

import argparse
import signal
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tuner.problems.parameters import Parameter, positive_number

Search = Callable[[dict, str, int, float | None], tuple[float, np.ndarray]]


def run_alone(module: str, search: Search, known: Mapping[str, Parameter]) -> None:
    """Print the best solution, numbered from 1, and then its cost as the last line."""
    parser = _parser(module, known)
    parser.add_argument("--time-limit", metavar="SECONDS", help="CPU time; default: 1")
    parser.add_argument(
        "--work",
        default=argparse.SUPPRESS,
        help="stop after this much work instead; a unit takes about a microsecond",
    )
    params = _arguments(parser)
    instance, seed, time_limit = params.pop("file"), params.pop("seed"), params.pop("time_limit")
    try:
        seconds = None if time_limit is None else positive_number("--time-limit", time_limit)
        cost, solution = search(params, instance, seed, seconds)
    except ValueError as error:
        parser.exit(2, f"error: {error}\n")
    print("solution:", *(solution + 1))
    print(int(cost))


def run_to_end(module: str, solve: Callable[..., Any], known: Mapping[str, Parameter]) -> None:
    """For a solver that takes no time limit: print its answer, if it has one, and then its cost."""
    parser = _parser(module, known)
    params = _arguments(parser)
    instance, seed = params.pop("file"), params.pop("seed")
    try:
        returned = solve(params, instance, seed, None)
    except ValueError as error:
        parser.exit(2, f"error: {error}\n")
    facts = returned if isinstance(returned, dict) else {"cost": returned}
    if "answer" in facts:
        print("optimum:", facts["answer"])
    print(facts["cost"])


def _arguments(parser: argparse.ArgumentParser) -> dict[str, Any]:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the kernel.
    return vars(parser.parse_args())


def _parser(module: str, known: Mapping[str, Parameter]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", allow_abbrev=False)
    parser.add_argument("file", help="the instance")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    for name, parameter in known.items():
        parser.add_argument(
            *dict.fromkeys([f"--{name}", f"--{name.replace('_', '-')}"]),
            default=parameter.default,
            metavar="|".join(parameter.choices) or ("FORMULA" if parameter.variables else "NUMBER"),
            help=f"{parameter.meaning}; default: {parameter.default}",
        )
    return parser
