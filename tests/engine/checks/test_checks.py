"""What costs do not show, on a fake runner."""

import pytest
from fakes import FakeRunner, fake_race

from tuner.methods.protocol import Exit
from tuner.runners.messages import RunOutcome

pytestmark = pytest.mark.parametrize("method", ["f-race", "guided"])
ANSWERS = {"command": "true {params}", "answer": "(.*)"}
SIZES = {"command": "true {params}", "measures": {"size": {"regex": "(.*)"}}}


def test_a_wrong_answer_is_outvoted_and_barred(method):
    def solve(job, x):
        is_wrong = (x, job.instance.name) == (0, "i1")
        return RunOutcome("ok", float(x), answer="UNSAT" if is_wrong else "sat")

    race = fake_race(FakeRunner(solve), solver=ANSWERS, method=method)
    assert race.finish().winner == 1
    assert race.barred == {0: Exit("wrong_answer", ("UNSAT", "i1", "sat"))}


@pytest.mark.parametrize(("baseline", "winner"), [({"x": 1}, 1), (None, None)])
def test_an_even_vote_goes_to_the_baseline_or_bars_both_sides(method, baseline, winner):
    runner = FakeRunner(lambda job, x: RunOutcome("ok", float(x), answer=str(x)))
    keys = {"parameters": {"x": [0, 1]}, "baseline": baseline}
    assert fake_race(runner, solver=ANSWERS, method=method, **keys).finish().winner == winner


def test_an_error_that_all_leaders_share_late_in_the_pass_is_caught(method):
    """The guided race has left the right ones behind by then, and only its outsider disagrees."""

    def solve(job, x):
        is_wrong = x < 8 and job.instance.name == "i39"
        cost = 100.0 * (x >= 8) + job.seed // (x + 7) % 9
        return RunOutcome("ok", cost, answer="UNSAT" if is_wrong else "SAT")

    keys = {"parameters": {"x": list(range(24))}, "baseline": {"x": 23}, "solver": ANSWERS}
    keys |= {"instances": [f"i{n}" for n in range(40)], "method": method, "budget": 1100}
    race = fake_race(FakeRunner(solve), first_test=40, **keys)
    assert race.finish().winner >= 8
    assert (
        fake_race(FakeRunner(solve), race.runs.journal, first_test=40, **keys).finish().winner >= 8
    )


def test_a_candidate_clearly_outside_a_bound_is_barred_after_three_runs(method):
    runner = FakeRunner(lambda job, x: RunOutcome("ok", float(x), measures={"size": 9.0 - x}))
    race = fake_race(runner, solver=SIZES, constraints=["size <= 7"], method=method)
    assert race.finish().winner == 2
    assert race.barred[0] == Exit("constraint", ("size <= 7",))
    assert sum(job.candidate_id == "c0" for job in runner.jobs) == 3


def test_a_race_in_which_nothing_works_stops_early(method):
    runner = FakeRunner(lambda job, x: None)
    race = fake_race(runner, parameters={"x": list(range(200))}, method=method, budget=5000)
    assert race.finish().winner is None
    assert len(runner.jobs) < 70
    assert len({job.instance for job in runner.jobs}) == 4


def test_timeouts_on_the_first_instances_do_not_stop_it(method):
    def solve(job, x):
        return RunOutcome("timeout") if int(job.instance.name[1:]) < 9 else float(x)

    assert fake_race(FakeRunner(solve), method=method, budget=200).finish().winner == 0
