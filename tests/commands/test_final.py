"""Without test instances, the winner and the baseline meet again, within the budget."""

import csv
import random
from collections import Counter

import pytest
from fakes import scenario_of
from project import wait_until

import tuner
from tuner.commands.held_back import held_back
from tuner.scenario.model import Budget

# x=1 takes half as long as the baseline, x=2. Instances differ tenfold.
HALF = """
echo "$x $instance $seed" >> calls.log
[ $(wc -l < calls.log) = "$(cat stop_at 2>/dev/null)" ] && sleep 999
echo "cost $((x * (1 + ${instance#i} % 10) * (100 + seed / (x + 7) % 30)))"
"""
RANGE = {"x": {"range": [0, 1]}}


def scenario(project, body=HALF, solver=None, **keys):
    project.solver(body)
    keys = {"method": None, "baseline": {"x": 2}, "parameters": {"x": list(range(1, 30))}} | keys
    project.scenario(solver or {"cost": {"regex": r"cost (\S+)"}}, **keys)


def steps(project, phase):
    return {(run["instance"], run["seed"]) for run in project.runs() if run["phase"] == phase}


def ask_and_tell(cost, parameters=RANGE, instances=("a", "b", "c"), **keys):
    """`cost` gets the run and how many were told before it."""
    race, told = tuner.Race(parameters, instances, **keys), []
    while run := race.ask():
        race.tell(run, cost(run, len(told)))
        told.append(run)
    return race.result(), told


def noise(run):
    return random.Random(f"{run.seed} {run.candidate}").lognormvariate(0, 0.1)


def on_table(project, rows, output=None, **keys):
    """Races a table that has these rows of costs. c0 is the baseline."""
    ids = [f"c{n}" for n in range(len(rows[0]))]
    files = {
        "costs.csv": [["instance", *ids], *([f"i{n}", *row] for n, row in enumerate(rows))],
        "candidates.csv": [["candidate", "kind"], *([id, f"k{id}"] for id in ids)],
    }
    for name, lines in files.items():
        with project.write(f"table/{name}", "").open("w", newline="") as file:
            csv.writer(file).writerows(lines)
    return tuner.run({"solver": {"table": "table"}, "baseline": "c0"} | keys, output=output)


def test_a_real_gain_is_advised_on_fresh_pairs_within_the_budget(project):
    scenario(project, budget=150)
    result = project.race()
    advice, final = result["advice"], steps(project, "final")
    assert (advice["use"], advice["flags"]) == ("winner", ["x=1"])
    assert result["winner"]["changes"] == {"x": 1}
    assert advice["interval"][0] < 0.5 < advice["interval"][1] < 0.7
    assert advice["ratio"] == pytest.approx(0.5, abs=0.05)
    assert advice["runs"] == len(final) >= 15 and not final & steps(project, "tuning")
    assert len(project.lines()) == len(project.runs()) == result["runs"] <= 150
    assert result["budget"]["runs"]["used"] == result["runs"]
    assert project.race() == result and len(project.lines()) == result["runs"]


def test_instances_that_the_race_never_reached_come_first(project):
    scenario(project, budget=100, instances=[f"i{n}" for n in range(300)])
    assert project.race()["advice"]["basis"] == "unseen"
    final, tuning = ({name for name, _ in steps(project, phase)} for phase in ("final", "tuning"))
    assert len(final) >= 10 and not final & tuning


def test_a_race_whose_baseline_is_dropped_resumes_to_the_same_result(project):
    parameters = {"x": {"range": [1, 200], "integer": True}}
    scenario(project, parameters=parameters, baseline={"x": 190}, drop=["x > 150"], budget=60)
    assert project.race() == project.race()


def test_on_one_instance_the_seeds_are_the_sample(project):
    scenario(project, instances=["i1"])
    advice = project.race()["advice"]
    assert (advice["use"], advice["basis"], advice["instances"]) == ("winner", "fresh", 1)


def test_a_final_that_was_interrupted_goes_on(project):
    scenario(project)
    straight = project.race("--output", "straight")
    project.write("stop_at", str(2 * straight["runs"] - 6))
    process = project.start("--json")
    wait_until(lambda: len(project.lines()) == 2 * straight["runs"] - 6)
    process.terminate()
    assert '"reason": "unfinished"' in process.communicate()[0]
    resumed = project.race()
    assert (resumed["advice"], resumed["runs"]) == (straight["advice"], straight["runs"])
    assert len(project.lines()) == 2 * straight["runs"] + 1


