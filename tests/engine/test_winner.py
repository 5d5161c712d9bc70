import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tuner.engine.winner import choose_winner
from tuner.methods.protocol import Exit, Standing
from tuner.runs import RunTable

CRASH = np.inf
TOO_LARGE = Exit("constraint", ("size <= 1",))


def choose(columns, order, baseline=None, violators=(), **standing):
    """`columns` has each candidate's costs on the first steps."""
    cells = [(step, c, x) for c, costs in enumerate(columns) for step, x in enumerate(costs)]
    steps, candidates, costs = map(np.array, zip(*cells, strict=True))
    runs = RunTable.join([RunTable.of(steps, candidates, costs.astype(float))])
    violations = dict.fromkeys(violators, TOO_LARGE)
    return choose_winner(Standing(np.array(order), **standing), runs, baseline, violations)


def test_a_tie_goes_to_the_baseline_and_its_chance_goes_with_it():
    choice = choose([[1], [1], [1]], [0, 1, 2], 1, tied=2, chances=np.array([0.5, 0.3, 0.2]))
    assert (choice.winner, choice.standing.survivors.tolist()) == (1, [1, 0, 2])
    assert (choice.standing.chances.tolist(), choice.standing.tied) == ([0.3, 0.5, 0.2], 2)


def test_a_baseline_that_only_survives_does_not_win():
    assert choose([[1], [1], [2]], [0, 1, 2], baseline=2, tied=2).winner == 0


def test_a_leader_that_mostly_fails_is_to_be_barred():
    choice = choose([[CRASH] * 5 + [0] * 4, [9] * 9], [0, 1])
    assert (choice.winner, choice.to_bar) == (None, {0: Exit("mostly_fails")})


def test_fewer_failures_or_those_that_everyone_has_bar_nobody():
    assert choose([[CRASH] * 4 + [0], [9] * 5], [0, 1]).winner == 0
    assert choose([[CRASH] * 5 + [0] * 5, [9] * 10], [0, 1]).winner == 0
    assert choose([[CRASH] * 8 + [0], [CRASH] * 8 + [9]], [0, 1]).winner == 0


def test_the_next_survivor_wins_if_the_leader_breaks_a_constraint():
    choice = choose([[1], [2], [3]], [0, 1, 2], violators=[0])
    assert (choice.winner, choice.standing.exits, choice.to_bar) == (1, {0: TOO_LARGE}, {})


def test_that_survivor_must_be_reliable_too():
    choice = choose([[1] * 9, [CRASH] * 8 + [0], [3] * 9], [0, 1, 2], violators=[0])
    assert choice.to_bar == {1: Exit("mostly_fails")}


def test_if_no_survivor_that_ran_keeps_the_constraints_the_race_must_go_on():
    choice = choose([[1], [], [3]], [0, 1], violators=[0])
    assert (choice.winner, choice.to_bar) == (None, {0: TOO_LARGE})


def test_a_leader_that_never_succeeded_is_no_winner():
    assert choose([[CRASH], [CRASH]], [0, 1], tied=2).winner is None
    assert choose([[1], [2]], [0, 1], tied=2, steps=0).winner is None


def test_a_success_past_the_compared_steps_counts():
    assert choose([[CRASH, 1, 1]], [0], steps=1).winner == 0


@given(
    st.lists(st.lists(st.sampled_from([1, 2, CRASH]), min_size=1, max_size=12), min_size=1),
    st.sets(st.integers(0, 5)),
    st.integers(0, 5),
)
def test_a_winner_has_succeeded_keeps_the_constraints_and_comes_first(columns, broken, baseline):
    choice = choose(columns, range(len(columns)), baseline, broken, tied=len(columns))
    if choice.winner is not None:
        assert min(columns[choice.winner]) < CRASH and choice.winner not in broken
        assert choice.standing.survivors[0] == choice.winner and not choice.to_bar
        assert choice.winner == baseline or baseline not in choice.standing.survivors
