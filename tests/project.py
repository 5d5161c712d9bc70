"""A user's folder, with a real solver and a scenario in it."""

import csv
import json
import subprocess
import sys
import time
from contextlib import suppress
from textwrap import dedent

import psutil
import yaml
from click.testing import CliRunner

from tuner.cli import main

# Costs 100·x plus noise of up to 150 that the seed decides. Every call is logged.
NOISY = """
echo "$x $instance $seed" >> calls.log
echo $((100 * x + (seed / (x + 7)) % 150))
"""
DEFAULTS = {
    "parameters": {"x": [1, 2, 3, 4]},
    "instances": [f"i{n}" for n in range(20)],
    "budget": 100,
    "method": "f-race",
    "workers": 1,
}


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.output = folder / "results/scenario/race"
        self._processes = []

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))
        return path

    def solver(self, body=NOISY):
        """A shell script that sees $instance, $seed and each parameter as variables."""
        start = '#!/bin/sh\nfor word; do export "$word"; done\n'
        self.write("solve", start + dedent(body)).chmod(0o755)

    def scenario(self, solver=None, **keys):
        """A key set to None is left out."""
        command = {"command": "./solve instance={instance} seed={seed} {params}"}
        command["flag"] = "{name}={value}"
        solver = solver or {}
        is_command = not solver.keys() & {"python", "table"}
        document = DEFAULTS | {"solver": command | solver if is_command else solver} | keys
        document = {key: value for key, value in document.items() if value is not None}
        self.write("scenario.yaml", yaml.safe_dump(document, sort_keys=False))

    def tune(self, *arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def race(self, *arguments, command="race", status=0):
        result = self.tune(command, "scenario.yaml", "--json", *arguments, status=status)
        return json.loads(result.stdout)

    def refusal(self, *arguments, command="race"):
        return self.tune(command, "scenario.yaml", *arguments, status=2).stderr

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "tuner", "race", "scenario.yaml", *arguments]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
        )
        self._processes.append(process)
        return process

    def end_processes(self):
        for process in self._processes:
            process.kill()
            process.communicate()

    def lines(self, name="calls.log"):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def runs(self, folder=None):
        with ((folder or self.output) / "runs.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def living(self, name="pids"):
        """Which of the processes that wrote their ids to a file are still there."""
        alive = []
        for pid in map(int, self.lines(name)):
            with suppress(psutil.NoSuchProcess):
                if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    alive.append(pid)
        return alive


def wait_until(condition, patience_s=120):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
