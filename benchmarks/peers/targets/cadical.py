"""CaDiCaL with all the search options that it lists; the cost is CPU time."""

import random
import re
import resource
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..space import MAX_SEED, PENALTY, Candidate, Parameter, Target
from .formulas import FAMILIES, dimacs

TUNING_INSTANCES, TEST_INSTANCES = 200, 100
TIME_LIMIT, TEST_TIME_LIMIT = 0.4, 4.0
SOLVED_CODES = (10, 20)
OPTION = re.compile(r"^ +--(\w+)=(?:bool|(\S+)\.\.(\S+)) .*\[(\S+)\]$", re.MULTILINE)
NO_SEARCH_SETTING = re.compile(
    r"binary|check.*|profile|quiet|realtime|report.*|restore.*|seed|terminateint|verbose"
)
MOST_LISTED = 4  # so few numbers are codes of modes
LOG_FROM = 500  # a range whose ends differ by this factor is searched on a log scale


@dataclass(frozen=True)
class Option:
    """A log scale must start at 1, so tuners see the solver's number plus `shift`."""

    parameter: Parameter
    default: int | str
    shift: int = 0

    def flag(self, value: int | str) -> str:
        return f"--{self.parameter.name}={int(value) - self.shift if self.shift else value}"


def option_of(name: str, *texts: str) -> Option:
    if not texts[0]:
        return Option(Parameter(name, ("false", "true")), texts[2])
    low, high, default = (int(float(text)) for text in texts)
    if high - low < MOST_LISTED:
        return Option(Parameter(name, tuple(map(str, range(low, high + 1)))), str(default))
    log = high >= LOG_FROM * max(low, 1)
    shift = max(1 - low, 0) if log else 0
    parameter = Parameter(name, low=low + shift, high=high + shift, integer=True, log=log)
    return Option(parameter, default + shift, shift)


def read_options(help_text: str) -> dict[str, Option]:
    found = OPTION.findall(help_text)
    return {row[0]: option_of(*row) for row in found if not NO_SEARCH_SETTING.fullmatch(row[0])}


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: list[str], limit: float) -> float | None:
    """None if it crashed or reached the limit, which is in CPU time, whatever the load."""
    start, left = children_cpu_seconds(), limit
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as solver:
        while left > 0 and solver.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                solver.communicate(timeout=left)
                break
            left = limit - sum(psutil.Process(solver.pid).cpu_times()[:2])
        solver.kill()
    seconds = children_cpu_seconds() - start
    return seconds if solver.returncode in SOLVED_CODES and seconds < limit else None


def build(family: str) -> Target:
    options = read_options(subprocess.check_output(["cadical", "--help"], text=True))
    folder = tempfile.TemporaryDirectory()  # lives as long as `run`, which refers to it

    def run(candidate: Candidate, instance: str, seed: int, limit: float) -> float | None:
        path = Path(folder.name, instance)
        if not path.exists():
            path.write_text(dimacs(FAMILIES[family](random.Random(instance))))
        flags = [options[name].flag(value) for name, value in candidate.items()]
        return cpu_seconds(["cadical", "-q", "-n", f"--seed={seed}", *flags, str(path)], limit)

    def solve(candidate: Candidate, instance: str, seed: int) -> float:
        return run(candidate, instance, seed % MAX_SEED, TIME_LIMIT) or PENALTY * TIME_LIMIT

    def time_ratio(winner: Candidate) -> float:
        """The two take turns, so that they meet the same load."""
        if winner == defaults:
            return 1.0
        ours = theirs = 0.0
        for index in range(TEST_INSTANCES):
            ours += run(winner, f"test-{index}", index, TEST_TIME_LIMIT) or TEST_TIME_LIMIT
            theirs += run(defaults, f"test-{index}", index, TEST_TIME_LIMIT) or TEST_TIME_LIMIT
        return ours / theirs

    defaults = {name: option.default for name, option in options.items()}
    return Target(
        [option.parameter for option in options.values()],
        [f"tuning-{index}" for index in range(TUNING_INSTANCES)],
        solve,
        time_ratio,
        defaults,
        time_limit=TIME_LIMIT,
        cost_ratio=lambda ratio: ratio,
    )
