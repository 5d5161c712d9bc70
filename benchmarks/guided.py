"""The guided race against the classic methods, replayed on cost tables.

    python benchmarks/guided.py TABLE... [--trials 100] [--study NAME]

Trials are stored as they finish, so a stopped benchmark goes on where it was; delete the results
file to measure afresh. With no table, it only prints and draws what is stored.
"""

import argparse
import json
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from guided_summary import Results, draw, print_summary
from guided_trials import STUDIES, Case, Trial, cases_of, run_trial

HERE = Path(__file__).parent
SAVE_EVERY_S = 10


def load(path: Path) -> Results:
    lines = path.read_text().splitlines() if path.exists() else []
    return {Case(*case): [Trial(*t) for t in trials] for case, trials in map(json.loads, lines)}


def save(results: Results, path: Path) -> None:
    lines = (json.dumps(item, separators=(",", ":")) + "\n" for item in sorted(results.items()))
    draft = path.with_suffix(".draft")
    draft.write_text("".join(lines))
    draft.replace(path)


def measure(results: Results, given: argparse.Namespace) -> None:
    missing = [
        (folder, case, number)
        for number in range(given.trials)
        for folder in map(Path.resolve, given.tables)
        for study in given.study or STUDIES
        for case in cases_of(folder, study)
        if number >= len(results.get(case, []))
    ]
    saved_s = time.monotonic()
    with ProcessPoolExecutor(given.jobs) as pool:
        trials = pool.map(run_trial, *zip(*missing, strict=True))
        for (_, case, _), trial in zip(missing, trials, strict=True):
            results.setdefault(case, []).append(trial)
            if time.monotonic() > saved_s + SAVE_EVERY_S:
                save(results, given.results)
                saved_s = time.monotonic()
    save(results, given.results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="*")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--study", choices=STUDIES, action="append", help="default: all")
    parser.add_argument("--jobs", type=int, help="processes; default: one for each core")
    parser.add_argument("--results", type=Path, default=HERE / "guided_results.jsonl")
    parser.add_argument("--picture", type=Path, default=HERE.parent / "docs/img/guided.png")
    given = parser.parse_args()
    results = load(given.results)
    measure(results, given)
    print_summary(results)
    draw(results, given.picture)


if __name__ == "__main__":
    main()
