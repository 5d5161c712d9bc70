"""How busy a guided race keeps 256 slots, and how many runs a second pass through the scheduler.

Scheduler and workers are processes of their own, on loopback.

    python benchmarks/cluster.py busy [--budget 6000] [--sigma 0.5]
    python benchmarks/cluster.py rate [--budget 4000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from distributed import Client

import tuner
from tuner.journal.records import FILE_NAME, read_records

WORKERS = 4
# Prints a noisy cost and sleeps for a log-normal time with a median of 2 s.
SLEEPER = """
BEGIN {
    srand(seed % 1000003 * 1009 + x * 32 + y)
    normal = sqrt(-2 * log(1 - rand())) * cos(6.2831853 * rand())
    print ((x - 20) ^ 2 + (y - 9) ^ 2) / 2000 + rand()
    system("exec sleep " 2 * exp(sigma * normal))
}
"""


@contextmanager
def dask_cluster(folder: Path, slots: int) -> Iterator[str]:
    with ExitStack() as cleanup:

        def start(part: str, *flags: str) -> None:
            command = [sys.executable, "-m", f"distributed.cli.dask_{part}", *flags]
            command += ["--host", "127.0.0.1", "--scheduler-file", str(file)]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            cleanup.callback(process.kill)

        file = folder / "scheduler.json"
        start("scheduler", "--port", "0")
        for _ in range(WORKERS):
            start("worker", "--nthreads", str(slots // WORKERS), "--no-nanny")
        with Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(WORKERS)
        yield json.loads(file.read_text())["address"]


def race(folder: Path, command: list[str], **keys: object) -> tuple[np.ndarray, np.ndarray]:
    """When each run's solver started and ended, counted from the start of the race."""
    output = folder / f"race-{time.monotonic_ns()}"
    grid = {"x": range(32), "y": range(32)}
    scenario = {"solver": {"command": command}, "parameters": grid, "instances": ["any"]}
    tuner.run(scenario | keys, output=output)
    runs = read_records(output / FILE_NAME).runs
    assert all(run.status == "ok" for run in runs)
    ends_s = np.array([run.at_s for run in runs])
    return ends_s - [run.wall_s for run in runs], ends_s


def busy(folder: Path, budget: int, sigma: float, slots: int = 256) -> None:
    settings = ("x={x}", "y={y}", "seed={seed}", f"sigma={sigma}")
    (folder / "sleeper.awk").write_text(SLEEPER)
    command = ["awk", *(word for each in settings for word in ("-v", each))]
    command += ["-f", str(folder / "sleeper.awk")]
    with dask_cluster(folder, slots) as address:
        starts_s, ends_s = race(folder, command, budget=budget, cluster=address)
    print(f"{len(ends_s)} runs on {slots} slots in {ends_s.max():.1f} s")
    for name, until_s in (("the last run starts", starts_s.max()), ("the end", ends_s.max())):
        share = (np.minimum(ends_s, until_s) - starts_s).sum() / (slots * until_s)
        print(f"busy until {name}: {share:.1%}")


def rate(folder: Path, budget: int, slots: int = 64) -> None:
    command = ["echo", "1.{seed}{x}{y}"]
    with dask_cluster(folder, slots) as address:
        for name, keys in (("locally", {"workers": slots}), ("by Dask", {"cluster": address})):
            _, ends_s = race(folder, command, budget=budget, method="halving", **keys)
            per_s = (len(ends_s) - 1) / np.ptp(ends_s)
            print(f"{name}: {len(ends_s)} runs, {per_s:.0f} a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("busy", "rate"))
    parser.add_argument("--budget", type=int, default=6000)
    parser.add_argument("--sigma", type=float, default=0.5, help="of the log of a run's time")
    given = parser.parse_args()
    print(f"load before: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        if given.what == "busy":
            busy(Path(folder), given.budget, given.sigma)
        else:
            rate(Path(folder), given.budget)


if __name__ == "__main__":
    main()
