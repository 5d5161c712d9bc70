import numpy as np
from fakes import FakeRunner, scenario_of

from tuner.engine.evaluation import Evaluation
from tuner.engine.phase import Phase, PhaseRuns
from tuner.journal.writer import Journal
from tuner.scenario.model import Budget
from tuner.space.candidates import CandidateSet


def cost(job, x):
    return 100.0 * x + int(job.instance.name[1:])


def evaluate(runner, journal, values, instances, name="test", **phase):
    scenario = scenario_of(effort={"n": [1, 10]})
    candidates = CandidateSet(scenario.space, stored=journal.records.candidates)
    candidates.add(scenario.space.grid[values])
    runs = PhaseRuns(
        scenario, journal, candidates, Phase(name, scenario.instances[:instances], **phase)
    )
    evaluation = Evaluation(runs, runner, runner.clock)
    while evaluation.advance():
        pass
    return runs.table()


def test_every_candidate_runs_on_every_instance_with_one_seed_and_the_highest_effort():
    runner = FakeRunner(cost, slots=6)
    table = evaluate(runner, Journal(None), [3, 1], 12)
    assert (table.matrix([0, 1], range(12)) == np.arange(12) + np.array([[300], [100]])).all()
    assert len({(job.instance, job.seed) for job in runner.jobs}) == 12
    assert {job.effort for job in runner.jobs} == {"10"}
    assert runner.now_s == 4  # 24 runs of a second, on six workers


def test_only_new_runs_are_made():
    journal, runner = Journal(None), FakeRunner(cost)
    evaluate(FakeRunner(cost), journal, [0, 1], 3)
    assert len(evaluate(runner, journal, [1, 2], 4)) == 8
    assert sorted(job.candidate["x"] for job in runner.jobs) == ["1"] + ["2"] * 4


def test_a_phase_takes_the_runs_of_another_only_if_it_says_so():
    journal, fresh, reusing = Journal(None), FakeRunner(cost), FakeRunner(cost)
    evaluate(FakeRunner(cost), journal, [0, 1], 3, "tuning")
    assert evaluate(fresh, journal, [0, 1], 3, "final") == evaluate(
        reusing, journal, [0, 1], 3, "more", reuses=("tuning",)
    )
    assert (len(fresh.jobs), len(reusing.jobs)) == (6, 0)


def test_given_seeds_make_a_pass_each():
    runner = FakeRunner(cost)
    evaluate(runner, Journal(None), [0], 2, seeds=(7, 8))
    steps = [(job.instance.name, job.seed) for job in runner.jobs]
    assert steps == [("i0", 7), ("i1", 7), ("i0", 8), ("i1", 8)]


def test_a_budget_ends_it_after_a_whole_step():
    journal = Journal(None)
    table = evaluate(FakeRunner(cost, slots=4), journal, [0, 1, 2], 20, budget=Budget(runs=14))
    assert np.bincount(table.steps).tolist() == [3] * 4
    assert len(journal.records.runs) == 12


def test_a_crash_is_tried_again_unless_retries_are_ruled_out():
    for most_retries, costs in [(9, [0]), (0, [np.inf])]:
        answers = iter([None, 0.0])
        runner = FakeRunner(lambda job, x, answers=answers: next(answers))
        table = evaluate(runner, Journal(None), [0], 1, most_retries=most_retries)
        assert table.cost.tolist() == costs
