"""irace, in an R process that asks this one for every cost over a pipe.

irace sees parameters as p0, p1, … and listed values by position, so nothing needs quoting in R.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..space import Candidate, Parameter, Solve, Target, Winner

SCRIPT = Path(__file__).with_suffix(".R")
INACTIVE = "NA"


def version() -> str:
    command = ["Rscript", "-e", 'cat(format(packageVersion("irace")))']
    return subprocess.check_output(command, text=True)


def encode(parameter: Parameter, value: Any) -> str:
    if value is None:
        return INACTIVE
    return str(parameter.values.index(value) if parameter.values else value)


def decode(parameter: Parameter, word: str) -> Any:
    if parameter.values:
        return parameter.values[int(word)]
    return round(float(word)) if parameter.integer else float(word)


def candidate_of(parameters: list[Parameter], words: list[str]) -> Candidate:
    pairs = zip(parameters, words, strict=True)
    return {p.name: decode(p, word) for p, word in pairs if word != INACTIVE}


def domain(parameter: Parameter) -> str:
    if parameter.ordered:
        # irace 4.4.1 gives an active ordinal no value when it was inactive in the parent candidate.
        return f"i (0, {len(parameter.values) - 1})"
    if parameter.values:
        words = ", ".join(encode(parameter, value) for value in parameter.values)
        return f"c ({words})"
    kind = ("i" if parameter.integer else "r") + (",log" if parameter.log else "")
    return f"{kind} ({parameter.low}, {parameter.high})"


def condition(parameter: Parameter, parameters: list[Parameter]) -> str:
    for index, parent in enumerate(parameters):
        if parent.name == parameter.parent:
            words = ", ".join(encode(parent, value) for value in parameter.parent_values)
            return f"| p{index} %in% c({words})"
    return ""


def write_scenario(target: Target, folder: Path) -> None:
    parameters = target.parameters
    files = {
        "instances.txt": target.instances,
        "parameters.txt": [
            f'p{index} "" {domain(parameter)} {condition(parameter, parameters)}'
            for index, parameter in enumerate(parameters)
        ],
    }
    if baseline := target.baseline:
        files["baseline.txt"] = [
            " ".join(f"p{index}" for index in range(len(parameters))),
            " ".join(encode(p, baseline.get(p.name)) for p in parameters),
        ]
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def search(target: Target, solve: Solve, budget: int, seed: int) -> Iterator[Winner]:
    test = "t-test" if target.time_limit else "F-test"  # as its manual advises
    with tempfile.TemporaryDirectory() as folder:
        write_scenario(target, Path(folder))
        arguments = (SCRIPT, folder, budget, seed, target.deterministic, test)
        command, pipe, winner = ["Rscript", *map(str, arguments)], subprocess.PIPE, None
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as irace:
            for line in irace.stdout or ():
                match line.split():
                    case ["run", instance, run_seed, *words]:
                        candidate = candidate_of(target.parameters, words)
                        cost = solve(candidate, instance, int(run_seed))
                        print(cost, file=irace.stdin, flush=True)
                    case ["winner", *words]:
                        winner = candidate_of(target.parameters, words)
    if winner is None:
        raise RuntimeError("irace ended without a winner: see its message above")
    yield Winner(budget, winner)
