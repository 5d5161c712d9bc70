import json
import signal
import subprocess
import sys

import pytest
from project import wait_until

# awk computes the formula at x = 2, y = 5. The cost is its distance from 10, with some noise.
AWK = """
echo "$f $instance" >> calls.log
awk "BEGIN { x = 2; y = 5; d = ($f) - 10; print 1 + d * d + $seed % 10 / 100 }"
"""
# Every formula is better than the baseline, except on the instances named `odd`.
ODD = """
case "$f $instance" in "x "*) echo 50;; *odd*) echo 90;; *) echo $((10 + ${#f}));; esac
"""


def names(prefix, count=6):
    return [f"{prefix}{number}" for number in range(count)]


@pytest.fixture
def evolve(project):
    def set_up(body=AWK, **keys):
        project.solver(body)
        defaults = {
            "parameters": {"f": {"formula": ["x", "y"]}},
            "baseline": {"f": "x"},
            "test_instances": names("t"),
            "method": None,
        }
        project.scenario(**defaults | keys)
        return lambda *words, **options: project.race(*words, command="evolve", **options)

    project.output = project.output.with_name("evolve")
    return set_up


def test_a_command_gets_text_and_the_result_is_that_of_a_race(project, evolve):
    result = evolve(budget=150)()
    assert result["winner"] == result["survivors"][0]
    assert result["winner"]["mean_cost"] < 5  # the baseline's is 65
    assert result["validation"]["accepted"]
    assert result["stop_reason"] == "budget"
    runs = project.runs()
    assert result["runs"] == sum(run["phase"] != "test" for run in runs) <= 150
    assert {run["f"] for run in runs if run["phase"] == "test"} == {
        "x",
        result["winner"]["parameters"]["f"],
    }
    again = json.loads(project.tune("validate", "scenario.yaml", "--json").stdout)
    assert again["validation"]["candidate"] == result["validation"]["candidate"]
    assert len(project.lines()) == len(runs)


def test_python_gets_a_function_and_the_printed_command_works(project, evolve):
    project.write("own.py", "def solve(params, *_): return abs(params['f'](2, y=5) - 10)")
    result = evolve(solver={"python": "own.py:solve"})()
    assert result["validation"]["accepted"]
    printed = subprocess.check_output(result["command"], shell=True)
    assert float(printed) == pytest.approx(result["winner"]["mean_cost"])
    assert project.race(command="check")["trial_runs"][0]["cost"] == 8


def test_an_interrupted_search_resumes_to_the_same_result(project, evolve):
    run = evolve(budget=200)
    whole = run("--output", "whole", "--workers", 2)
    calls = len(project.lines())
    command = [sys.executable, "-m", "tuner", "evolve", "scenario.yaml", "--budget", "100000"]
    project.solver(AWK + f"[ $(wc -l < calls.log) -ne {calls + 70} ] || sleep 600\n")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_until(lambda: len(project.lines()) >= calls + 70)
        process.send_signal(signal.SIGINT)
        assert "Nothing has been verified" in process.communicate()[0]
    assert process.returncode == 130
    resumed = run()
    for key in ("winner", "survivors", "runs", "evolution", "validation"):
        assert resumed[key] == whole[key]
    assert len(project.lines()) == 2 * calls + 1  # only the interrupted run is made again


def test_a_loss_on_a_subdomain_not_used_in_learning_returns_the_baseline(project, evolve):
    instances = {"subdomains": {"usual": names("i")}}
    tests = {"subdomains": {"usual": names("t"), "odd": names("odd")}}
    result = evolve(ODD, instances=instances, test_instances=tests)()
    verdicts = {name: s["verdict"] for name, s in result["validation"]["subdomains"].items()}
    assert verdicts == {"usual": "wins", "odd": "loses"}
    assert [entry["parameters"] for entry in result["survivors"]] == [{"f": "x"}]
    text = project.tune("evolve", "scenario.yaml").stdout
    assert "Not used in learning: odd" in text
    assert "the baseline is returned" in text


@pytest.mark.parametrize("test_instances", [names("t", 20), None])
def test_luck_is_no_gain(evolve, test_instances):
    noise = 'set -- $(echo "$f $seed" | cksum); echo $((100 + $1 % 50))'
    result = evolve(noise, test_instances=test_instances, budget=200)()
    assert result["evolution"]["best"]
    assert result["winner"]["is_baseline"]


def test_a_second_try_on_the_test_instances_must_do_better(evolve):
    newest_is_best = 'grep -qxF "$f" seen || echo "$f" >> seen; '
    newest_is_best += 'echo $((999 - $(grep -nxF "$f" seen | cut -d: -f1)))'
    run = evolve(newest_is_best)
    first, second = (run("--budget", runs)["validation"] for runs in (100, 250))
    assert first["candidate"] != second["candidate"]
    assert (first["tau"], second["tau"]) == (0.95, 0.975)


def test_formulas_that_crash_or_answer_wrongly_do_not_win(evolve):
    body = """
    case "$f" in
        x) echo "answer 1"; echo 50;;
        y) echo "answer 2"; echo 1;;
        */*) exit 1;;
        *) echo "answer 1"; echo $((10 + ${#f}));;
    esac
    """
    candidates = [{"f": "y"}, {"f": "x / y"}]
    result = evolve(body, solver={"answer": r"answer (\d)"}, candidates=candidates, budget=150)()
    assert list(result["barred"]) == ["c1"]
    assert result["failures"]["failed"] > 0
    assert 10 < result["winner"]["mean_cost"] < 50


def test_it_ends_when_nothing_works_or_the_budget_is_tiny(evolve):
    assert evolve("exit 1")(status=1)["stop_reason"] == "all_failed"
    assert evolve(budget=2)()["winner"]["is_baseline"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"baseline": None}, "f has no formula to start from"),
        ({"baseline": {"f": "x + z"}}, "baseline.f: 'z' is not a variable"),
        ({"parameters": {"f": {"formula": "x + y"}}}, "goes in `baseline`"),
        ({"parameters": {"f": {"formula": ["x", "x"]}}}, "appears twice"),
        ({"parameters": {"f": ["x", "y"]}}, "use `tune race`"),
        ({"evolve": {"operators": ["sqr"]}}, "Did you mean 'sqrt'"),
        ({"evolve": {"populaton": 9}}, "Did you mean 'population'"),
        ({"budget": "15x"}, "budget in runs or time"),
        ({"test_instances": ["t"]}, "has one instance"),
    ],
)
def test_mistakes_are_refused_before_any_run(project, evolve, keys, message):
    evolve(**keys)
    refusal = project.refusal(command="evolve")
    assert message in refusal
    assert "scenario.yaml:" in refusal
    assert not project.lines()


def test_a_race_points_to_evolve(project, evolve):
    evolve()
    assert "Use `tune evolve`" in project.refusal()
