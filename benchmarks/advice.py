"""How often whole races, without test instances, advise their winner.

Costs are drawn as in `verdicts.py`. The baseline's rivals differ only by name and kind, so a race
mostly picks the luckiest. A cell gives the share of races that advise a truly better winner, and in
brackets the share that advise a worse one.
"""

import argparse
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from verdicts import Case, log_normal, print_row, truth

import tuner
from tuner.scenario.table import Table, write_table
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import typed
from tuner.stats.arrays import Floats

IDS = [f"c{n}" for n in range(13)]  # c0 is the baseline
WORSE = 1.06  # what a case without a factor costs, against the baseline
BUDGET = 400

STEADY = Case(0.3, 0.2, 0.2, 0.5, time_limit=10)
CASES = {  # the rivals take turns at these
    "6% worse, noisy": [Case(1, 0.5, 0.5)],
    "6% worse, erratic, PAR10": [Case(1, 1, 0.2, time_limit=3)],
    "Worse by 2% sudden timeouts": [STEADY._replace(disasters=(0.02, 1000))],
    "Worse by 5% sudden timeouts": [STEADY._replace(time_limit=3, disasters=(0.05, 1000))],
    "Twice as fast": [Case(1, 0.2, 0.2, 0.5)],
    "Twice as fast, noisy": [Case(1, 0.5, 0.5, 0.5)],
    "Twice as fast, PAR10": [Case(1, 0.3, 0.3, 0.5, time_limit=3)],
    "Twice as fast, or 10% timeouts": [STEADY, STEADY._replace(disasters=(0.1, 1000))],
}


@cache
def factor_and_ratio(case: Case) -> tuple[float, float]:
    factor = case.factor or brentq(
        lambda f: np.divide(*truth(case, f, None)) - WORSE, 0.1, 5, xtol=1e-3
    )
    return factor, np.divide(*truth(case, factor, None))


def settings(cases: list[Case]) -> list[dict[str, str]]:
    return [{"name": id, "kind": f"k{(n - 1) % len(cases)}"} for n, id in enumerate(IDS)]


def draw_costs(cases: list[Case], rng: Generator, rows: int) -> Floats:
    """A column for each candidate. They share each row's hardness."""
    hardness = log_normal(rng, rows, cases[0].hardness)
    rivals = [cases[n % len(cases)] for n in range(len(IDS) - 1)]
    pairs = [case.draw(rng, rows, factor_and_ratio(case)[0], hardness) for case in rivals]
    return np.column_stack([pairs[0][1], *(ours for ours, _ in pairs)])


def race_table(cases: list[Case], rng: Generator, rows: int) -> tuner.Result:
    candidates = [{name: typed(text) for name, text in each.items()} for each in settings(cases)]
    names, space = [f"i{n}" for n in range(rows)], Space([Parameter("name"), Parameter("kind")])
    limit = {"time_limit": cases[0].time_limit} if cases[0].limit else {}
    with tempfile.TemporaryDirectory() as folder:
        write_table(
            Path(folder), Table(names, IDS, candidates, draw_costs(cases, rng, rows), space)
        )
        solver = {"table": folder, "cost": "time"}
        return tuner.run({"solver": solver, "baseline": "c0", "budget": BUDGET} | limit)


def race_seeds(cases: list[Case], rng: Generator) -> tuner.Result:
    """On one instance, by ask and tell: the time limit is unknown, and PAR10 a plain cost."""
    costs, rows = draw_costs(cases, rng, BUDGET), dict[int, int]()
    baseline, *rivals = settings(cases)
    only_one = {name: [text] for name, text in baseline.items()}
    race = tuner.Race(only_one, budget=BUDGET, baseline=baseline, candidates=rivals)
    while run := race.ask():
        row = rows.setdefault(run.seed, len(rows))
        race.tell(run, costs[row, IDS.index(run.parameters["name"])])
    return race.result()


def measure(cases: list[Case], rows: int | None, trials: int, rng: Generator) -> str:
    ratios = []
    for _ in range(trials):
        result = race_table(cases, rng, rows) if rows else race_seeds(cases, rng)
        if result.advice.use == "winner":
            rival = IDS.index(result.winner.parameters["name"]) - 1
            ratios.append(factor_and_ratio(cases[rival % len(cases)])[1])
    better = sum(ratio < 1 for ratio in ratios)
    return f"{100 * better / trials:.0f} ({100 * (len(ratios) - better) / trials:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2031)
    parser.add_argument("--only", default="", help="the cases whose names hold this")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print_row(["The rivals", "500 instances", "30 instances", "One instance, with seeds"])
    for name, cases in CASES.items():
        if options.only in name:
            cells = [measure(cases, rows, options.trials, rng) for rows in (500, 30, None)]
            print_row([name, *cells])


if __name__ == "__main__":
    main()