def test_a_new_winner_gets_a_new_and_stricter_final_within_the_raised_budget(project):
    scenario(project, parameters={"x": list(range(2, 30))}, baseline={"x": 9})
    first, earlier = project.race(), steps(project, "final")
    scenario(project, parameters={"x": [1, 2]}, baseline={"x": 9}, budget=200)
    second = project.race()
    assert (first["winner"]["changes"], second["winner"]["changes"]) == ({"x": 2}, {"x": 1})
    assert [r["advice"]["comparison"]["level"] for r in (first, second)] == [0.9, 0.95]
    assert second["advice"]["runs"] == len(steps(project, "final") - earlier) >= 15
    assert len(project.lines()) == second["runs"] <= 200
    assert project.race() == second and len(project.lines()) == second["runs"]


def test_a_budget_that_was_spent_without_a_final_needs_raising(project):
    scenario(project, baseline=None, parameters={"x": {"range": [1, 999], "integer": True}})
    assert project.race()["advice"]["reason"] == "no_baseline"
    scenario(project, baseline={"x": 999}, parameters={"x": {"range": [1, 999], "integer": True}})
    spent = project.race()["advice"]
    assert (spent["use"], spent["reason"], spent["runs"]) == ("undecided", "too_few_runs", 0)
    assert len(project.lines()) == 100
    assert project.race("--budget", 120)["advice"]["use"] == "winner"
    assert len(project.lines()) == 120


def test_the_final_runs_at_the_highest_effort_after_the_specialists(project):
    groups = {"subdomains": {"a": ["i1", "i2"], "b": ["i3", "i4"]}}
    effort = {"rounds": [1, 5]}
    scenario(project, instances=groups, specialise=True, effort=effort, budget=160)
    result = project.race()
    assert {run["effort"] for run in project.runs() if run["phase"] == "final"} == {"5"}
    assert (result["advice"]["use"], len(result["specialists"])) == ("winner", 2)
    assert len(project.lines()) == result["runs"] <= 160


def test_a_baseline_that_breaks_a_constraint_is_not_kept_for_being_faster(project):
    solver = {"cost": {"regex": r"cost (\S+)"}, "measures": {"size": {"regex": r"size (\S+)"}}}
    keys = {"parameters": {"x": [2, 3, 4]}, "constraints": ["size <= 7"]}
    scenario(project, HALF + 'echo "size $((10 - x))"', solver, **keys)
    result = project.race()
    assert (result["advice"]["use"], result["advice"]["reason"]) == ("winner", "baseline_ruled_out")
    assert result["winner"]["changes"] == {"x": 3} and result["advice"]["ratio"] > 1


@pytest.mark.parametrize("method", ["f-race", "t-race"])
def test_a_classic_race_holds_nothing_back(project, method):
    scenario(project, method=method, parameters={"x": [1, 2]}, first_test=20, budget=40)
    result = project.race()
    assert Counter(run["phase"] for run in project.runs()) == {"tuning": 40}
    assert (result["advice"]["use"], result["advice"]["basis"]) == ("winner", "tuning")


@pytest.mark.parametrize(("tests", "use"), [(3, "undecided"), (12, "winner")])
def test_with_test_instances_the_advice_is_the_verdict(project, tests, use):
    scenario(project, test_instances=[f"i{100 + n}" for n in range(tests)], budget=60)
    result = project.race()
    advice, validation = result["advice"], result["validation"]
    assert (advice["use"], validation["accepted"]) == (use, use == "winner")
    assert (advice["ratio"], advice["runs"]) == (validation["comparison"]["ratio"], tests)
    assert not steps(project, "final")
    assert project.race(command="validate")["advice"] == advice


@pytest.mark.parametrize("workers", [1, 4])
def test_ask_and_tell_hands_out_the_final(workers):
    keys = {"baseline": {"x": 1}, "budget": 200, "workers": workers}
    result, told = ask_and_tell(lambda run, _: (1 + run.parameters["x"]) * noise(run), **keys)
    assert (result.advice.use, result.advice["runs"], result.runs) == ("winner", 20, len(told))
    assert Counter(run.candidate for run in told[-40:]) == {"c0": 20, result.winner.id: 20}
    assert result.winner.changes == result.winner.parameters and len(told) == 200


