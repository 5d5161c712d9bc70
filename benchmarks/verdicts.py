"""How often validation accepts a candidate, and how often its intervals hold the truth.

Beside each rate, in brackets, is that of accepting by Wah's probability of win.
"""

import argparse
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq

from tuner.commands.tries import Tries
from tuner.stats import generalization as wah
from tuner.stats.arrays import Floats
from tuner.stats.comparison import compare
from tuner.stats.unseen import TimeLimit

RISK = 0.05
SIZES = (5, 10, 20, 50, 200)
STATISTICS = {"mean": None, "median": 0.5, "0.9": 0.9}
POPULATION = 2_000_000  # instances from which the true values are taken
CANDIDATES = 20  # that meet one test set
PENALTY = 10


def log_normal(rng: Generator, n: int, sigma: float) -> Floats:
    return rng.lognormal(-(sigma**2) / 2, sigma, n)


class Case(NamedTuple):
    """A cost is the instance's hardness times a side's noise. Each has a sigma, and the mean 1."""

    hardness: float
    noise: float
    baseline_noise: float
    factor: float | None = None  # of the candidate's costs; None makes the statistics equal
    time_limit: float = np.inf
    is_limit_known: bool = True
    is_normal: bool = False
    disasters: tuple[float, float] = (0, 1)  # their share, and the factor by which they cost more

    def draw(self, rng: Generator, n: int, factor: float, hardness: Floats | None = None) -> Floats:
        sigmas = self.noise, self.baseline_noise
        noise = [rng.normal(1, s, n) if self.is_normal else log_normal(rng, n, s) for s in sigmas]
        costs = (log_normal(rng, n, self.hardness) if hardness is None else hardness) * noise
        share, growth = self.disasters
        costs[0] *= factor * np.where(rng.random(n) < share, growth, 1)
        return np.where(costs < self.time_limit, costs, PENALTY * self.time_limit)

    @property
    def limit(self) -> TimeLimit | None:
        is_known = self.is_limit_known and self.time_limit < np.inf
        return TimeLimit(self.time_limit, PENALTY * self.time_limit) if is_known else None


CASES = {
    "Alike, normal": Case(0, 0.1, 0.1, 1, is_normal=True),
    "Alike, log-normal": Case(1, 0.2, 0.2, 1),
    "Alike, PAR10": Case(1, 0.2, 0.2, 1, time_limit=3),
    "Erratic, normal": Case(0, 0.2, 0.1, is_normal=True),
    "Erratic, log-normal": Case(1, 1, 0.2),
    "Erratic, log-normal, unpaired": Case(0, 1.5, 0.25),
    "Erratic, PAR10": Case(1, 1, 0.2, time_limit=3),
    "Erratic, PAR10, unpaired": Case(0, 1, 0.3, time_limit=3),
    "The same, limit unknown": Case(0, 1, 0.3, time_limit=3, is_limit_known=False),
    "10% disasters": Case(1, 0.005, 0, disasters=(0.1, 3.5)),
    "5% sudden timeouts": Case(0, 0.2, 0.005, time_limit=1.03, disasters=(0.05, 1000)),
    "10% lower, normal": Case(0, 0.1, 0.1, 0.9, is_normal=True),
    "Twice as fast, log-normal": Case(1, 0.2, 0.2, 0.5),
    "Twice as fast, noisy": Case(1, 0.5, 0.5, 0.5),
    "Twice as fast, PAR10": Case(1, 0.2, 0.2, 0.5, time_limit=3),
    "Twice as fast, noisy, 30% timeouts": Case(1, 0.5, 0.5, 0.5, time_limit=1),
    "Always 5% shorter": Case(1, 0.005, 0, 0.95),
}


def truth(case: Case, factor: float, quantile: float | None) -> tuple[float, float]:
    costs = case.draw(np.random.default_rng(0), POPULATION, factor)
    ours, theirs = costs.mean(axis=1) if quantile is None else np.quantile(costs, quantile, axis=1)
    return ours, theirs


def wah_accepts(ours: Floats, theirs: Floats) -> bool:
    scale = wah.difference_scale(np.array([ours, theirs]))
    return (wah.win_by_interval(wah.symmetric_improvement(ours, theirs, scale)) or 0) > 1 - RISK


def measure(name: str, quantile: float | None, trials: int, rng: Generator) -> list[str]:
    case = CASES[name]
    factor = case.factor or brentq(
        lambda f: np.subtract(*truth(case, f, quantile)), 0.1, 5, xtol=1e-4
    )
    cost, baseline = truth(case, factor, quantile)
    rates = np.zeros((len(SIZES), 4))
    for row, n in zip(rates, SIZES, strict=True):
        for _ in range(trials):
            ours, theirs = case.draw(rng, n, factor)
            found = compare(ours, theirs, RISK, quantile, limit=case.limit)
            low, high = found.ratio_interval or (0, np.inf)
            least, most = found.difference_interval
            holds = low <= cost / baseline <= high, least <= cost - baseline <= most
            row += found.p_better < RISK, wah_accepts(ours, theirs), *holds
    rates *= 100 / trials
    accepted = [f"{new:.1f} ({old:.0f})" for new, old in rates[:, :2]]
    return [name, *accepted, *(f"{low:.0f}" for low in rates[:, 2:].min(axis=0))]


def measure_tries(n: int, trials: int, rng: Generator) -> list[str]:
    """How often any of many candidates, all like the baseline, is accepted."""
    at_once = [Tries(0, CANDIDATES).share_of(RISK)] * CANDIDATES
    in_turn = [Tries(earlier, earlier + 1).share_of(RISK) for earlier in range(CANDIDATES)]
    passes = np.zeros(3)
    for _ in range(trials):
        hardness = log_normal(rng, n, 1)
        theirs, *others = (hardness * log_normal(rng, n, 0.2) for _ in range(CANDIDATES + 1))
        p_values = np.array([compare(ours, theirs, RISK).p_better for ours in others])
        by_wah = any(wah_accepts(ours, theirs) for ours in others)
        passes += (p_values < at_once).any(), (p_values < in_turn).any(), by_wah
    return [str(n), *(f"{100 * count / trials:.1f}" for count in passes)]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*STATISTICS, "tries"])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2029)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    if options.part == "tries":
        print_row(["Instances", "In one command", "One by one", "By Wah's rule"])
        for n in (10, 50):
            print_row(measure_tries(n, options.trials, rng))
        return
    print_row(["Accepted, in percent", *map(str, SIZES), "Ratio held", "Difference held"])
    for name in CASES:
        print_row(measure(name, STATISTICS[options.part], options.trials, rng))


if __name__ == "__main__":
    main()
