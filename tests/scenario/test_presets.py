"""Each preset, as `tune init` writes it, against the real solver."""

import random
import re
import runpy
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import pyvrp
import yaml

import tuner
from tuner.problems import highs_adapter, pyvrp_adapter
from tuner.runners.local import LocalRunner
from tuner.runners.protocol import Job
from tuner.scenario.load import load_scenario
from tuner.scenario.node import python_node
from tuner.scenario.presets import FOLDER, presets
from tuner.scenario.starter import write_starter
from tuner.space.values import typed

ROOT = Path(__file__).parents[2]
FORMULAS = runpy.run_path(str(ROOT / "scenarios/write_formulas.py"))


def formula(variables):
    return FORMULAS["dimacs"](FORMULAS["random_3sat"](random.Random(1), variables))


def knapsack(items, resources):
    rng = random.Random(1)
    rows = [[rng.randint(1, 99) for _ in range(items)] for _ in range(resources + 1)]
    sums = [" + ".join(f"{a} x{j}" for j, a in enumerate(row)) for row in rows]
    limits = [f"{sums[i]} <= {sum(rows[i]) // 2}" for i in range(1, resources + 1)]
    binaries = " ".join(f"x{j}" for j in range(items))
    return "\n".join(["Maximize", sums[0], "Subject To", *limits, "Binaries", binaries, "End\n"])


def deliveries(demand):
    """Three clients on a line from the depot, one for each vehicle: 2 * (10 + 20 + 30) to drive."""
    return (
        "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nCAPACITY: 5\n"
        "NODE_COORD_SECTION\n1 0 0\n2 10 0\n3 20 0\n4 30 0\n"
        f"DEMAND_SECTION\n1 0\n2 5\n3 5\n4 {demand}\nDEPOT_SECTION\n1\n-1\nEOF\n"
    )


CNF = {
    "easy.cnf": formula(50),
    "hard.cnf": formula(600),
    "sat.cnf": "p cnf 2 2\n1 2 0\n-1 0\n",
    "unsat.cnf": "p cnf 1 2\n1 0\n-1 0\n",
    "junk.cnf": "hello\n",
}
LP = {
    "easy.lp": knapsack(8, 2),
    "hard.lp": knapsack(250, 30),
    "integer.lp": "Minimize\n x + y\nSubject To\n x + 2 y >= 3\nGenerals\n x y\nEnd\n",
    "linear.lp": "Minimize\n x + y\nSubject To\n x + 2 y >= 3\nEnd\n",
    "infeasible.lp": "Minimize\n x\nSubject To\n x + y >= 3\nBinaries\n x y\nEnd\n",
    "odd.lp": "Minimize\n x\nSubject To\n 2 x + 2 y = 1\nBinaries\n x y\nEnd\n",
    "junk.lp": "hello\n",
}
VRP = {"easy.vrp": deliveries(5), "heavy.vrp": deliveries(6), "junk.vrp": "hello\n"}
FILES = {"minisat": CNF, "cadical": CNF, "cbc": LP, "highs": LP, "pyvrp": VRP}
SAT_ANSWERS = {"sat": "SATISFIABLE", "unsat": "UNSATISFIABLE"}
ANSWERS = {
    "minisat": SAT_ANSWERS,
    "cadical": SAT_ANSWERS,
    "cbc": {"integer": 2, "linear": 1.5, "infeasible": "infeasible", "odd": "infeasible"},
    "highs": {"integer": 2, "linear": 1.5, "infeasible": "no optimum", "odd": "no optimum"},
}


class Preset:
    def __init__(self, name, folder):
        [path] = write_starter(name, folder)
        (folder / "instances").mkdir()
        for file, text in FILES[name].items():
            (folder / "instances" / file).write_text(text)
        overrides = {"workers": 1, "time_limit": "10ms" if name == "pyvrp" else "5s"}
        self.scenario = load_scenario(path, python_node(overrides).entries())
        self.runner = LocalRunner(self.scenario)
        everything = self.scenario.instances + self.scenario.test_instances
        self.instances = {Path(instance.name).stem: instance for instance in everything}

    def run(self, instance, candidate=None):
        candidate = self.scenario.baseline if candidate is None else candidate
        return self.result(Job("c0", candidate, self.instances[instance], 10**9, wants_output=True))

    def result(self, job):
        self.runner.submit(0, job)
        [(_, result)] = self.runner.wait(200)
        return result

    @contextmanager
    def limited(self, limit_s):
        scenario = replace(self.scenario, limits=replace(self.scenario.limits, time_s=limit_s))
        usual, self.runner = self.runner, LocalRunner(scenario)
        try:
            yield
        finally:  # or one failure would fail the tests that share this preset
            self.runner.close()
            self.runner = usual


