"""Other tuners' defaults, and their bounds of 64 bits."""

import json

import pytest

from tuner.importers import import_scenario
from tuner.scenario.load import load_scenario

TOP = 2**64 - 1
SMAC = "algo = echo\nparamfile = space\nrun_obj = quality\ninstance_file = list\n"
IRACE = 'targetRunner = "/bin/echo"\nparameterFile = "space"\ntrainInstancesFile = "list"\n'
SIZE = {"name": "size", "type": "uniform_int", "lower": 1, "upper": TOP, "default_value": TOP - 1}


def imported(folder, scenario, space):
    for name, text in {"scenario.txt": scenario, "space": space, "list": "a\nb\n"}.items():
        (folder / name).write_text(text)
    import_scenario(folder / "scenario.txt", folder / "out.yaml")
    return load_scenario(folder / "out.yaml")


def test_a_parameter_that_is_off_by_default_keeps_its_default(tmp_path):
    space = "mode {fast, deep} [fast]\ntol [0, 1] [0.250]\ntol | mode in {deep}\n"
    scenario = imported(tmp_path, SMAC, space)
    assert scenario.baseline == {"mode": "fast"} and not scenario.candidates
    assert scenario.space.defaults == {"mode": "fast", "tol": "0.25"}


def test_forbidden_defaults_are_left_out(tmp_path):
    scenario = imported(tmp_path, SMAC, "mode {fast, deep} [fast]\n{mode=fast}\n")
    assert scenario.baseline is None and not scenario.space.defaults


@pytest.mark.parametrize(
    ("scenario", "space", "baseline"),
    [
        (SMAC, f"size integer [1, {TOP}] [{TOP - 1}] log", {"size": str(TOP - 1)}),
        (SMAC, json.dumps({"hyperparameters": [SIZE]}), {"size": str(TOP - 1)}),
        (IRACE, f'size "--size " i,log (1, {TOP})', None),
    ],
)
def test_bounds_of_64_bits_keep_every_digit(tmp_path, scenario, space, baseline):
    scenario = imported(tmp_path, scenario, space)
    assert scenario.space.by_name["size"].range.high == TOP and scenario.baseline == baseline
