import json
import re
import shutil
import signal
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import NOISY, wait_until

from tuner.report.html.axis import Axis

HOSTILE = "<img/src=x>&amp;\"'{{7+7}}</script>"
GROUPS = {"subdomains": {name: [f"{name}{n}" for n in range(16)] for name in "ab"}}
EVOLUTION = {
    "command": "evolve",
    "solver": {"python": "fit.py:solve"},
    "parameters": {"f": {"formula": ["v"]}},
    "baseline": {"f": "v"},
    "instances": list(range(2, 14)),
    "method": None,
    "budget": 150,
}


class Page(HTMLParser):
    """The text of each section, and every tag."""

    def __init__(self, path):
        super().__init__()
        self.tags, self._texts, self._section = [], {}, None
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("header", "section", "footer"):
            self._section = dict(attributes).get("id")

    def handle_data(self, data):
        self._texts.setdefault(self._section, []).append(data)

    def __getitem__(self, section):
        return " ".join(" ".join(self._texts[section]).split())

    def __contains__(self, section):
        return section in self._texts

    def count(self, css_class):
        return sum(attributes.get("class") == css_class for _, attributes in self.tags)


def report(project, folder=None):
    folder = folder or project.output
    assert project.tune("report", folder).stdout == f"{folder / 'report.html'}\n"
    page = Page(folder / "report.html")
    drawn = " ".join(f"{a}" for tag, a in page.tags if tag in ("line", "rect", "path", "circle"))
    assert not re.search(r"\b(nan|inf|None)\b", drawn)
    return page


def race(project, body=None, *arguments, status=0, command="race", **keys):
    project.solver(*filter(None, [body]))
    project.scenario(**keys)
    result = project.race(*arguments, status=status, command=command)
    return result, report(project, project.output.with_name(command))


def table(project, costs, candidates, **keys):
    ids = [f"c{n}" for n in range(len(candidates))]
    rows = [["instance", *ids], *([f"i{n}", *row] for n, row in enumerate(costs))]
    settings = [["candidate", "a", "b"], *([id, *c] for id, c in zip(ids, candidates, strict=True))]
    for name, lines in (("costs", rows), ("candidates", settings)):
        project.write(f"table/{name}.csv", "\n".join(",".join(map(str, line)) for line in lines))
    return race(project, solver={"table": "table"}, parameters=None, instances=None, **keys)


def test_an_accepted_winner_comes_first_with_its_evidence(project):
    result, page = race(project, "echo $((100 * x))", baseline={"x": 3}, test_instances="30%")
    assert page["verdict"].startswith("Accepted Use x=1: mean cost 3.0 times lower than with the")
    assert "x 1 3" in page["verdict"] and "3.0 times lower" in page["verdict"]
    assert result["command"] in page["verdict"]
    assert "Better on 6 and worse on 0 of 6 instances" in page["gains"]
    assert page.count("up") == 6
    assert re.search(r"c2 baseline left x=3 .*?\+200 ±", page["leaders"])
    assert "1 c0 best 2 100% worse 3 baseline 3\N{MULTIPLICATION SIGN} worse" in page["parameters"]
    assert "3 candidates : ranked worse than the leader" in page["exits"]
    assert " ".join((project.folder / "scenario.yaml").read_text().split()) in page["repeat"]


def test_the_page_loads_nothing_and_users_text_stays_text(project):
    _, page = race(
        project,
        'case $x in 2*) printf "\\033<u>\\377" >&2; exit 1;; esac; echo $((${#x} + seed % 7))',
        parameters={"x": [HOSTILE, f"1{HOSTILE}", f"2{HOSTILE}"]},
        baseline={"x": f"1{HOSTILE}"},
        instances={"subdomains": {HOSTILE: [f"{HOSTILE}{n}" for n in range(12)]}},
        test_instances="30%",
    )
    for section in ("verdict", "leaders", "gains", "parameters", "exits", "failures", "repeat"):
        assert HOSTILE in page[section]
    names = [tag for tag, _ in page.tags]
    assert not {"img", "u", "link"} & set(names) and names.count("script") == 1
    assert all(a.get("href", "#").startswith("#") and "src" not in a for _, a in page.tags)