@pytest.fixture(scope="module")
def preset(tmp_path_factory):
    started = {}

    def get(name):
        if name not in started:
            started[name] = Preset(name, tmp_path_factory.mktemp(name))
        return started[name]

    yield get
    for one in started.values():
        one.runner.close()


def test_every_preset_is_tested_here():
    assert set(presets()) == {*FILES, "ils-qap", "mmas-tsp"}


@pytest.mark.parametrize("name", FILES)
def test_every_listed_value_is_accepted_and_keeps_the_answer(preset, name):
    solver = preset(name)
    answer = solver.run("easy").answer
    for parameter in solver.scenario.space.parameters:
        for value in parameter.values:
            result = solver.run("easy", solver.scenario.baseline | {parameter.name: value})
            assert result.status == "ok", result.output
            assert result.answer == answer or float(result.answer) == pytest.approx(float(answer))


@pytest.mark.parametrize("name", FILES)
def test_a_setting_that_the_solver_does_not_know_fails(preset, name):
    solver = preset(name)
    first = solver.scenario.space.parameters[0].name
    assert solver.run("easy", {"nonsense": typed("1")}).status == "failed"
    assert solver.run("easy", {first: typed("nonsense")}).status == "failed"


@pytest.mark.parametrize("name", ANSWERS)
def test_answers_are_read(preset, name):
    for instance, answer in ANSWERS[name].items():
        assert typed(preset(name).run(instance).answer).data == answer


@pytest.mark.parametrize("name", FILES)
def test_a_broken_or_missing_file_fails(preset, name):
    solver = preset(name)
    junk = solver.instances["junk"]
    missing = junk._replace(argument=junk.argument.replace("junk", "missing"))
    assert solver.run("junk").status == "failed"
    assert solver.result(Job("c0", {}, missing, 1)).status == "failed"


@pytest.mark.parametrize("name", ANSWERS)
def test_a_timeout_has_no_cost(preset, name):
    solver = preset(name)
    with solver.limited(0.1):
        result = solver.run("hard")
    assert (result.status, result.cost) == ("timeout", None)


def test_a_solver_that_stops_on_its_own_limit_has_not_succeeded(preset):
    assert preset("cbc").run("hard", {"seconds": typed("0.05")}).status == "failed"
    assert preset("highs").run("hard", {"time_limit": typed("0.05")}).status == "failed"


def test_pyvrp_counts_only_feasible_solutions(preset):
    assert preset("pyvrp").run("easy").cost == 120
    assert "no feasible solution" in preset("pyvrp").run("heavy").reason


def test_minisat_baseline_is_its_defaults(preset):
    manual = subprocess.run(["minisat", "--help"], capture_output=True, text=True).stderr
    defaults = dict(re.findall(r"^ +-([\w-]+).*\(default: (\S+)\)", manual, re.MULTILINE))
    for name, value in preset("minisat").scenario.baseline.items():
        assert defaults[name] == ("on" if value == f"-{name}" else value)


@pytest.mark.parametrize("name", ["cadical", "cbc", "highs", "pyvrp"])
def test_where_defaults_change_between_versions_the_baseline_passes_nothing(preset, name):
    assert preset(name).scenario.baseline == {}


def test_cadical_baseline_is_its_defaults(preset):
    solver = preset("cadical")
    # It prints each option that differs from its default.
    assert re.findall(r"--(\w+)=.*different from default", solver.run("easy").output) == ["seed"]


def test_cadical_defaults_are_those_of_its_manual(preset):
    manual = subprocess.run(["cadical", "--help"], capture_output=True, text=True).stdout
    defaults = dict(re.findall(r"^ +--(\w+)=.*\[(\S+)\]$", manual, re.MULTILINE))
    assert preset("cadical").scenario.space.defaults.items() <= defaults.items()


