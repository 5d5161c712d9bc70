"""What a study of methods compares, checked against its table before any work is done."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tuner.errors import InputError, suggest
from tuner.methods.specs import BRUTE, RACES, SPECS
from tuner.scenario.node import python_node
from tuner.scenario.settings import read_budget
from tuner.scenario.table import Table

THESIS_RACES = ("f-race", "t-race", "t-race-bonferroni", "t-race-holm")
THESIS = (*THESIS_RACES, "brute", "cheat-2", "cheat-5", "cheat-10")
KNOWN = ("thesis", *(name for name in RACES if not SPECS[name].tests_quantiles), *THESIS)
THESIS_TEST_INSTANCES = 10
MAX_TEST_RUNS = 10**7  # all of them are ranked in memory
MAX_DRAWN_STEPS = 10**7


class Entry(NamedTuple):
    """A method with a budget. Each trial replays every entry once."""

    method: str
    runs: int


@dataclass(frozen=True)
class Plan:
    compared: dict[str, Entry]  # by the name that is shown
    entries: list[Entry]  # those, and the other points of the regret curve
    budget_runs: int
    trials: int
    test_instances: int
    with_replacement: bool
    seed: int


def make_plan(
    table: Table,
    methods: Sequence[str] = ("thesis",),
    budget: str = "15x",
    curve: Sequence[str] = (),
    trials: int = 1000,
    test_instances: int | None = None,
    with_replacement: bool = False,
    seed: int = 1,
) -> Plan:
    """The arguments are the options of `tune study methods`, as typed."""
    candidates = len(table.ids)
    runs = _runs(budget, "--budget", candidates)
    compared = {name: _entry(name, runs) for name in _names(methods)}
    for name, entry in compared.items():
        if not _can_start(entry, candidates):
            problem = f"{name} needs {candidates} runs for its first instance, but has {entry.runs}"
            raise InputError(problem, "Give 1x or more, or --methods guided.", key="--budget")
    points = [
        Entry(entry.method, point_runs)
        for point_runs in _curve_runs(curve, runs, candidates)
        for entry in compared.values()
    ]
    entries = sorted({*compared.values(), *(p for p in points if _can_start(p, candidates))})
    tests = _test_count(test_instances, len(table.instances), with_replacement)
    plan = Plan(compared, entries, runs, trials, tests, with_replacement, seed)
    _refuse_oversize(plan)
    return plan


def _names(methods: Sequence[str]) -> list[str]:
    names: list[str] = []
    for word in words(methods) or ["thesis"]:
        if cheat := re.fullmatch(r"cheat-?([1-9]\d{0,5})", word):
            names.append(f"cheat-{cheat[1]}")
        elif word == "thesis":
            names += THESIS
        elif word in KNOWN:
            names.append(word)
        else:
            raise InputError(f"'{word}' is not known", suggest(word, KNOWN), key="--methods")
    return names


def words(options: Sequence[str]) -> list[str]:
    """The items of a list option, which may be repeated or hold commas."""
    return " ".join(options).lower().replace(",", " ").split()


def _entry(name: str, runs: int) -> Entry:
    if name.startswith("cheat-"):
        return Entry(BRUTE.name, int(name.removeprefix("cheat-")) * runs)
    return Entry(name, runs)


def _can_start(entry: Entry, candidates: int) -> bool:
    return entry.runs >= candidates or not SPECS[entry.method].needs_whole_blocks


def _runs(text: str, option: str, candidates: int) -> int:
    return read_budget(python_node(text, option)).runs_for(candidates) or 1


def _curve_runs(curve: Sequence[str], runs: int, candidates: int) -> list[int]:
    """By default 1x, 2x, 4x and so on, up to the budget."""
    if not (budgets := words(curve)):
        return [candidates * 2**power for power in range((runs // candidates).bit_length())]
    return [_runs(word, "--curve", candidates) for word in budgets if word != "none"]


def _test_count(asked: int | None, instances: int, with_replacement: bool) -> int:
    if with_replacement:
        return asked or THESIS_TEST_INSTANCES
    if instances == 1:
        remedy = "Measure more instances, or add --with-replacement."
        raise InputError("the table has one instance, so none is left to test on", remedy)
    if asked and asked >= instances:
        problem = f"{asked} leaves none of the table's {instances} instances to tune on"
        raise InputError(problem, f"Give at most {instances - 1}.", key="--test-instances")
    return asked or min(THESIS_TEST_INSTANCES, instances // 2)


def _refuse_oversize(plan: Plan) -> None:
    if plan.trials * plan.test_instances * len(plan.compared) > MAX_TEST_RUNS:
        problem = f"trials times test instances times methods is over {MAX_TEST_RUNS:,}"
        raise InputError(problem, "Lower --trials or --test-instances.")
    if plan.with_replacement and max(entry.runs for entry in plan.entries) > MAX_DRAWN_STEPS:
        problem = f"with replacement, a method may have at most {MAX_DRAWN_STEPS:,} runs"
        raise InputError(problem, "Lower --budget or --curve.")
