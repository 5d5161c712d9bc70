"""The order in which a race meets instances and seeds."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tuner.scenario.instances import Instance
from tuner.scenario.stream import Stream


@given(st.integers(1, 20), st.integers(0, 10**9))
def test_an_instance_gets_a_second_seed_only_when_all_have_had_one(count, seed):
    stream = Stream([Instance(str(n), str(n)) for n in range(count)], seed, one_pass=False)
    steps = [stream[position] for position in range(3 * count)]
    for start in range(0, 3 * count, count):
        assert len({instance for instance, _ in steps[start : start + count]}) == count
    assert len(set(steps)) == len(steps)
    assert all(1 <= run_seed <= 10**9 for _, run_seed in steps)


def test_subdomains_are_drawn_by_weight():
    instances = [Instance(str(n), "", False, "pq"[n > 0]) for n in range(9)]
    for weights, expected in [(None, (20, 20)), ({"p": 1, "q": 3}, (10, 30))]:
        stream = Stream(instances, 1, one_pass=False, weights=weights)
        drawn = Counter(stream[position][0].subdomain for position in range(40))
        assert (drawn["p"], drawn["q"]) == expected
