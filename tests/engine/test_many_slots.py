"""A guided race on a large cluster neither waits for a straggler nor spends its budget blindly."""

import random

from tuner.commands.plan import make_plan
from tuner.commands.session import Options, Session
from tuner.runners.messages import RunOutcome
from tuner.scenario.load import build_scenario
from tuner.scenario.node import python_node

BUDGET = 800


class StragglingRunner:
    """Ends one run at a time. The very first ends only when nothing else is running."""

    def __init__(self, slots):
        self.slots, self.slots_by_kind = slots, {"any": slots}
        self.most_at_once = self.ended = 0
        self._jobs, self._straggler, self._random = {}, None, random.Random(1)

    def submit(self, ticket, job):
        self._straggler = ticket if self._straggler is None else self._straggler
        self._jobs[ticket] = job
        self.most_at_once = max(self.most_at_once, len(self._jobs))

    def wait(self, timeout_s):
        ticket = next((t for t in self._jobs if t != self._straggler), self._straggler)
        if ticket == self._straggler:
            self.ended_before_straggler = self.ended
        self.ended += 1
        x = self._jobs.pop(ticket).candidate["x"].data
        return [(ticket, RunOutcome("ok", x / 1000 + self._random.random()))]

    def close(self):
        self._jobs.clear()


def race(folder, slots):
    document = {"solver": {"command": "echo {x}"}, "parameters": {"x": list(range(50))}}
    document |= {"instances": ["a"], "budget": BUDGET}
    scenario, runner = build_scenario(python_node(document), folder), StragglingRunner(slots)
    with Session(scenario, Options()) as session:
        plan = make_plan(scenario, session.journal.records)
        plan.race(session.journal, runner).finish()
    assert runner.ended == BUDGET
    return runner


def test_a_straggler_holds_up_nothing(tmp_path):
    runner = race(tmp_path, 64)
    assert (runner.most_at_once, runner.ended_before_straggler) == (64, BUDGET - 1)


def test_workers_stay_idle_rather_than_take_most_of_the_budget_at_once(tmp_path):
    assert BUDGET / 10 < race(tmp_path, 1000).most_at_once < BUDGET / 2
