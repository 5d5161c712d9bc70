"""Each candidate that meets the same test instances is another chance of a lucky pass."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tuner.journal.records import FINAL, TEST, Records, is_race
from tuner.scenario.instances import Instance


class Tries(NamedTuple):
    """How many candidates have met the instances: `earlier` ones, and with those tested now."""

    earlier: int
    in_all: int

    def share_of(self, risk: float) -> float:
        """The first command's candidates share the risk. All later ones share as much again."""
        return risk / (self.in_all * max(self.earlier, 1))


def count_tries(
    records: Records,
    instances: Sequence[Instance],
    id: str,
    among: Sequence[str],
    baselines: Collection[str],
) -> Tries:
    """For the candidate `id`, which this command tests `among` others.

    Those that came after all of them do not count, so a command keeps its verdict. A candidate
    gets no more than in the command that first tested it, so regrouping wins nothing.
    """
    commands = _first_commands(records, instances)
    order = [
        each
        for each in dict.fromkeys([*commands, *among])
        if each in among or each not in baselines
    ]
    groups = [among]
    if id in commands:
        groups.append([each for each in order if commands.get(each) == commands[id]])
    return min((_of_group(group, order) for group in groups), key=lambda tries: tries.share_of(1))


def count_finals(records: Records, id: str, baseline_id: str) -> Tries:
    """Each winner that has had a final is a try, and so is each later addition to its runs."""
    tries: dict[tuple[str, str | None], None] = {}
    for number, run in enumerate(records.runs):
        if records.steps[run.step].phase == FINAL and run.candidate != baseline_id:
            start = records.starts[bisect_right(records.runs_before, number) - 1]
            tries[run.candidate, start.get("terms")] = None
    earlier = max((n for n, (each, _) in enumerate(tries) if each == id), default=len(tries))
    return Tries(earlier, earlier + 1)


def _of_group(ids: Sequence[str], order: list[str]) -> Tries:
    in_all = 1 + max(map(order.index, ids))
    return Tries(in_all - len(set(ids)), in_all)


def _first_commands(records: Records, instances: Sequence[Instance]) -> dict[str, int | str]:
    """In the order in which they met the instances. Only `tune validate` tests several at once."""
    names = {instance.name for instance in instances}
    steps = {s.number for s in records.steps if s.phase == TEST and s.instance in names}
    found: dict[str, int | str] = {}
    for number, run in enumerate(records.runs):
        if run.step in steps and run.candidate not in found:
            start = bisect_right(records.runs_before, number) - 1
            found[run.candidate] = run.candidate if is_race(records.starts[start]) else start
    return found