def test_pyvrp_is_given_its_own_defaults_and_no_word_for_a_switch():
    assert pyvrp_adapter.solve_params({}) == pyvrp.SolveParams()
    assert pyvrp_adapter.solve_params({"num_neighbours": 5}).neighbourhood.num_neighbours == 5
    with pytest.raises(ValueError, match="exhaustive_on_best cannot be 'off'"):
        pyvrp_adapter.solve_params({"exhaustive_on_best": "off"})


@pytest.mark.parametrize(
    ("name", "package", "version", "file"),
    [
        ("highs", "highspy", "1.7.1.dev1", "highs-1.10"),
        ("highs", "highspy", "1.10.0", "highs-1.10"),
        ("highs", "highspy", "1.11.0", "highs"),
        ("highs", "highspy", "2.0.0", "highs"),
        ("pyvrp", "pyvrp", "0.8.2", "pyvrp-0.11"),
        ("pyvrp", "pyvrp", "0.12.2", "pyvrp-0.12"),
        ("pyvrp", "pyvrp", "0.13.0a0", "pyvrp"),
    ],
)
def test_a_preset_is_that_of_the_installed_package(
    name, package, version, file, tmp_path, monkeypatch
):
    (info := tmp_path / f"{package}-{version}.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert presets()[name].stem == file and presets()[name].is_file()


def test_a_cadical_without_target_is_not_given_it(tmp_path, monkeypatch):
    assert "target:" in presets()["cadical"].read_text().split()
    (tmp_path / "cadical").write_text('#!/bin/sh\ncase "$*" in *--target*) exit 1;; esac; exit 10')
    (tmp_path / "cadical").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    [path] = write_starter("cadical", tmp_path)
    assert "target:" not in path.read_text().split()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("earlier/*")), ids=lambda path: path.stem)
def test_presets_for_earlier_versions_differ_only_in_their_parameters(path):
    newest = FOLDER / f"{path.stem.partition('-')[0]}.yaml"
    earlier, today = (yaml.safe_load(file.read_text()) for file in (path, newest))
    assert earlier.pop("parameters") != today.pop("parameters") and earlier == today


def test_highs_gives_no_answer_inside_an_open_gap(preset):
    path = preset("highs").instances["hard"].argument
    assert highs_adapter.solve({"mip_rel_gap": 0.5}, path, 1, None)["answer"] is None


@pytest.mark.parametrize("name", ["ils-qap", "mmas-tsp"])
def test_bundled_starters_need_no_files(name, tmp_path):
    [path] = write_starter(name, tmp_path)
    scenario = load_scenario(path)
    assert scenario.test_instances and scenario.baseline and scenario.limits.time_s
    assert scenario.budget.runs * scenario.limits.time_s < 15


def test_the_two_families_get_a_verdict_each(tmp_path):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    (tmp_path / "scenarios").mkdir()
    for name in ("write_formulas.py", "minisat-families.yaml"):
        shutil.copy(ROOT / "scenarios" / name, tmp_path / "scenarios")
    runpy.run_path(str(tmp_path / "scenarios/write_formulas.py"), run_name="__main__")
    scenario = tmp_path / "scenarios/minisat-families.yaml"
    result = tuner.run(scenario, output=tmp_path / "out", budget=60, test_instances="4%")
    assert set(result.validation["subdomains"]) == {"colouring", "random-3sat"}


def test_the_examples_solve_their_instances():
    routing = runpy.run_path(str(ROOT / "docs/examples/tune_pyvrp.py"))
    assert 0 < routing["distance"]({"num_neighbours": 10}, "1", 1, None) < 10**6
    solve = runpy.run_path(str(ROOT / "docs/examples/tune_highs.py"))["solve"]
    answer = solve({}, "1", 2, None)["answer"]
    assert (
        solve({"presolve": "off"}, "1", 1, None)["answer"] == pytest.approx(answer) and answer > 0
    )
    with pytest.raises(ValueError, match="refuses nonsense"):
        solve({"nonsense": 1}, "1", 1, None)
