"""A folder of format 2, with times, a key, and a later validation. Never rewrite `format_2`."""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "format_2"
KEY = "made-up-4711-key"


@pytest.fixture(autouse=True)
def stored(project):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)


def edit(project, old, new):
    project.write("scenario.yaml", (STORED / "scenario.yaml").read_text().replace(old, new))


def test_it_resumes_with_a_renewed_key_and_without_a_tuning_run(project):
    edit(project, KEY, "made-up-0815-key")
    result, before = project.race("--output", "stored"), (STORED / "stored/result.json").read_text()
    assert result["survivors"][0].pop("changes") == {"x": 2}
    assert result["survivors"] == json.loads(before)["survivors"]
    assert not [line for line in project.lines() if line.startswith("i")]
    assert project.lines("stored/journal.jsonl")[0] == '{"format":3}'


def test_a_changed_setting_is_refused(project):
    edit(project, "quick", "slow")
    assert "MODE in solver.env has changed" in project.refusal("--output", "stored")


def test_times_that_it_holds_from_two_starts_are_taken_again(project):
    project.tune("validate", "scenario.yaml", "x=4", "--output", "stored")
    assert sorted(line[:4] for line in project.lines()) == [
        f"t{n} {x}" for n in "123" for x in "34"
    ]


@pytest.mark.parametrize("is_resumed", [False, True])
def test_no_new_file_shows_the_key_that_it_holds(project, is_resumed):
    shown = project.tune("race", "scenario.yaml", "--output", "stored").output if is_resumed else ""
    project.tune("report", "stored")
    page = (project.folder / "stored/report.html").read_text()
    assert "Winner: c0" in page and "cannot use" not in shown
    new = ["report.html", *["result.json", "runs.csv", "failures/run-3.log"] * is_resumed]
    assert KEY not in shown + "".join((project.folder / "stored" / n).read_text() for n in new)


def test_another_project_of_the_same_name_is_refused(project):
    shutil.copytree(STORED, project.folder / "other")
    refusal = project.tune("race", "other/scenario.yaml", "--output", "stored", status=2).stderr
    assert "working folder has changed" in refusal
