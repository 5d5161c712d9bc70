"""What the tuner itself costs, beside a bare loop, irace and Optuna.

    python benchmarks/overhead.py [--rscript PATH] [--optuna-python PATH] [PART ...]

The parts are cpu, busy, start, function and scale. A peer is left out unless its path is given.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

TUNE = str(Path(sys.executable).with_name("tune"))
WORKERS = 16

# One solver for every tuner: the seed is its third argument, as irace passes it. It prints a cost
# that says nothing, so that no race ends early, and may first sleep for a log-normal time.
SOLVER = r"""
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static double now(void) {
    struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9;
}
int main(int argc, char **argv) {
    srand48(getpid() * 2654435761L);
    if (getenv("SLEEP_LOG")) {
        double start = now(), normal = sqrt(-2 * log(1 - drand48())) * cos(6.2831853 * drand48());
        usleep(30000 * exp(normal));
        FILE *file = fopen(getenv("SLEEP_LOG"), "a");
        fprintf(file, "%f %f\n", start, now());
    }
    printf("%f\n", drand48());
}
"""
BARE_LOOP = """
import subprocess, sys
from concurrent.futures import ThreadPoolExecutor
runs, workers = map(int, sys.argv[1:])
def run(_):
    return float(subprocess.run(["./solve"], stdout=subprocess.PIPE).stdout)
list((map if workers == 1 else ThreadPoolExecutor(workers).map)(run, range(runs)))
"""
OPTUNA = """
import optuna, subprocess, sys
runs, workers = map(int, sys.argv[1:])
optuna.logging.set_verbosity(optuna.logging.ERROR)
def objective(trial):
    trial.suggest_int("a", 0, 9), trial.suggest_int("b", 0, 9)
    return float(subprocess.run(["./solve"], stdout=subprocess.PIPE).stdout)
storage = f"sqlite:///{runs}-{id(objective)}.db" if workers == 1 else None
optuna.create_study(storage=storage).optimize(objective, n_trials=runs, n_jobs=workers)
"""
IRACE = """
arguments <- as.integer(commandArgs(TRUE))
parameters <- irace::readParameters(text = 'a "" r (0, 9)\\nb "" r (0, 9)')
irace::irace(list(parameters = parameters, instances = as.character(1:200), logFile = "irace.Rdata",
  targetRunner = "./solve", maxExperiments = arguments[1], parallel = arguments[2], quiet = TRUE))
"""


class Usage(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def measure(command: list[str], **env: str) -> Usage:
    """CPU time of the command and all that it waited for; memory of its largest process."""
    started = time.monotonic()
    with open("output.log", "w") as log:
        process = subprocess.Popen(command, env=os.environ | env, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(Path("output.log").read_text())
    return Usage(
        usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024
    )


def tune(runs: int, workers: int, method: str, **keys: Any) -> list[str]:
    scenario = {
        "solver": {"command": "./solve {params} {instance} {seed}"},
        "parameters": {"a": list(range(10)), "b": list(range(max(runs // 150, 2)))},
        "instances": [f"i{n}" for n in range(200)],
        "time_limit": 10,
        "memory_limit": "1GB",
        "budget": runs,
        "workers": workers,
        "method": method,
    }
    Path("scenario.yaml").write_text(json.dumps(scenario | keys))
    return [TUNE, "race", "scenario.yaml", "--output", tempfile.mkdtemp(dir=".")]


def runs_made(command: list[str], asked: int) -> int:
    if command[0] != TUNE:
        return asked
    with Path(command[-1], "runs.csv").open() as file:
        return sum(1 for _ in csv.reader(file)) - 1


def contenders(options: argparse.Namespace) -> dict[str, Callable[[int, int], list[str]]]:
    commands: dict[str, Callable[[int, int], list[str]]] = {
        "bare loop": lambda n, w: [sys.executable, "-c", BARE_LOOP, str(n), str(w)],
        "tune, f-race": lambda n, w: tune(n, w, "f-race"),
        "tune, guided": lambda n, w: tune(n, w, "guided"),
    }
    if options.rscript:
        Path("race.R").write_text(IRACE)
        commands["irace"] = lambda n, w: [options.rscript, "race.R", str(n), str(w)]
    if options.optuna_python:
        commands["Optuna"] = lambda n, w: [options.optuna_python, "-c", OPTUNA, str(n), str(w)]
    return commands


def cpu(options: argparse.Namespace) -> None:
    """CPU per run is the slope between a short and a long job, which leaves out the start."""
    bare_ms = 0.0
    for name, make in contenders(options).items():
        is_peer = name in ("irace", "Optuna")
        slopes = []
        for _ in range(1 if is_peer else 3):
            points = []
            for asked in (300, 1000 if is_peer else 6000):
                usage = measure(command := make(asked, 1))
                points.append((runs_made(command, asked), usage.cpu_s))
            slopes.append(1000 * (points[1][1] - points[0][1]) / (points[1][0] - points[0][0]))
        per_run_ms = statistics.median(slopes)
        bare_ms = bare_ms or per_run_ms
        ratio = f"{per_run_ms / bare_ms:.2f} times the bare loop"
        print(f"{name}: {per_run_ms:.2f} ms a run, {ratio}, {usage.peak_mb:.0f} MB")


def busy(options: argparse.Namespace) -> None:
    """The solvers' own sleep, over workers times the span from the first start to the last end."""
    for name, make in contenders(options).items():
        log = Path("sleep.log")
        log.write_text("")
        runs = 600 if name in ("irace", "Optuna") else 4500
        measure(make(runs, WORKERS), SLEEP_LOG=str(log))
        starts, ends = np.loadtxt(log).T
        share = (ends - starts).sum() / WORKERS / (ends.max() - starts.min())
        print(f"{name}: {share:.0%} of {WORKERS} workers busy over {len(starts)} runs")


