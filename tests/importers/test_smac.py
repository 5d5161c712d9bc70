"""Importing ParamILS, SMAC and AClib scenarios, and racing them with a real wrapper."""

from pathlib import Path

import pytest

from tuner.scenario.load import load_scenario

WRAPPER = '(IFS="|"; echo "$*") >> calls.log\necho banner\n'
SOLVED = 'echo "Result for ParamILS: SAT, $7, 0, 17, $5"'
RUNTIME = "run_obj = runtime\ncutoff_time = 30\n"


@pytest.fixture
def smac(project):
    def write(options=RUNTIME, pcs="x {1, 2} [2]", prints=SOLVED, instances="a\nb\nc\n"):
        project.write("wrap.sh", WRAPPER + prints)
        project.write("space.pcs", pcs)
        project.write("train.txt", instances)
        start = "algo = sh wrap.sh\nparamfile = space.pcs\ninstance_file = train.txt\n"
        project.write("scenario.txt", f"{start}runcount-limit 12\n{options}")

    return write


def imported(project, source="scenario.txt"):
    said = project.tune("import", source).stdout
    return load_scenario(Path("scenario.yaml")), said


def test_the_wrapper_is_called_as_paramils_calls_it(project, smac):
    smac()
    imported(project)
    winner = project.race()["winner"]
    assert (winner["parameters"], winner["mean_cost"]) == ({"x": 1}, 1)
    instance, *limits, seed, name, value = project.lines()[0].split("|")
    assert instance in "abc" and int(seed) > 0 and value in "12"
    assert (limits, name) == (["0", "30", "2147483647"], "-x")


@pytest.mark.parametrize(
    ("objective", "line", "status", "cost"),
    [
        ("runtime", "Result for SMAC: UNSAT, 0.00, 0, 0, 1", "ok", 0),
        ("runtime", "Result of algorithm run: success,4e-1,0,0,1,more, text", "ok", 0.4),
        ("runtime", 'Result of this algorithm run: {"runtime": 4, "status": "SAT"}', "ok", 4),
        ("runtime", "Result for SMAC: TIMEOUT, 2, 0, 0, 1", "timeout", 300),
        ("runtime", "Result for SMAC: SAT, 30.5, 0, 0, 1", "timeout", 300),
        ("runtime\noverall_obj = mean", "Result for SMAC: TIMEOUT, 2, 0, 0, 1", "timeout", 30),
        ("runtime", "Result for SMAC: MEMOUT, 2, 0, 0, 1", "memout", 300),
        ("runtime", "Result for SMAC: CRASHED, 0.1, 0, 0, 1", "failed", 300),
        ("runtime", "Result for SMAC: SAT, -1, 0, 0, 1", "failed", 300),
        ("runtime", "nothing", "failed", 300),
        ("quality", "Result for SMAC: TIMEOUT, 30, 5, -17.5, 1", "ok", -17.5),
        ("quality", 'Result of this algorithm run: {"status": "SUCCESS", "cost": 3}', "ok", 3),
        ("runlength", "Result for ParamILS: SAT, 1, 5, 17, 1", "ok", 5),
    ],
)
def test_result_lines(project, smac, objective, line, status, cost):
    prints = f"if [ $7 = 1 ]; then {SOLVED}; else echo '{line}'; fi; exit 10"
    smac(f"cutoff_time = 30\nrun_obj = {objective}", prints=prints, instances="a")
    imported(project)
    project.race("--budget", "2x", command="brute")
    folder = project.folder / "results/scenario/brute"
    assert {run["status"] for run in project.runs(folder) if run["candidate"] == "c1"} == {status}
    assert float(project.lines(folder / "costs.csv")[1].split(",")[2]) == cost


OLD = """
    mode {fast, deep} [fast]   # a comment
    level {low, mid, high}[low]
    max-width [2, 4] [3]il
    tol {0.1, 1e-5} [0.1]
    Conditionals:
    tol | mode in {deep}
    tol | max-width in {3, 4}
    Forbidden:
    {mode=fast, level=high}
"""
NEW = """
    mode categorical {fast, deep} [fast]
    level ordinal {low, mid, high} [low]
    max-width integer [2, 4] [3] log
    tol categorical {'0.1', '1e-5'} [0.1]
    tol | mode != fast && max-width > 2 || level < low
    { mode == fast && level == high }
"""


