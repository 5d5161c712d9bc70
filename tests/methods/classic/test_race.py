import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tuner.methods.protocol import Setup
from tuner.methods.specs import SPECS
from tuner.space.candidates import CandidateSet
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import from_python
from tuner.study.replay import replay


def race(name, costs, runs=10**6, **settings):
    space = Space([Parameter("x", tuple(map(from_python, range(costs.shape[1]))))])
    pool = CandidateSet(space)
    pool.add(space.grid)
    quantile = 0.5 if name == "quantile-race" else None
    setup = Setup(pool, len(costs), runs, cost_range=4, quantile=quantile, **settings)
    method = SPECS[name].create(setup)
    return replay(method, setup, costs, np.arange(len(costs))), method.standing()


def textbook_survivors(costs):
    """Friedman and Conover from scratch at each step, with scipy's statistics."""
    alive = np.arange(costs.shape[1])
    for n in range(5, len(costs) + 1):
        seen, k = costs[:n, alive], len(alive)
        if k < 3:
            return alive, n - 1
        if np.ptp(seen, axis=1).any() and stats.friedmanchisquare(*seen.T).pvalue < 0.05:
            ranks = stats.rankdata(seen, axis=1)
            sums, df = ranks.sum(axis=0), (n - 1) * (k - 1)
            limit = stats.t.ppf(0.975, df) * np.sqrt(2 * (n * (ranks**2).sum() - sums @ sums) / df)
            alive = alive[sums - sums.min() <= limit]
    return alive, len(costs)


@given(st.integers(0, 10**6), st.integers(3, 15))
def test_f_race_keeps_whom_the_textbook_keeps(seed, width):
    costs = np.random.default_rng(seed).normal(np.linspace(0, 2, width), 1, (20, width)).round()
    expected, steps = textbook_survivors(costs)
    assert sorted(race("f-race", costs[:steps])[1].survivors) == expected.tolist()


@given(st.integers(0, 10**6), st.sampled_from([("t-race", 1), ("t-race-bonferroni", 6)]))
def test_t_race_keeps_whom_scipy_keeps(seed, variant):
    name, corrects = variant
    costs = np.random.default_rng(seed).normal(np.linspace(0, 1.5, 6), 1, (20, 6))
    alive = list(range(6))
    for n in range(5, 21):
        best, factor = min(alive, key=lambda c: costs[:n, c].mean()), min(corrects, len(alive))
        rivals = [c for c in alive if c != best]
        p = stats.ttest_rel(costs[:n, rivals], costs[:n, [best]]).pvalue if rivals else []
        alive = [best, *(c for c, each in zip(rivals, p, strict=True) if each * factor >= 0.05)]
    assert sorted(race(name, costs)[1].survivors) == sorted(alive)


def test_the_last_two_need_a_significant_test():
    always_better = np.array([[1.0, 2 + n] for n in range(9)])
    replayed, standing = race("f-race", always_better)
    assert (replayed.runs, standing.survivors.tolist()) == (12, [0])  # five wins give p = 0.0625


def test_hoeffding_drops_when_the_intervals_part():
    replayed, _ = race("hoeffding", np.tile([0.0, 3.0], (50, 1)))
    assert len(replayed.runs_by_step) == 14  # the first n with 2 * 4 * sqrt(log(40) / 2n) < 3


def test_halving_halves_and_spends_equally_on_each_stage():
    replayed, _ = race("halving", np.tile(np.arange(8.0), (100, 1)), runs=96)
    assert replayed.runs_by_step.tolist() == [8] * 4 + [4] * 8 + [2] * 16


def test_halving_wastes_nothing_on_running_ahead(project):
    project.solver("echo $x")
    project.scenario(parameters={"x": list(range(8))}, method="halving", budget=96, workers=6)
    result = project.race()
    assert (result["stop_reason"], result["winner"]["runs"]) == ("one_survivor", 28)


def test_block_size_spaces_the_tests():
    costs = np.array([[1.0, 2 + n] for n in range(20)])
    assert len(race("f-race", costs, block_size=4)[0].runs_by_step) == 9


def test_the_median_and_the_mean_pick_different_winners():
    rng = np.random.default_rng(0)
    costs = np.column_stack([np.where(rng.random(80) < 0.2, 100, 1), np.full(80, 2.0)])
    assert (race("quantile-race", costs)[0].winner, race("brute", costs)[0].winner) == (0, 1)