def start(_: argparse.Namespace) -> None:
    for name, command in {
        "python": [sys.executable, "-c", ""],
        "tune --help": [TUNE, "-h"],
    }.items():
        print(f"{name}: {statistics.median(measure(command).wall_s for _ in range(9)):.3f} s")


def function(_: argparse.Namespace) -> None:
    Path("f.py").write_text("import numpy, random\ndef f(*_): return random.random()")
    call = (
        "import f, tuner; tuner.tune(f.f, {'a': range(10), 'b': range(%d)}, budget=%d, workers=1)"
    )
    makers: dict[str, Callable[[int], list[str]]] = {
        "python: solver": lambda n: tune(n, 1, "guided", solver={"python": "f:f"}),
        "tuner.tune": lambda n: [sys.executable, "-c", call % (n // 150, n)],
    }
    for name, make in makers.items():
        short, long = (measure(make(runs)).wall_s for runs in (300, 2300))
        print(f"{name}: {(long - short) / 2:.2f} ms a run")


def scale(_: argparse.Namespace) -> None:
    """A table stands in for the solver, so that a million runs take a minute."""
    for rows in (100, 1000, 10_000):
        Path("t").mkdir(exist_ok=True)
        ids = [f"c{n}" for n in range(100)]
        # Each row reverses the last, so that F-Race never drops anybody.
        costs = np.column_stack([np.arange(rows), np.outer((-1) ** np.arange(rows), range(100))])
        np.savetxt(
            "t/costs.csv", costs, "%d", ",", header=",".join(["instance", *ids]), comments=""
        )
        Path("t/candidates.csv").write_text("\n".join(["candidate", *ids]))
        keys = {"solver": {"table": "t"}, "parameters": None, "instances": None, "shuffle": False}
        floor_s = min(measure(tune(500, 1, "f-race", **keys)).cpu_s for _ in range(3))
        command = tune(100 * rows, 1, "f-race", **keys)
        first, again = measure(command), measure(command)
        runs = runs_made(command, 0)
        print(
            f"{runs:,} runs: {1e6 * (first.cpu_s - floor_s) / runs:.0f} us a run; resumed and "
            f"finished in {again.wall_s:.1f} s ({again.cpu_s:.1f} s CPU), {again.peak_mb:.0f} MB"
        )


def main() -> None:
    parts = {part.__name__: part for part in (cpu, busy, start, function, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--rscript", help="an Rscript that has irace")
    parser.add_argument("--optuna-python", help="a Python that has Optuna")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run(
            ["cc", "-O2", "-x", "c", "-", "-o", "solve", "-lm"], input=SOLVER.encode(), check=True
        )
        for name in options.parts:
            parts[name](options)


if __name__ == "__main__":
    main()