def test_a_loss_in_one_subdomain_and_the_specialists_are_named(project):
    body = "case $instance$x in a*1) echo 10;; b*1) echo 120;; *) echo 100;; esac"
    result, page = race(
        project,
        body,
        parameters={"x": [1, 2]},
        baseline={"x": 2},
        instances=GROUPS,
        test_instances="37.5%",
        specialise=True,
        budget=40,
    )
    assert page["verdict"].startswith("Not accepted Keep the baseline: c0 is worse in a subdomain.")
    assert "The winner loses to the baseline on b." in page["verdict"]
    assert page.count("up") == page.count("down") == 6
    assert "b: c1 (x=2). Specialising pays" in page["specialists"]
    main, more = re.search(r"(\d+) runs of.* (\d+) more runs?", page["profile"]).groups()
    assert int(main) + int(more) == result["runs"]


def test_maximised_values_keep_their_sign_and_direction(project):
    _, page = race(project, "echo $((100 * x))", solver={"maximize": True})
    assert page["verdict"].startswith("Not validated The best that was found is x=4;")
    assert "400 mean value (higher is better)" in page["verdict"]
    assert re.search(r"c2 left x=3 \+100 ± 0 5 shared steps 300", page["leaders"])
    assert "3 33% worse 4 c3 best" in page["parameters"]


def test_costs_through_zero_give_differences(project):
    _, page = race(project, "echo $((5 * x - 10))", command="brute", budget=12)
    assert "1 c0 best 2 5 worse 3 10 worse" in page["parameters"]
    assert "tune brute scenario.yaml" in page["repeat"]
    assert "exits" not in page


@pytest.mark.parametrize("x", [[1, 2, 3], [1]])
def test_equal_costs_are_a_tie_and_have_no_effects(project, x):
    _, page = race(project, "echo 7", parameters={"x": x}, budget=18)
    assert page["verdict"].startswith("Tie ") == (len(x) == 3)
    assert "parameters" not in page


def test_without_a_winner_the_failure_is_shown(project):
    _, page = race(project, "echo no licence >&2; exit 9", status=1)
    assert page["verdict"].startswith("No winner")
    assert "no licence" in page["failures"] and "./solve" not in page["verdict"]
    assert "leaders" not in page


def test_failures_name_the_settings_that_they_share(project):
    body = '[ "$x$y" = 2b ] && exit 3; echo $((x + seed % 9))'
    _, page = race(project, body, parameters={"x": [1, 2], "y": ["a", "b"]}, budget=40)
    assert "With x=2 and y=b" in page["failures"] and "exit status 3" in page["failures"]


def test_capped_runs_are_marked_as_lower_bounds(project):
    race(project, "echo $x", parameters={"x": [1, 2]})
    journal = project.output / "journal.jsonl"
    capped = r'"c1","capped",null,\1,{"cap_s":1.5}]'
    journal.write_text(re.sub(r'"c1","ok",2.0,(.*)]', capped, journal.read_text()))
    page = report(project)
    assert "\N{GREATER-THAN OR EQUAL TO} 1.5" in page["leaders"]
    assert "50% worse" in page["parameters"] and "counts as its cap" in page["parameters"]