def test_a_baseline_that_wins_the_final_is_the_winner():
    def cost(run, told):  # the race is misled
        x = run.parameters["x"]
        return (1 + x if told < 160 else 3 - x) * noise(run)

    result, _ = ask_and_tell(cost, baseline={"x": 1}, budget=200)
    assert (result.winner.id, result.winner.changes, result.advice.use) == ("c0", {}, "baseline")
    assert result.advice.interval[0] > 1 and result.advice.candidate == result.survivors[1].id


def test_a_baseline_that_wins_the_race_needs_no_final():
    keys = {"parameters": {"x": [1, 5, 9]}, "baseline": {"x": 1}, "budget": 200}
    result, told = ask_and_tell(lambda run, _: run.parameters["x"] * noise(run), **keys)
    assert (result.advice.use, result.advice.runs, result.winner.changes) == ("baseline", 0, {})
    assert len(told) <= 160


def test_a_winner_that_crashes_in_the_final_is_not_advised():
    def cost(run, told):
        crashes = told >= 160 and run.candidate != "c0" and run.instance == "a"
        return None if crashes else (1 + 9 * run.parameters["x"]) * noise(run)

    result, told = ask_and_tell(cost, baseline={"x": 1}, budget=200)
    assert (result.advice.use != "winner", result.advice.reason) == (True, "fails_more")
    assert len(told) <= 200


def test_a_baseline_that_always_fails_gives_no_figure(project):
    scenario(project, f"[ $x = 2 ] && exit 1\n{HALF}", budget=100)
    opening = project.tune("race", "scenario.yaml").stdout.split("\n\n")[0]
    assert ": it gave results where the baseline gave none, " in opening
    assert "times" not in opening and "interval" not in opening


def test_a_budget_too_small_to_show_anything_goes_to_the_race():
    result, told = ask_and_tell(lambda run, _: run.parameters["x"], baseline={"x": 1}, budget=40)
    assert (result.advice.use, result.advice.runs, len(told)) == ("undecided", 0, 40)


def test_a_ratio_is_of_values_when_maximised_and_null_for_both_signs():
    keys = {"baseline": {"x": 0}, "budget": 100, "maximize": True}
    higher, _ = ask_and_tell(lambda run, _: (1 + run.parameters["x"]) * noise(run), **keys)
    assert higher.advice.use == "winner" and higher.advice.interval[0] > 1
    signs, _ = ask_and_tell(lambda run, _: 4 * run.parameters["x"] - 2 * noise(run), **keys)
    assert (signs.advice.use, signs.advice.ratio, signs.advice.interval) == ("winner", None, None)
    assert signs.advice.difference_interval[0] > 0


def test_a_small_table_gets_an_exact_statement(project):
    rows = [[4 * size, 2 * size, 3 * size] for size in (1, 2, 7)]
    result = on_table(project, rows, budget=9)
    assert (result.winner.id, result.advice.use) == ("c1", "winner")
    assert (result.advice.ratio, result.advice.interval) == (0.5, [0.5, 0.5])
    assert result.runs <= 9


def test_the_luckiest_of_many_equal_columns_is_not_advised(project):
    uses = Counter()
    for seed in range(6):
        draw = random.Random(seed)
        rows = [[draw.lognormvariate(0, 0.3) for _ in range(20)] for _ in range(15)]
        uses[on_table(project, rows, budget=300).advice.use] += 1
    assert not uses["winner"]


def test_a_time_budget_pays_for_the_final_too(project):
    draw = random.Random(1)
    rows = [[draw.uniform(1, 1.2) * (2 + n % 7) for n in range(5, 200)] for _ in range(300)]
    keys = {"solver": {"table": "table", "cost": "time"}, "time_limit": 50, "output": "out"}
    result = on_table(project, rows, budget={"solver_time": 1500}, **keys)
    runs = project.runs(project.folder / "out")
    assert result.advice.use == "winner" and result.runs == len(runs)
    used = result.data["budget"]["solver_time_s"]["used"]
    assert used == pytest.approx(sum(float(run["cpu_time"]) for run in runs)) and used <= 1500
    assert on_table(project, rows, budget={"solver_time": 1500}, **keys).data == result.data


def with_sudden_timeouts(seed, rate_of):
    """The baseline takes 1 s, and twelve rivals half of that, unless they hang."""
    draw = random.Random(seed)
    return [
        [1, *(99 if draw.random() < rate_of(n) else draw.uniform(0.4, 0.6) for n in range(1, 13))]
        for _ in range(400)
    ]


