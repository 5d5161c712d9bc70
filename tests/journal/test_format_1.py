"""Folders that the first release wrote resume and report, whole. Never rewrite `format_1`."""

import html
import json
import shutil
from pathlib import Path

import pytest
from fakes import fingerprint_of, scenario_of

import tuner
from tuner.journal.earlier_presets import as_of_today

STORED = Path(__file__).parents[1] / "format_1"
FOLDERS = pytest.mark.parametrize(
    ("command", "scenario", "folder"),
    [
        ("race", "scenario.yaml", "stored"),
        ("race", "guided.yaml", "guided"),
        ("race", "subdomains.yaml", "subdomains"),
        ("race", "bundled.yaml", "bundled"),
        ("brute", "brute.yaml", "brute"),
        ("evolve", "evolve.yaml", "evolve"),
    ],
)


@pytest.fixture(autouse=True)
def stored(project):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)


def comparable(value, stored):
    """The keys that were stored, but for commands, which hold paths, and a model's chances.

    Nor the verdict: it rested on three instances, and is given again by today's rule.
    """
    if isinstance(stored, dict):
        keys = stored.keys() - {"command", "chance_best", "accepted", "verdict"}
        return {key: comparable(value[key], stored[key]) for key in keys}
    if isinstance(stored, list):
        return [comparable(*pair) for pair in zip(value, stored, strict=True)]
    return float(f"{value:.9g}") if isinstance(value, float) else value


def page(project, folder):
    project.tune("report", folder)
    return html.unescape((project.folder / folder / "report.html").read_text())


@FOLDERS
def test_it_resumes_to_its_result_without_a_run(project, command, scenario, folder):
    before = (STORED / folder / "journal.jsonl").read_text().splitlines()
    result = json.loads(project.tune(command, scenario, "--output", folder, "--json").stdout)
    stored = json.loads((STORED / folder / "result.json").read_text())
    if command == "evolve":  # its formula is no longer verified, so the baseline is left
        assert result["evolution"]["best"]["id"] == stored["winner"]["id"]
        del stored["winner"], stored["survivors"]
    if stored["method"] == "guided":  # today's model names the survivors anew
        del stored["survivors"]
    assert comparable(result, stored) == comparable(stored, stored)
    after = project.lines(f"{folder}/journal.jsonl")
    assert (after[0], after[1 : len(before)]) == ('{"format":3}', before[1:])
    assert not [line for line in after[len(before) :] if line.startswith("[")]
    for table in (STORED / folder).glob("c*.csv"):
        assert (project.folder / folder / table.name).read_text() == table.read_text()


@FOLDERS
def test_it_is_reported_as_it_is_and_as_it_is_when_resumed(project, command, scenario, folder):
    old = page(project, folder)
    assert project.lines(f"{folder}/journal.jsonl")[0] == '{"format":1}'
    details = json.loads((STORED / folder / "details.json").read_text())
    assert f"Winner: {details['result']['winner']['id']}" in old
    for reason in details["exits"].values():
        assert reason.rpartition(" instances: ")[2] in old
    if validation := details["result"].get("validation"):
        assert f'"label">{"Accepted" if validation["accepted"] else "Not accepted"}<' in old
        assert "An earlier release gave this verdict" in old
    project.tune(command, scenario, "--output", folder)
    new = page(project, folder)
    of_race = () if command == "evolve" else ("profile", "exits")
    if details["result"]["method"] == "guided":  # today's model names the survivors anew
        of_race = ()
    for section in (*of_race, "specialists", "generations"):
        then, now = (
            text.partition(f'id="{section}"')[2].partition("</section>")[0] for text in (old, new)
        )
        assert then == now


def test_its_later_validation_is_reported_and_another_can_follow(project):
    [tested] = json.loads((STORED / "guided/validation.json").read_text())["validations"]
    assert (
        f"{tested['candidate']['id']} "
        in page(project, "guided").partition('id="gains"')[2].partition("</section>")[0]
    )
    project.tune("validate", "guided.yaml", "x=50", "--output", "guided")
    assert (
        project.lines("guided/result.json")
        == (STORED / "guided/result.json").read_text().splitlines()
    )
    assert "Not accepted" in page(project, "guided")


def test_a_race_by_ask_and_tell_that_was_left_early_goes_on(project):
    assert "Leader so far: c0" in page(project, "ask-and-tell")
    race = tuner.Race(
        {"x": [1, 2, 3]}, ["a", "b"], budget=30, method="f-race", output="ask-and-tell"
    )
    told = 0
    while run := race.ask():
        race.tell(run, run.parameters["x"] + run.seed % 2)
        told += 1
    assert (race.result().winner.id, race.result().runs) == ("c0", 7 + told)


def test_the_bundled_solvers_files_keep_their_digests():
    """Journals hold them, so an edit would stop every stored race of that solver."""
    for name, digests in json.loads((STORED / "bundled-digests.json").read_text()).items():
        scenario = scenario_of(solver={"python": f"tuner.problems.{name}:solve"})
        now = fingerprint_of(scenario)
        assert as_of_today(now | {"code": digests})["code"].items() <= now["code"].items()
