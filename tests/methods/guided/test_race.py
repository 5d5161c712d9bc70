"""The guided race keeps the contract of a method, and finds the best mean."""

import itertools
from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.methods.guided.race import GuidedRace
from tuner.methods.protocol import Setup
from tuner.runs import CAPPED, FAILED, RunTable


class Grid:
    is_open, origin = False, None

    def __init__(self, *levels, ordered=True):
        self.levels = np.array(levels)
        self.ordered, self.optional = np.full(len(levels), ordered), np.zeros(len(levels), bool)
        self.points = (np.array(list(itertools.product(*map(range, levels)))) + 0.5) / self.levels


class Cube:
    """An open space in which the last axis is inactive in one half, and a corner is forbidden."""

    is_open, origin = True, None

    def __init__(self, axes):
        self.levels = np.zeros(axes, dtype=int)
        self.ordered, self.optional = np.ones(axes, dtype=bool), np.zeros(axes, dtype=bool)
        self.points = np.empty((0, axes))

    def active(self, points):
        return ~np.isnan(points)

    def repair(self, points):
        points = np.nan_to_num(points, nan=0.5)
        assert ((points >= 0) & (points <= 1)).all()
        points = points[(points[:, :2] < 0.9).any(axis=1)].copy()
        points[points[:, 0] < 0.5, -1] = np.nan
        return points

    def add(self, points):
        self.points = np.vstack([self.points, points])
        return np.arange(len(self.points) - len(points), len(self.points))


def table_of(steps, candidates, costs, capped):
    return RunTable.of(steps, candidates, costs, np.where(capped, CAPPED, FAILED * np.isinf(costs)))


@dataclass
class Driver:
    """Runs a race on `cost_of(step, candidates)`, and checks every block against the contract."""

    setup: Setup
    cost_of: object
    pending_runs: int = 0
    stored: dict = field(default_factory=dict)  # (step, candidate): (cost, capped)
    spent_s: float = 0.0

    def __post_init__(self):
        self.method = GuidedRace(self.setup)
        self.blocks = []
        if self.stored:
            self.method.restore(self.table())

    def table(self):
        steps, candidates = np.array(list(self.stored)).T
        costs, capped = np.array(list(self.stored.values()), dtype=float).T
        return RunTable.join([table_of(steps, candidates, costs, capped > 0)])

    def race(self, watch=None):
        left, pending = self.setup.runs - len(self.stored), deque()
        taken = {key for key, (_, capped) in self.stored.items() if not capped}
        fresh = max((step + 1 for step, _ in self.stored), default=0)
        while True:
            while not pending or sum(len(b.candidates) for b in pending) < self.pending_runs:
                if (block := self.method.ask(left)) is None:
                    break
                keys = {(block.step, candidate) for candidate in block.candidates.tolist()}
                assert 0 < len(keys) == len(block.candidates) <= left
                assert not keys & taken
                assert block.step <= fresh and block.step < (self.setup.steps or np.inf)
                taken, left, fresh = taken | keys, left - len(keys), max(fresh, block.step + 1)
                pending.append(block)
                self.blocks.append((block.step, block.candidates.tolist()))
            if not pending:
                return self.method.final_standing(self.table())
            taken -= self._run(pending.popleft())
            if watch:
                watch(self.method)

    def _run(self, block):
        """Gives the runs that were capped, which may be asked again."""
        costs = np.asarray(self.cost_of(block.step, block.candidates), dtype=float)
        capped = np.zeros(len(costs), dtype=bool)
        if block.caps_s is not None:
            assert ((block.caps_s > 0) & (block.caps_s <= self.setup.cap_limit_s)).all()
            capped = (costs > block.caps_s) & (block.caps_s < self.setup.cap_limit_s)
            costs = np.where(capped, block.caps_s, costs)
        self.spent_s += np.minimum(costs, self.setup.cap_limit_s or np.inf).sum()
        keys = [(block.step, candidate) for candidate in block.candidates.tolist()]
        self.stored.update(zip(keys, zip(costs, capped, strict=True), strict=True))
        self.method.tell(block, table_of(block.step, block.candidates, costs, capped))
        return set(itertools.compress(keys, capped))

    def resumed(self, **changes):
        stored = dict(reversed(self.stored.items()))
        return Driver(replace(self.setup, **changes), self.cost_of, stored=stored)


def bowl(points):
    return 4 * ((points[:, :2] - [0.3, 0.7]) ** 2).sum(axis=1)


def noisy_bowl(candidates_field, noise):
    def cost_of(step, candidates):
        errors = [np.random.default_rng([step, c]).normal(0, noise) for c in candidates]
        return 100 * np.sin(step) + bowl(candidates_field.points[candidates]) + errors

    return cost_of


def on_bowl(grid, runs, noise=0.3, steps=None, pending_runs=0, **setup):
    return Driver(Setup(grid, steps, runs, **setup), noisy_bowl(grid, noise), pending_runs)


