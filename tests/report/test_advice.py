"""The printed result opens with the advice, and fits one screen."""

import io
import random
from math import ceil
from typing import get_args

import pytest
from fakes import scenario_of
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import tuner
from tuner.commands.flags import as_flags, left_out
from tuner.report import advice as words
from tuner.report.formats import first_few
from tuner.report.result import result_text
from tuner.report.survivors import survivors_table
from tuner.report.terminal import Screen
from tuner.results.advice import baseline_won, from_comparison
from tuner.results.types import AdviceReason, CostComparison, CostKind
from tuner.space.values import typed

TIME = CostKind(True, False, False, None)
FOUND = CostComparison(60, 1, 2.4, -1.4, [-2, -1], 1 / 2.4, [1 / 2.9, 0.5], 0.9, 0.001, 1, 0)
ADVICE = replace(
    from_comparison("wins", FOUND, False, "unseen"),
    candidate="c7",
    flags=["-rinc=1.4", "-phase-saving=1"],
    baseline_is_defaults=True,
)


def rows(text):
    return sum(max(ceil(len(line) / 80), 1) for line in text.splitlines())


@pytest.fixture(scope="module")
def large():
    """150 parameters, most of which the winner changes."""
    space = {f"long-option-name-{n}": {"range": [0, 1], "default": 0} for n in range(150)}
    race = tuner.Race(space, list("abcdef"), budget=120, method="t-race", sample=20)
    while run := race.ask():
        noise = random.Random(run.seed).random()
        race.tell(
            run, 100 + noise - (run.candidate != "c20") * (50 + sum(map(ord, run.candidate)) % 2)
        )
    return race.result()._facts


def test_the_two_usual_sentences():
    assert words.sentence(ADVICE, TIME) == (
        "Use -rinc=1.4 -phase-saving=1: 2.4 times faster than the defaults (2.0 to 2.9)"
        " on 60 unseen instances."
    )
    kept = replace(baseline_won(), baseline_is_defaults=True)
    assert words.sentence(kept, TIME) == "Keep the defaults: nothing tried was clearly better."


@pytest.mark.parametrize("basis", ["fresh", "tuning"])
def test_tuning_instances_are_never_called_unseen(basis):
    sentence = words.sentence(replace(ADVICE, basis=basis, instances=3), TIME)
    assert sentence.endswith("on 3 tuning instances.") and "unseen" not in sentence


def test_every_reason_has_one_sentence():
    for reason in (reason for part in get_args(AdviceReason) for reason in get_args(part)):
        sentence = words.sentence(replace(ADVICE, reason=reason, ruled_out="fails"), TIME)
        assert sentence.endswith(".") and ". " not in sentence and "{" not in sentence


def test_flags_that_are_not_enough_alone_say_so():
    on_baseline = replace(ADVICE, baseline_is_defaults=False)
    assert words.grounds(on_baseline, TIME).startswith("Keep the baseline's other settings.")
    assert "other settings" not in words.grounds(ADVICE, TIME)


def test_a_figure_that_prices_failures_says_so():
    found = replace(FOUND, priced_failures=9, where_both_ran=[1, 1.25])
    advice = replace(ADVICE, comparison=found)
    assert words.sentence(advice, TIME).endswith("instances, with a price on failed runs.")
    assert words.grounds(advice, TIME).startswith("Where both gave a result: 20% shorter.")


def test_two_dozen_changes_can_be_pasted_from_the_screen(large):
    flags = [f"--option{n}=1000" for n in range(25)]
    text = result_text(replace(large, advice=replace(ADVICE, flags=flags)))
    assert " ".join(flags) in text and rows(text) < 24


def test_what_the_winner_leaves_out_is_said():
    assert words.flags(replace(ADVICE, left_out=["luby"])).endswith("=1 without luby")


@pytest.mark.parametrize(
    ("command", "flag", "spelled"),
    [
        ("echo {params}", "--{name}={value}", "--x=2"),
        ("echo {params}", "-{name} {value}", "-x 2"),
        ("echo {params}", "{value}", "x=2"),
        ("sh -c 'echo {params}'", "-{name}={value}", "-x=2"),
        ("echo --depth {x}", None, "--depth 2"),
        ("echo -O{x}", None, "-O2"),
        ("echo {x}", None, "x=2"),
        ("echo -o depth={x}", None, "-o depth=2"),
        ("echo -v --depth={x}", None, "--depth=2"),
        ("echo --min {x} --max {x}", None, "--min 2 --max 2"),
        ("echo --at={x},{seed} {params}", None, "x=2"),
        ("sh -c 'echo -d {x} {params}'", None, "x=2"),
    ],
)
def test_changes_are_spelled_as_the_solver_gets_them(command, flag, spelled):
    solver = {"command": command} | ({"flag": flag} if flag else {})
    scenario = scenario_of(solver=solver, parameters={"x": [1, 2]}, baseline={"x": 1})
    assert as_flags(scenario, {"x": typed("2")}) == [spelled]
    assert as_flags(scenario, {"x": typed("1")}) == []


def test_a_parameter_in_the_environment_is_no_flag():
    solver = {"command": "echo {params}", "env": {"DEPTH": "{x}"}}
    scenario = scenario_of(solver=solver, parameters={"x": [1, 2]}, baseline={"x": 1})
    assert as_flags(scenario, {"x": typed("2")}) == ["x=2"]


@pytest.mark.parametrize(
    ("value", "flags", "without"),
    [("-b", ["-b"], []), ("mode=b", ["mode=b"], []), ("-1", ["x=-1"], []), ("", [], ["x"])],
)
def test_a_bare_value_is_shown_as_what_it_is(value, flags, without):
    solver = {"command": "echo {params}", "flag": "{value}"}
    scenario = scenario_of(solver=solver, parameters={"x": ["-a", value]}, baseline={"x": "-a"})
    candidate = {"x": typed(value)}
    assert (as_flags(scenario, candidate), left_out(scenario, candidate)) == (flags, without)


def test_a_large_result_fits_one_screen(large):
    assert len(large.winner.changes) > 100
    crowded = replace(
        large,
        survivors=large.survivors * 100,
        command="solve " + "--option=1 " * 150,
        barred={f"c{n}": "breaks the constraint " + "x" * 300 for n in range(50)},
    )
    for result in (large, crowded):
        text = result_text(result)
        assert rows(text) < 24 and text.startswith(words.sentence(large.advice, large.cost))
        assert " more" in text and "result.data" in text


@pytest.mark.parametrize("is_alike", [True, False])
def test_a_survivor_takes_one_row_and_has_a_mean_only_on_shared_steps(large, is_alike):
    first, second = large.survivors[:2]
    entries = [first, second if is_alike else replace(second, shared_runs=1)]
    Screen(text := io.StringIO()).table(survivors_table(entries, 80))
    assert rows(text.getvalue()) == 3
    assert ("mean" in text.getvalue()) == is_alike


@given(st.lists(st.text("ab=", min_size=1, max_size=40), max_size=30), st.integers(20, 200))
def test_a_list_is_cut_to_its_room_and_counts_the_rest(items, most):
    text = first_few(items, most)
    assert len(text) <= most
    if text.endswith(" more"):
        *shown, rest, _ = text.split()
        assert len(shown) + int(rest) == len(items)
    else:
        assert text == " ".join(items) or len(items) == 1
