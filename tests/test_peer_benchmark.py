"""The harness in benchmarks/peers. A peer's test is skipped unless that peer is installed."""

import math
import random
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tuner
from benchmarks.peers import results, targets
from benchmarks.peers.drivers import tune, tune_timed
from benchmarks.peers.measure import measure
from benchmarks.peers.space import Parameter, Target
from benchmarks.peers.summary import summarize
from benchmarks.peers.targets import cadical, formulas

LOADER = """
from types import SimpleNamespace

def truth(params):
    return {"slow": 8.0, "fair": 4.0, "fast": 2.0}[params["mode"]]

def load(folder):
    mode = {"name": "mode", "type": "categorical", "values": ["slow", "fair", "fast"]}
    size = {"name": "size", "type": "integer", "range": [1, 1000], "log": True}
    size["condition"] = {"parent": "mode", "values": ["fast"]}
    return SimpleNamespace(
        space=[mode, size], default={"mode": "fair", "size": 10}, train=list("abcdefgh"),
        best=2.0, cutoff=5.0, truth=truth,
        cost=lambda params, instance, seed: 50.0 if truth(params) > 5 else truth(params),
    )
"""


@pytest.fixture
def surrogate(tmp_path):
    (tmp_path / "surrogate.py").write_text(LOADER)
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy" / "space.json").write_text('{"cutoff": 5}')
    return str(tmp_path / "toy")


def recorded(solve, calls):
    def recording(candidate, instance, seed):
        calls.append(candidate)
        return solve(candidate, instance, seed)

    return recording


def run_cadical(text, *flags):
    return subprocess.run(["cadical", *flags], input=text, capture_output=True, text=True)


def test_the_gap_left_is_100_at_the_defaults_and_0_at_the_best(surrogate):
    target = targets.build(surrogate, 1)
    gaps = [target.score({"mode": mode}) for mode in ("slow", "fair", "fast")]
    assert gaps == pytest.approx([200, 100, 0])
    assert [target.cost_ratio(gap) for gap in gaps] == pytest.approx([2, 1, 0.5])


def test_a_parameter_that_becomes_active_at_its_default_is_no_change(surrogate):
    target = targets.build(surrogate, 1)
    assert target.baseline == {"mode": "fair"}
    assert target.completed({"mode": "fast"}) == {"mode": "fast", "size": 10}
    assert [target.changes({"mode": "fast", "size": size}) for size in (10, 11)] == [1, 2]


def test_a_search_of_tune_is_scored_and_stored(surrogate, tmp_path):
    measure(surrogate, "tune", 100, 1, "@old", tmp_path / "results")
    [result] = results.load(tmp_path / "results")
    assert result.key == ("toy", "tune@old", 100, 1)
    assert (result.quality, result.cost_ratio) == (0, 0.5)


def test_many_workers_have_that_many_runs_pending(surrogate, monkeypatch):
    target, asked, pending = targets.build(surrogate, 1), [], []
    tell = tuner.Race.tell

    def counting_tell(race, run, cost):
        pending.append(len(asked) - len(pending))
        tell(race, run, cost)

    monkeypatch.setattr(tuner.Race, "tell", counting_tell)
    list(tune.search(target, recorded(target.solve, asked), 150, 1, workers=16))
    assert max(pending) == 16
    assert len(pending) == len(asked) <= 150


@pytest.mark.parametrize("capping", [False, True])
def test_a_budget_of_time_is_charged_with_simulated_seconds(surrogate, monkeypatch, capping):
    target, outcomes = targets.build(surrogate, 1), []
    outcome_of = tune_timed.outcome_of

    def noting(*arguments):
        outcomes.append(outcome_of(*arguments))
        return outcomes[-1]

    monkeypatch.setattr(tune_timed, "outcome_of", noting)
    [winner] = tune_timed.search(target, target.solve, 60, 1, capping)
    assert winner.candidate["mode"] == "fast"
    assert sum(outcome.cpu_s for outcome in outcomes) <= 60 * target.time_limit + 1e-9


@pytest.mark.parametrize(
    ("seconds", "cap", "status", "charged"),
    [(2, math.inf, "ok", 2), (2, 1, "capped", 1), (50, 1, "capped", 1), (50, 9, "timeout", 5)],
)
def test_a_simulated_run_ends_at_its_cap_or_the_limit(seconds, cap, status, charged):
    outcome = tune_timed.outcome_of(seconds, cap, limit=5)
    assert (outcome.status, outcome.cpu_s) == (status, charged)