def test_a_range_is_shown_in_bands(project):
    _, page = race(
        project,
        "echo $((1000 + x))",
        parameters={"x": {"range": [1, 600], "integer": True}},
        sample=30,
        command="brute",
        budget=60,
    )
    bands = re.findall(r"(\d+) to (\d+) (?:c\d+ )?(?:best|([\d.]+)% worse)", page["parameters"])
    assert [((int(a) - 1) // 100, (int(b) - 1) // 100) for a, b, _ in bands] == [
        (n, n) for n in range(6)
    ]
    gaps = [float(gap or 0) for *_, gap in bands]
    assert gaps == sorted(gaps) and 40 < gaps[-1] < 55


def test_a_large_table_keeps_every_exit_and_finds_the_planted_effect(project):
    rng = np.random.default_rng(1)
    candidates = [(a, f"name{b}") for a in range(3) for b in range(100)]
    factors = np.array([[1, 1.2, 1.5][a] for a, _ in candidates])
    costs = rng.lognormal(0, 2, (40, 1)) * factors * rng.lognormal(0, 0.02, (40, 300))
    result, page = table(project, costs, candidates, budget=2500, method="halving")
    assert re.search(r"0 c\d+ best 1 20% worse 2 50% worse", page["parameters"])
    assert "(85 others)" in page["parameters"]
    assert page["exits"].count("a=") == 300 - len(result["survivors"])


def test_parameters_that_change_together_are_not_credited(project):
    _, page = table(project, [[1 + n, 3 + 2 * n] for n in range(9)], [(1, 1), (2, 2)], budget=18)
    assert "too few to single out the effect of a, b" in page["parameters"]


def test_a_later_validation_is_reported_from_either_folder(project):
    keys = {"baseline": {"x": 4}, "instances": [f"i{n}" for n in range(10)]}
    _, page = race(project, "echo $((100 * x))", **keys)
    assert page["verdict"].startswith("Not proven c0 won the race, but")
    project.scenario(**keys, test_instances=[f"t{n}" for n in range(6)])
    project.tune("validate", "scenario.yaml")
    assert report(project)["verdict"].startswith("Accepted Use x=1: ")
    own = report(project, project.output.with_name("validate"))
    assert own["verdict"].startswith("Accepted Use x=1: ") and "profile" not in own
    assert "tune validate scenario.yaml x=1" in own["repeat"]

    project.tune("validate", "scenario.yaml", "x=3", "--output", project.output)
    assert "Accepted. c2 beats" in report(project)["gains"]

    project.solver("echo $((500 - 100 * x))")
    project.scenario(**keys | {"baseline": {"x": 1}})
    project.race("--fresh")
    assert "gains" not in report(project)  # that validation was of another race


def test_a_race_is_reported_while_it_runs_and_when_interrupted(project):
    project.solver(f"sleep 0.02\n{NOISY}")
    project.scenario(method="hoeffding", cost_range=10**6, budget=10**6)
    process = project.start("--seed", "5")
    wait_until(lambda: (project.output / "details.json").exists() or process.poll() is not None)
    assert process.poll() is None, process.stderr.read()
    assert report(project)["verdict"].startswith("Running")
    wait_until(lambda: len(project.lines()) > 8)
    process.send_signal(signal.SIGINT)
    process.wait()
    page = report(project)
    assert page["verdict"].startswith("Interrupted") and "Leader so far" in page["verdict"]
    assert "tune race scenario.yaml --seed 5" in page["repeat"]

    for name in ("details.json", "result.json"):  # as in a race's first second
        (project.output / name).unlink()
    journal = project.output / "journal.jsonl"
    journal.write_text("".join(journal.read_text().splitlines(True)[:-1]))
    assert report(project)["verdict"].startswith("No result yet")


def test_an_evolution_shows_its_formulas(project):
    project.write("fit.py", "def solve(p, i, *_): return 1 + abs(p['f'](int(i)) - int(i) ** 2)")
    result, page = race(project, **EVOLUTION, test_instances=[14, 15, 16, 17, 18, 19])
    assert result["winner"]["as_typed"]["f"] in page["verdict"]
    assert result["evolution"]["generations"][-1]["leader"] in page["generations"]
    assert "tune evolve scenario.yaml" in page["repeat"]


def test_an_evolution_that_fails_its_test_keeps_the_baseline(project):
    body = "return 1 + abs(p['f'](int(i)) - int(i) ** (2 if int(i) < 20 else 1))"
    project.write("fit.py", f"def solve(p, i, *_): {body}")
    result, page = race(project, **EVOLUTION, test_instances=[21, 22, 23, 24, 25])
    tested = result["validation"]["candidate"]["id"]
    assert page["verdict"].startswith("Baseline stays Keep the baseline: ")
    assert f"{tested} loses to the baseline" in page["verdict"]
    assert f"Mean cost of {tested} against the baseline" in page["verdict"]


def test_wrong_folders_and_damaged_files_get_one_message(project):
    race(project, budget=20)

    def refusal(*arguments):
        return project.tune("report", *arguments, status=2).stderr

    for near_miss in ("results", "scenario.yaml", "results/scenario/race/result.json"):
        assert "Did you mean: tune report results/scenario/race" in refusal(near_miss)
    assert "no such folder" in refusal("elsewhere")
    assert "ends in .html" in refusal(project.output, "--output", project.output / "result.json")
    assert "cannot be written" in refusal(project.output, "--output", "solve/page.html")
    copy = shutil.copytree(project.output, project.folder / "copy")
    journal = copy / "journal.jsonl"  # as a race that was killed leaves it: without its result
    journal.write_text("".join(journal.read_text().splitlines(True)[:-1]))
    (copy / "details.json").write_text('{\n"format": 1,')
    assert "details.json:2: this file is damaged" in refusal(copy)
    (copy / "details.json").write_text(json.dumps({"format": 3, "result": {}}))
    assert "this release can read" in refusal(copy)
    (copy / "details.json").unlink()
    assert "details.json is missing" in refusal(copy)


@given(st.lists(st.floats(-1e15, 1e15).filter(lambda x: x == 0 or abs(x) > 1e-200), max_size=5))
def test_an_axis_holds_its_values_and_a_few_ticks(values):
    axis = Axis.around(values)
    assert all(0 < axis.at(value) < 100 for value in [0, *values])
    assert 0 in axis.ticks(5) and len(axis.ticks(5)) <= 6
