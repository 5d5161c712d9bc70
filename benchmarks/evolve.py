"""Learn a formula for each application of Wah et al., and compare it with the paper's.

    python benchmarks/evolve.py [vertex-cover tsp knapsack equalizer noise]

Results go to results/, so a second call only prints. `noise` counts false gains.
The solvers are called in this process. The runs and results are those of `tune evolve`, without
the fork for each run, which takes far longer than these solvers do.
"""

import random
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tuner.commands.evolve import run_evolution
from tuner.commands.session import Options
from tuner.commands.validate import run_validation
from tuner.results.folder import default_folder
from tuner.results.types import Validation
from tuner.runners.function import find
from tuner.runners.messages import RunOutcome
from tuner.runners.protocol import Job
from tuner.runners.requests import RequestBuilder
from tuner.scenario.load import build_scenario, load_scenario
from tuner.scenario.model import Scenario
from tuner.scenario.node import python_node
from tuner.stats.means import mean_margin

SCENARIOS = Path(__file__).parents[1] / "scenarios"
RIVALS = {
    # The second has the paper's tie-break the other way round.
    "vertex-cover": ["priority=1000 * l + n - dl", "priority=1000 * l - n + dl"],
    "tsp": ["rank=m * c"],
    "knapsack": ["priority=p / w"],
    "equalizer": ["error=4 * b ** 3 - 2 * b ** 2 * sign(b) - b"],
}
NOISE_TRIALS = 40


class InProcessRunner:
    slots = 1

    def __init__(self, scenario: Scenario, *_: object) -> None:
        self._solve, self._builder = find(scenario.solver.python), RequestBuilder(scenario)
        self._done: list[tuple[int, RunOutcome]] = []

    def submit(self, ticket: int, job: Job) -> None:
        returned = self._solve(*self._builder.request(job).call)
        facts = returned if isinstance(returned, dict) else {"cost": returned}
        answer = str(facts["answer"]) if "answer" in facts else None
        self._done.append((ticket, RunOutcome("ok", float(facts["cost"]), answer=answer)))

    def wait(self, timeout_s: float) -> list[tuple[int, RunOutcome]]:
        done, self._done = self._done, []
        return done

    def close(self) -> None:
        self._done.clear()

    abandon = close


def compare(name: str) -> None:
    scenario = load_scenario(SCENARIOS / f"evolve-{name}.yaml")
    options = Options(default_folder(scenario, "evolve"))
    result = run_evolution(scenario, options)
    print(
        f"\n{name}: {result.runs} runs, {result.candidates} formulas, "
        f"accepted: {result.validation.accepted}"
    )
    ours = show(result.validation)
    for validation in run_validation(scenario, options, RIVALS[name], None).validations:
        print(f"    ours minus this: {with_margin(ours - show(validation))}")


def show(validation: Validation) -> np.ndarray:
    """Prints the mean gains, and gives the gain on each test instance."""
    print(" ", *validation.candidate.as_typed.values())
    gains = []
    for name, entry in validation.subdomains.items():
        print(f"    {name}: {entry.symmetric_improvement:+.3f}, P(win) {entry.p_win:.4f}")
        gains += [gain for _, (*_, gain) in sorted(entry.by_instance.items())]
    print(f"    all: {with_margin(np.array(gains))}")
    return np.array(gains)


def with_margin(values: np.ndarray) -> str:
    return f"{values.mean():+.3f} ± {mean_margin(values, 0.95):.3f}"


def noise(params: dict, instance: str, seed: int, time_limit: None) -> float:
    return random.Random(f"{params['f']} {seed}").uniform(100, 200)


def count_false_gains() -> None:
    """Every formula has the same distribution of costs, so any gain is false."""
    document = {
        "solver": {"python": f"{Path(__file__).resolve()}:noise"},
        "parameters": {"f": {"formula": ["x", "y"]}},
        "baseline": {"f": "x"},
        "instances": [f"i{number}" for number in range(100)],
        "test_instances": "30%",
        "budget": 400,
    }
    scenarios = (
        build_scenario(python_node(document | {"seed": seed}), Path.cwd())
        for seed in range(NOISE_TRIALS)
    )
    results = [run_evolution(scenario, Options()) for scenario in scenarios]
    passed = sum(result.evolution.best is not None for result in results)
    claimed = sum(not result.winner.is_baseline for result in results)
    print(f"\nnoise: of {NOISE_TRIALS} trials, {passed} passed tau in learning, {claimed} won")


if __name__ == "__main__":
    with patch("tuner.commands.session.open_runner", InProcessRunner):
        for name in sys.argv[1:] or [*RIVALS, "noise"]:
            count_false_gains() if name == "noise" else compare(name)