def on_matrix(costs, runs, endless=False, **setup):
    costs = np.array(costs, dtype=float)
    steps = None if endless else len(costs)
    setup = Setup(Grid(costs.shape[1], ordered=False), steps, runs, **setup)
    return Driver(setup, lambda step, candidates: costs[step % len(costs), candidates])


@pytest.mark.parametrize("pending_runs", [0, 80])
def test_a_budget_smaller_than_the_grid_finds_a_good_candidate(pending_runs):
    grid = Grid(10, 10, 8)
    driver = on_bowl(grid, 400, pending_runs=pending_runs)
    winner = driver.race().survivors[0]
    assert bowl(grid.points)[winner] <= np.quantile(bowl(grid.points), 0.1)
    assert winner in {candidate for _, candidate in driver.stored}
    assert (len(driver.stored), driver.method.stop_reason) == (400, "budget")


def test_few_instances_still_take_the_whole_budget():
    driver = on_bowl(Grid(8, 8), 500, noise=1.0, steps=10)
    driver.race()
    assert len(driver.stored) == 500


def test_one_deterministic_instance_gives_its_lowest_cost():
    grid = Grid(6, 6)
    driver = on_bowl(grid, 1000, noise=1.0, steps=1)
    winner = driver.race().survivors[0]
    assert winner == driver.cost_of(0, np.arange(36)).argmin()


def test_the_mean_decides_wherever_the_disaster_comes():
    for position in range(10):
        costs = [[100 if step == position else 1, 2] for step in range(10)]
        assert on_matrix(costs, 100).race().survivors[0] == 1
        assert on_matrix(costs, 400, endless=True).race().survivors[0] == 1


def test_one_disaster_in_a_long_pass_still_counts():
    costs = [[1000, 2]] + [[1, 2]] * 99
    assert on_matrix(costs, 1000).race().survivors[0] == 1


def test_large_instances_decide_when_small_ones_disagree():
    rng = np.random.default_rng(0)
    costs = np.tile([[1.0, 1.3], [100.0, 95.0]], (20, 1)) * rng.lognormal(0, 0.02, (40, 2))
    assert on_matrix(costs, 80).race().survivors[0] == 1


def test_a_crowd_of_workers_cannot_spend_the_budget_before_any_result():
    method, asked = GuidedRace(Setup(Grid(20, 20), None, 1000)), 0
    while block := method.ask(1000 - asked):
        asked += len(block.candidates)
    assert 100 <= asked <= 300
    assert method.stop_reason is None


def test_noisy_candidates_get_fresh_seeds_until_the_answer_is_settled():
    costs = np.random.default_rng(0).normal([0, 0.5, 0.6, 1, 1, 2], 1, (2000, 6))
    driver = on_matrix(costs, 4000, endless=True)
    standing = driver.race()
    assert (driver.method.stop_reason, standing.survivors.tolist()) == ("settled", [0])
    assert 120 < len(driver.stored) < 4000
    assert set(standing.exits) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("count", [2, 5])
def test_equal_costs_end_as_a_tie(count):
    driver = on_matrix([[3] * count], 10_000, endless=True, baseline=1)
    standing = driver.race()
    assert standing.survivors[0] == 1
    assert (driver.method.stop_reason, standing.tied) == ("tie", count)
    assert standing.chances == pytest.approx([1 / count] * count)


def test_a_candidate_that_always_fails_does_not_win_from_the_bottom_of_the_bowl():
    grid = Grid(5, 5)
    best, healthy = bowl(grid.points).argmin(), noisy_bowl(grid, 0.1)
    for runs in (16, 40, 300):
        driver = Driver(
            Setup(grid, None, runs), lambda step, c: np.where(c == best, np.inf, healthy(step, c))
        )
        assert driver.race().survivors[0] != best


def test_candidates_without_parameters_are_raced():
    nameless = Grid(3)
    nameless.points, nameless.levels = np.empty((3, 0)), np.empty(0, dtype=int)
    nameless.ordered = nameless.optional = np.empty(0, dtype=bool)
    driver = Driver(Setup(nameless, None, 90), lambda step, c: np.sin(step + c) + 2.0 * (c != 1))
    assert driver.race().survivors[0] == 1


def test_the_baseline_is_in_the_first_block():
    driver = on_bowl(Grid(30, 30), 1, baseline=777)
    driver.race()
    assert driver.blocks == [(0, [777])]


def test_an_excluded_candidate_neither_runs_nor_wins():
    driver = on_bowl(Grid(5, 5), 100, noise=0.05)
    best = driver.race().survivors[:1]
    more = driver.resumed(runs=200)
    more.method.exclude(best)
    standing = more.race()
    assert best[0] not in standing.survivors
    assert more.blocks and all(best[0] not in candidates for _, candidates in more.blocks)