@pytest.mark.parametrize("pcs", [OLD, NEW], ids=["old", "new"])
def test_both_forms_of_pcs_give_the_same_space(project, smac, pcs):
    smac(pcs=pcs)
    scenario, _ = imported(project)
    grid = [scenario.space.decode(point) for point in scenario.space.grid]
    assert len(grid) == 2 * 3 + 3 * (1 + 2 * 2)
    assert {c.get("tol") for c in grid} == {None, "0.1", "1e-5"}
    assert scenario.baseline == {"mode": "fast", "level": "low", "max-width": "3"}


def test_ranges_ordinals_and_inactive_parents(project, smac):
    pcs = "a {n, y} [n]\nb ordinal {z, m, a} [m]\nc real [1e-8, 1] [1e-7]log\nb | a == y\nc | b > z"
    smac(pcs=pcs)
    space = imported(project)[0].space
    span = space.by_name["c"].range
    assert (span.low, span.high, span.log, span.integer) == (1e-8, 1, True, False)
    drawn = [space.decode(point) for point in space.sample(30, 1)]
    assert {c.get("b") for c in drawn if "c" in c} == {"m", "a"}


def test_an_aclib_layout_with_paths_from_its_root(project, smac):
    smac()
    project.write("data/my one.cnf", "1")
    project.write("train.txt", "data/my one.cnf\n")
    project.write("test.txt", "data/my one.cnf\nother\n")
    text = Path("scenario.txt").read_text() + "feature_file = f.csv\ntestInstanceFile = test.txt\n"
    project.write("scenarios/sat/s.txt", text + "tunerTimeout = 99\nwallclock-limit = 50\n")
    scenario, said = imported(project, "scenarios/sat/s.txt")
    assert "s.txt:7: feature_file is not" in said and "s.txt:8: left out 1 test" in said
    assert [i.is_file for i in scenario.instances + scenario.test_instances] == [True, False]
    budget = scenario.budget
    assert (budget.runs, budget.solver_time_s, budget.wall_time_s) == (12, 99, 50)


@pytest.mark.parametrize(
    ("instances", "passed"),
    [("a 42\nb\n", {("a", "42"), ("b", "0")}), ("7 a\n8 a\n9 b\n", {("a", "0"), ("b", "0")})],
)
def test_instance_texts_are_passed_and_seeds_are_not(project, smac, instances, passed):
    smac(instances=instances)
    imported(project)
    project.race()
    assert {tuple(line.split("|")[:2]) for line in project.lines()} == passed


@pytest.mark.parametrize(
    ("options", "pcs", "message"),
    [
        (RUNTIME, "x {1, 2} [2]\ny {1, 2}", "space.pcs:2: cannot read"),
        (RUNTIME, "x {1, 2} [2]\ny [1, 2] [5]", "space.pcs:2: the default '5'"),
        (RUNTIME, "x {1, 2} [2]\ny [0, 2] [1]l", "space.pcs:2: a log range"),
        (RUNTIME, "x {1, 2} [2]\ny {1} [1]\ny | x in {3}", "space.pcs:3: '3' is not a value"),
        (RUNTIME, "x {1, 2} [2]\n{z=1}", "space.pcs:2: 'z' is not a parameter"),
        ("run_obj = runtime", "x {1, 2} [2]", "scenario.txt:5: run_obj: tuning for run time"),
        ("run_obj = speedup", "x {1, 2} [2]", "scenario.txt:5: run_obj: 'speedup'"),
        (RUNTIME + "algo = touch made && sh w", "x {1, 2} [2]", "scenario.txt:7: algo: no shell"),
    ],
)
def test_refusals_name_the_line(project, smac, options, pcs, message):
    smac(options, pcs)
    assert message in project.tune("import", "scenario.txt", status=2).stderr
    assert not Path("made").exists() and not Path("scenario.yaml").exists()
