"""The tuner's own CPU time and memory, beside those of another version.

    python benchmarks/versions.py OTHER_PYTHON [--repeats 5] [CASE...]

OTHER_PYTHON has the other version installed. The two take turns, and the least of each counts.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from overhead import measure

TABLE = str(Path(__file__).resolve().parent / "tables/ils-qap")
ECHO = {"solver": {"command": "echo {a}{b}.{seed}"}, "instances": ["any"], "workers": 1}
ECHO |= {"parameters": {"a": list(range(1, 10)), "b": list(range(10))}}
RANGES = {name: {"range": [0, 1]} for name in "abcdefghij"}
SCENARIOS = {
    "tiny": ECHO | {"method": "halving", "budget": 90},
    "command": ECHO | {"method": "hoeffding", "cost_range": 1e6, "budget": 3000},
    "guided": {"solver": {"table": TABLE}, "budget": 6000},
    "long": {
        "solver": {"table": TABLE},
        "method": "hoeffding",
        "cost_range": 1e12,
        "budget": 80000,
    },
    "pair": ECHO
    | {
        "parameters": {"a": [1, 2], "b": [1]},
        "method": "hoeffding",
        "cost_range": 1e6,
        "budget": 3000,
    },
}
ASK_AND_TELL = f"""
import tuner
race = tuner.Race({RANGES}, budget=2000)
while run := race.ask():
    race.tell(run, sum((x - 0.3) ** 2 for x in run.parameters.values()) + run.seed % 7)
race.result()
"""
STUDY = ["study", "methods", TABLE, "--trials", "30", "--workers", "1", "--formats", "none"]
# The commands that prepare each case, and last the one that is measured.
CASES = {
    "help": [["--help"]],
    "init": [["init"]],
    "check": [["check", "tiny.yaml"]],
    **{name: [["race", f"{name}.yaml"]] for name in SCENARIOS},
    "resume": [["race", "long.yaml"]] * 2,
    "report": [["race", "long.yaml"], ["report", "results/long/race"]],
    "study": [STUDY],
    "ask-tell": [["-c", ASK_AND_TELL]],
}


def cost(python: str, commands: list[list[str]]) -> tuple[float, float]:
    folder = tempfile.mkdtemp()
    os.chdir(folder)
    for name, scenario in SCENARIOS.items():
        Path(f"{name}.yaml").write_text(json.dumps(scenario))
    for words in commands:
        usage = measure([python, *(words if words[0] == "-c" else ["-m", "tuner", *words])])
    shutil.rmtree(folder)
    return usage.cpu_s, usage.peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=os.path.abspath)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    print("case        CPU s: other   this  ratio      MB: other   this  ratio")
    for name in given.cases:
        turns = [
            (*cost(given.other, CASES[name]), *cost(sys.executable, CASES[name]))
            for _ in range(given.repeats)
        ]
        other_s, other_mb, cpu_s, mb = map(min, zip(*turns, strict=True))
        print(
            f"{name:<18}{other_s:6.2f} {cpu_s:6.2f} {cpu_s / other_s:6.2f}"
            f"{other_mb:15.1f} {mb:6.1f} {mb / other_mb:6.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
