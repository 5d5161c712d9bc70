import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from tuner.cli.study import study
from tuner.errors import InputError

NOISE = np.random.default_rng(1).random((24, 12))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(costs):
    ids = [f"c{number}" for number in range(len(costs[0]))]
    rows = [["instance", *ids], *([f"i{n}", *map(str, row)] for n, row in enumerate(costs))]
    Path("toy").mkdir()
    Path("toy/costs.csv").write_text("\n".join(map(",".join, rows)))
    Path("toy/candidates.csv").write_text(
        "\n".join(["candidate,x", *(f"{i},{i[1:]}" for i in ids)])
    )


def run(arguments):
    result = CliRunner().invoke(study, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def test_a_study_of_methods_prints_tables_and_writes_figures():
    write(NOISE)
    result = run("methods toy --trials 5 --workers 1 --formats svg")
    assert all(word in result.stdout for word in ("cheat-10", "Wilcoxon", "against budget"))
    assert "Running 5 trials" in result.stderr
    written = {path.name for path in Path("results/toy/study-methods").iterdir()}
    assert written == {"methods.json", "costs.svg", "profiles.svg", "frequencies.svg", "regret.svg"}


def test_overtuning_writes_every_format_and_prints_its_json():
    write(NOISE)
    result = run("overtuning toy --json")
    folder = Path("results/toy/study-overtuning")
    assert json.loads(result.stdout)["efforts"] == list(range(1, 13))
    assert result.stdout == (folder / "overtuning.json").read_text()
    for suffix, start in {"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}.items():
        assert (folder / f"overtuning.{suffix}").read_bytes().startswith(start)


def test_a_margin_that_cannot_be_estimated_is_null():
    write(NOISE)
    result = run("overtuning toy --tuning-instances 20 --trials 9 --json --formats none")
    assert json.loads(result.stdout)["rise_margin"] is None


@pytest.mark.filterwarnings("error")
def test_the_smallest_table_gives_a_result_and_figures():
    write([[1, 2], [1, "inf"]])
    result = run("methods toy --methods brute --trials 2 --workers 1 --formats svg --json")
    document = json.loads(result.stdout)
    assert (document["test_instances"], document["table"]["failed_runs"]) == (1, 1)
    assert document["methods"]["brute"]["share_best"] == 1


def test_the_curve_leaves_out_budgets_that_a_classic_race_cannot_start_on():
    write(NOISE)
    options = "--budget 24 --curve 0.5x,1x --trials 2 --workers 1 --formats none --json"
    curves = json.loads(run(f"methods toy --methods Guided,cheat3 {options}").stdout)["curves"]
    budgets = {name: [point["budget_runs"] for point in curve] for name, curve in curves.items()}
    assert budgets == {"guided": [6, 12, 24], "brute": [12, 72]}


@pytest.mark.parametrize(
    ("costs", "arguments", "message"),
    [
        ([[1], [2]], "methods toy", "one candidate"),
        ([[1, 1], [2, 2]], "overtuning toy", "all candidates tie"),
        ([["inf", "inf"]], "methods toy", "every run failed"),
        ([[1, 2]], "methods toy", "one instance"),
        ([[1, 2]], "overtuning toy", "one instance"),
        (NOISE, "methods elsewhere", "no costs.csv"),
        (NOISE, "methods toy --methods frace", "Did you mean 'f-race'"),
        (NOISE, "methods toy --budget lots", "--budget: cannot read"),
        (NOISE, "methods toy --budget 11", "needs 12 runs"),
        (NOISE, "methods toy --curve 0x", "--curve: 0 is out of range"),
        (NOISE, "methods toy --test-instances 24", "at most 23"),
        (NOISE, "methods toy --trials 100000 --test-instances 20", "Lower --trials"),
        (NOISE, "methods toy --budget 1e8 --with-replacement", "Lower --budget"),
        (NOISE, "methods toy --formats gif", "--formats: 'gif' is not known"),
        (NOISE, "methods toy --output toy/costs.csv", "cannot write here"),
        (NOISE, "overtuning toy --tuning-instances 24", "at most 23"),
    ],
)
def test_bad_input_is_refused_before_any_work(costs, arguments, message):
    write(costs)
    with pytest.raises(InputError, match=message):
        run(arguments)
    assert not Path("results").exists()


def test_loading_the_commands_loads_no_heavy_library():
    code = "import sys, tuner.cli.study; print({'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