@pytest.mark.parametrize("peer", ["irace", "optuna", "smac"])
def test_a_peer_starts_from_the_defaults_and_keeps_to_the_space(peer):
    if peer != "irace":
        pytest.importorskip(peer)
    elif not shutil.which("Rscript"):
        pytest.skip("no Rscript")
    parameters = [
        Parameter("level", (1, 2, 4, 8, 16), ordered=True),
        Parameter("mode", ("a", "b")),
        Parameter("rate", low=2e-5, high=1.0, log=True),
        Parameter("depth", low=1, high=9, integer=True, parent="mode", parent_values=("b",)),
    ]
    defaults = {"level": 2, "mode": "a", "rate": 3e-5, "depth": 3}
    target = Target(parameters, list("abcdefgh"), lambda c, i, s: c["rate"], len, defaults)
    calls = []
    driver = import_module(f"benchmarks.peers.drivers.{peer}")
    *_, winner = driver.search(target, recorded(target.solve, calls), 200, 1)
    assert target.changes(calls[0]) == 0
    assert all(("depth" in call) == (call["mode"] == "b") for call in calls)
    assert winner.budget == 200 and winner.candidate in calls


def test_the_summary_counts_wins_and_harm():
    def result(name, budget, seed, quality, **facts):
        stored = results.Result("toy", "surrogate", name, "1", budget, seed, 1, quality, 1, 9, {})
        return replace(stored, changes=4, **facts)

    text = summarize(
        [result("irace", 2000, seed, 200 + seed, cost_ratio=2) for seed in range(4)]
        + [result("optuna", 2000, seed, 300 + seed, cost_ratio=3) for seed in range(4)]
        + [
            result("tune", 500, 1, 90, cost_ratio=0.9, advice="winner"),
            result("tune", 500, 2, 90, cost_ratio=1.05, advice="winner"),
            result("tune", 500, 3, 110, cost_ratio=1.1, advice="winner"),
            result("tune", 500, 4, 110, cost_ratio=1.1, advice="baseline"),
        ]
    )
    assert "| toy | 2,000 | irace: 201.5 ± 0.6 (4) | 100.0 ± 5.8 (4): **win** |" in text
    assert "| tune | 500 | 50% / 25% / 75% |" in text


@given(st.lists(st.integers(-1, 2 * 10**9), min_size=3, max_size=3).map(sorted))
def test_an_option_of_cadical_keeps_its_default_and_its_ends(numbers):
    low, default, high = numbers
    [option] = cadical.read_options(f"  --x={low}..{high}   a text [1] [{default}]\n").values()
    parameter = option.parameter
    values = parameter.values or (parameter.low, parameter.high)
    flags = [option.flag(value) for value in (values[0], option.default, values[-1])]
    assert flags == [f"--x={number}" for number in numbers]
    assert not parameter.log or parameter.low >= 1


def test_the_defaults_spelled_out_leave_cadical_as_it_is():
    help_text = subprocess.check_output(["cadical", "--help"], text=True)
    options = cadical.read_options(help_text)
    assert {"elim", "restartint", "chrono"} <= options.keys()
    assert not {"seed", "quiet", "checkproof"} & options.keys()
    assert len(cadical.OPTION.findall(help_text)) == len(re.findall(r"\n +--\w+=", help_text))
    text = formulas.dimacs(formulas.factoring(random.Random(1)))
    flags = [option.flag(option.default) for option in options.values()]
    plain, spelled = run_cadical(text), run_cadical(text, *flags)
    assert plain.returncode == spelled.returncode == 20
    conflicts = re.compile(r"conflicts: +(\d+)")
    assert conflicts.search(plain.stdout)[1] == conflicts.search(spelled.stdout)[1]


def test_the_multiplier_multiplies():
    done = run_cadical(formulas.dimacs(formulas.multiplier(random.Random(1), 6, 53 * 59)), "-q")
    true = set(done.stdout.split())
    factors = {sum(2**bit for bit in range(6) if str(first + bit) in true) for first in (1, 7)}
    assert factors == {53, 59}


def test_a_latin_square_can_be_filled_again():
    assert run_cadical(formulas.dimacs(formulas.latin(random.Random(1)))).returncode == 10


def test_the_time_limit_counts_cpu_time_only():
    assert cadical.cpu_seconds([sys.executable, "-c", "while True: pass"], 0.05) is None
    assert cadical.cpu_seconds(["sh", "-c", "sleep 0.3; exit 10"], 0.2) < 0.2
    assert cadical.cpu_seconds(["sh", "-c", "exit 1"], 1) is None