def test_looking_changes_nothing():
    plain, watched = on_bowl(Grid(6, 6), 150), on_bowl(Grid(6, 6), 150)
    plain.race()
    watched.race(watch=lambda method: (method.standing(), method.final_standing(watched.table())))
    assert plain.blocks == watched.blocks


@pytest.mark.parametrize(("runs", "reason"), [(150, "budget"), (20_000, "settled")])
def test_a_finished_race_resumes_to_the_same_end(runs, reason):
    driver = on_bowl(Grid(5, 5), runs, pending_runs=20)
    first = driver.race()
    again = driver.resumed()
    second = again.race()
    assert (again.blocks, again.method.stop_reason) == ([], reason)
    assert second.survivors.tolist() == first.survivors.tolist()
    assert second.chances.tolist() == first.chances.tolist()


def test_an_open_space_is_searched_and_resumed():
    cube = Cube(8)
    driver = on_bowl(cube, 150, noise=0.1)
    driver.race()
    more = driver.resumed(runs=300)
    winner = more.race().survivors[0]
    assert len(more.stored) == 300
    assert bowl(cube.points)[winner] < 0.03  # one random point in 40 is this good


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    candidates=st.integers(1, 20),
    steps=st.integers(1, 6),
    runs=st.integers(1, 130),
    pending_runs=st.sampled_from([0, 40]),
    values=st.lists(st.sampled_from([0, 1, 1 + 1e-12, -5, 1e-200, 1e200, np.inf]), min_size=1),
    seed=st.integers(0, 99),
)
def test_any_costs_keep_the_contract(candidates, steps, runs, pending_runs, values, seed):
    costs = np.random.default_rng(seed).choice(values, (steps, candidates))
    driver = on_matrix(costs, runs, seed=seed)
    driver.pending_runs = pending_runs
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        standing = driver.race()
    assert driver.method.stop_reason is not None
    succeeded = {candidate for (_, candidate), (cost, _) in driver.stored.items() if cost < np.inf}
    assert not succeeded or standing.survivors[0] in succeeded
    assert sorted([*standing.survivors, *standing.exits]) == list(range(candidates))
    again = driver.resumed()
    assert (again.race().survivors[0], again.blocks) == (standing.survivors[0], [])


def run_times(seed):
    """Most candidates time out on the hard half of the instances; candidate 7 is the quickest."""
    rng = np.random.default_rng(seed)
    slowness = np.where(np.arange(40) % 8 == 7, 1.5, 60.0)
    slowness[7] = 1.0
    times_s = rng.choice([0.01, 2.0], (500, 1)) * slowness * rng.lognormal(0, 0.2, (500, 40))
    return np.where(times_s < 100, times_s, 1000.0)


def test_capping_finds_the_same_winner_in_less_time():
    caps = {"cap_limit_s": 100.0, "timeout_cost": 1000.0}
    plain, capping = (
        [on_matrix(run_times(seed), 400, endless=True, seed=seed, **keys) for seed in range(5)]
        for keys in ({}, caps)
    )
    for drivers in (plain, capping):
        assert sum(driver.race().survivors[0] == 7 for driver in drivers) >= 4
    plain_s = sum(min(cost, 100) for driver in plain for cost, _ in driver.stored.values())
    assert sum(driver.spent_s for driver in capping) < 0.7 * plain_s


@pytest.mark.parametrize("first_s", [3, 30])
def test_a_slow_first_run_is_finished_before_it_counts(first_s):
    costs = [[first_s, 2]] + [[1, 2]] * (2 * first_s - 2)
    for seed in range(4):
        driver = on_matrix(costs, 1000, cap_limit_s=100.0, timeout_cost=1000.0, seed=seed)
        assert driver.race().survivors[0] == 0
        assert driver.stored[0, 0] == (first_s, False)


def test_the_best_survives_about_as_often_as_the_confidence_says():
    """At a true 95%, fewer than 52 of 60 has a chance of 0.3%."""
    grid, kept = Grid(4, 4), []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        means = rng.normal(2 * ((grid.points - rng.random(2)) ** 2).sum(axis=1), 0.05)
        costs = rng.normal(means, 1.0, (120, 16))
        driver = Driver(Setup(grid, None, 120, seed), lambda step, c, costs=costs: costs[step, c])
        survivors = driver.race().survivors
        kept.append((means.argmin() in survivors, len(survivors)))
    count, size = np.sum(kept, axis=0)
    assert count >= 52
    assert size < 0.8 * 60 * 16  # keeping everybody would be no feat


def test_the_audit_is_spread_over_steps():
    driver = on_bowl(Grid(12, 12), 1500, noise=1.0)
    driver.race()
    assert len({candidate for _, candidate in driver.stored}) == 144
    assert max(len(candidates) for _, candidates in driver.blocks) <= 8