@pytest.mark.parametrize("tests", [None, "6%"])
def test_the_one_that_rare_timeouts_have_spared_so_far_is_not_advised(project, tests):
    keys = {"solver": {"table": "table", "cost": "time"}, "time_limit": 10, "budget": 400}
    for seed in range(4):
        rows = with_sudden_timeouts(seed, lambda _: 0.02)  # which add 2 s to the mean
        result = on_table(project, rows, test_instances=tests, **keys)
        assert result.advice.use != "winner"
        assert not (result.validation and result.validation["accepted"])


def test_timeouts_of_a_setting_that_the_winner_lacks_do_not_count_against_it():
    def cost(run, _):
        hangs = random.Random(f"{run.seed}{run.candidate}!").random() < 0.15
        is_baseline, is_risky = run.parameters["x"] == 0, run.parameters["risky"]
        return 100 if is_risky and hangs else (1 if is_baseline else 0.5) * noise(run)

    keys = {"parameters": {"x": list(range(6)), "risky": [0, 1]}, "baseline": {"x": 0, "risky": 0}}
    results = [ask_and_tell(cost, budget=400, seed=seed, **keys)[0] for seed in range(3)]
    assert [(r.advice.use, r.winner.parameters["risky"]) for r in results] == [("winner", 0)] * 3


def test_a_function_on_few_instances_is_compared_on_all_of_them():
    keys = {"baseline": {"x": 1}, "budget": 40, "deterministic": True}
    result, told = ask_and_tell(
        lambda run, _: ord(run.instance) * (1 + run.parameters["x"]), **keys
    )
    assert (result.advice.use, result.advice.runs) == ("winner", 3)
    assert result.advice.ratio == pytest.approx((1 + result.winner.parameters["x"]) / 2)
    assert len({(run.candidate, run.instance) for run in told}) == len(told) <= 40


def test_the_final_can_pay_for_a_late_winner_on_every_instance():
    scenario = scenario_of(parameters=RANGE, instances=list("abcdefgh"), deterministic=True)
    assert held_back(scenario, Budget(runs=80), listed=None).runs == 2 * 7


def test_a_run_that_the_time_cut_off_may_hide_a_timeout(project):
    """The winner hangs on one of the final's last instances."""
    draw = random.Random(2)
    rows = [[draw.uniform(1, 1.1) * cost for cost in (2, 1, 3, 3, 3)] for _ in range(300)]
    keys = {"solver": {"table": "table", "cost": "time"}, "time_limit": 5000}
    keys |= {"budget": {"solver_time": 1500}, "capping": False}
    assert on_table(project, rows, output="first", **keys).advice.use == "winner"
    final = [run for run in project.runs(project.folder / "first") if run["phase"] == "final"]
    last = [run for run in final if (run["candidate"], run["status"]) == ("c1", "ok")][-5]
    rows[int(last["instance"][1:])][1] = 4000
    advice = on_table(project, rows, **keys).advice
    assert (advice.use, advice.reason) == ("undecided", "cut_short")


def test_what_the_baseline_passes_and_the_winner_does_not_is_a_change(project):
    scenario(
        project,
        'echo "cost $((${y:-1} * (100 + seed % 9)))"',
        parameters={"x": [1], "y": [2, 3]},
        baseline={"x": 1, "y": 2},
        candidates=[{"x": 1}],
    )
    result = project.race()
    assert (result["winner"]["changes"], result["advice"]["left_out"]) == ({"y": None}, ["y"])
    assert project.tune("race", "scenario.yaml").stdout.startswith("Use the baseline without y: ")


def test_a_final_that_missed_the_hard_instances_does_not_overturn_the_race():
    """The winner saves far more on the first instances than it loses on those of the final."""

    def cost(run, _):
        number = int(run.instance)
        costs = (900, 90) if number < 3 else (2, 1) if number < 50 else (1, 1.5)
        return costs[run.parameters["x"]] * noise(run)

    keys = {"parameters": {"x": [0, 1]}, "baseline": {"x": 0}, "budget": 100}
    result, _ = ask_and_tell(cost, instances=range(5000), shuffle=False, **keys)
    assert result.winner.changes == {"x": 1} and result.advice.interval[0] > 1
    assert (result.advice.use, result.advice.reason) == ("undecided", "missed_instances")
