"""What the engine relies on, from the local runner and the cluster's alike."""

from contextlib import ExitStack, closing

import pytest
from project import wait_until
from rig import Rig

from tuner.errors import InputError
from tuner.runners.choose import open_runner
from tuner.runners.protocol import Job
from tuner.scenario.load import build_scenario
from tuner.scenario.node import python_node

SOLVER = """
case $instance in
  echo) echo $((x * seed));;
  crash) echo broken >&2; exit 3;;
  hang) echo $$ >> pids; setsid sleep 600 & echo $! >> pids; wait;;
  orphan) kill -9 $PPID; echo 1;;
  meet) touch here-$seed; until [ -e here-1 ] && [ -e here-2 ]; do sleep 0.02; done; echo 0;;
esac
"""


@pytest.fixture(scope="module", params=["local", "cluster"])
def where(request):
    if request.param == "local":
        yield {"workers": 2}
        return
    with closing(Rig()) as rig:
        rig.worker(slots=2)
        yield {"cluster": rig.address}


class Driver:
    def __init__(self, project, keys):
        project.solver(SOLVER)
        command = "./solve instance={instance} seed={seed} x={x}"
        document = {"solver": {"command": command}, "parameters": {"x": [7]}}
        document["instances"] = ["echo", "crash", "hang", "orphan", "meet"]
        self.scenario = build_scenario(python_node(document | keys), project.folder)
        self.runner = open_runner(self.scenario, print)

    def submit(self, ticket, name, seed=1, **more):
        instance = next(each for each in self.scenario.instances if each.name == name)
        candidate = {"x": python_node(7).value()}
        self.runner.submit(ticket, Job("c0", candidate, instance, seed, **more))

    def outcomes(self, count):
        done = []
        wait_until(lambda: done.extend(self.runner.wait(0.1)) or len(done) >= count)
        assert len(done) == count
        return dict(done)

    def run(self, name, **more):
        self.submit(0, name, **more)
        return self.outcomes(1)[0]


@pytest.fixture
def start(project, where, monkeypatch):
    monkeypatch.setattr("tuner.runners.cluster.runner.RELEASE_S", 100)  # for a busy machine
    with ExitStack() as cleanup:

        def start(**keys):
            driver = Driver(project, where | keys)
            cleanup.callback(driver.runner.close)
            return driver

        yield start


def test_each_ticket_gets_its_own_outcome(start):
    driver = start()
    assert driver.runner.slots == 2
    assert driver.runner.wait(0.01) == []
    for ticket in (40, 41):
        driver.submit(ticket, "echo", ticket)
    assert {t: outcome.cost for t, outcome in driver.outcomes(2).items()} == {40: 280, 41: 287}


def test_all_slots_run_at_once(start):
    driver = start()
    for seed in (1, 2):
        driver.submit(seed, "meet", seed)
    assert [outcome.status for outcome in driver.outcomes(2).values()] == ["ok", "ok"]


def test_a_crash_comes_with_its_reason_and_output(start):
    outcome = start().run("crash")
    assert (outcome.status, outcome.reason) == ("failed", "it ended with exit status 3")
    assert "broken" in outcome.output


def test_limits_and_caps_end_the_whole_process_tree(start, project):
    driver = start(time_limit="400ms", clock="wall")
    for cap_s, status in ((None, "timeout"), (0.2, "capped")):
        project.write("pids", "")
        while len(project.lines("pids")) < 2:  # on a busy machine it may not have got that far
            assert driver.run("hang", cap_s=cap_s).status == status
            assert not project.living()


def test_a_killed_supervisor_fails_one_run(start):
    driver = start()
    assert driver.run("orphan").reason == "its supervisor was killed"
    assert driver.run("echo").cost == 7


def test_abandoned_jobs_die_unanswered_and_the_runner_goes_on(start, project):
    driver = start()
    for ticket in (1, 2):
        driver.submit(ticket, "hang")
    wait_until(lambda: not driver.runner.wait(0) and len(project.living()) == 4)
    driver.runner.abandon()
    wait_until(lambda: not project.living())
    assert driver.run("echo").cost == 7


def test_closing_leaves_no_solver(start, project):
    driver = start()
    driver.submit(1, "hang")
    wait_until(lambda: not driver.runner.wait(0) and len(project.living()) == 2)
    driver.runner.close()
    assert not project.living()


def test_a_closure_is_a_solver(start):
    offset = 5
    solver = {"python": lambda params, instance, seed, limit: params["x"] + seed + offset}
    assert start(solver=solver).run("echo", seed=30).cost == 42


def test_a_function_that_cannot_be_loaded_is_bad_input(start):
    with pytest.raises(InputError, match="cannot load absent:solve"):
        start(solver={"python": "absent:solve"}).run("echo")
