"""Lists and samples of spaces in which few points are legal."""

from itertools import combinations, product

import numpy as np
import pytest
from spaces import REAL, alike, names, numbers, space_of, total, values, whole


def sampled(space, count, seed=1):
    return {tuple(row.values()) for row in values(space, space.sample(count, seed))}


def test_an_exact_sum_is_listed_in_full():
    space = space_of(alike(3, whole(0, 100)), f"{total(3)} != 10")
    assert sampled(space, 100) == {p for p in product(range(11), repeat=3) if sum(p) == 10}


def test_an_exact_product_is_listed_in_full_with_a_free_parameter():
    space = space_of(alike(2, whole(1, 10**4, log=True)) | {"m": ["a", "b"]}, "p0 * p1 != 5040")
    divisors = [n for n in range(1, 5041) if 5040 % n == 0]
    assert sampled(space, 500) == {(n, 5040 // n, m) for n in divisors for m in "ab"}


def test_inactive_parameters_do_not_make_a_list_longer():
    parameters = {"mode": ["on", "off"], **alike(4, whole(0, 1000, when="mode == on"))}
    assert len(sampled(space_of(parameters, f"{total(4)} != 5"), 100)) == 56 + 1


def test_shares_in_steps_add_up_as_decimals_do():
    space = space_of(alike(3, REAL | {"step": 0.1}), f"{total(3)} != 1")
    assert len(space.grid) == 66


def test_a_tight_order_is_listed_in_full():
    space = space_of(alike(20, whole(1, 21)), keep=[" < ".join(names(20))])
    assert sampled(space, 50) == set(combinations(range(1, 22), 20))


@pytest.mark.parametrize(
    ("parameters", "rules", "means"),
    [
        (alike(6, whole(0, 100)), [f"{total(6)} != 20"], [20 / 6] * 6),
        (alike(8, REAL), [f"{total(8)} != 1"], [1 / 8] * 8),
        (alike(11, REAL), [f"{total(11)} > 1"], [1 / 12] * 11),
        (alike(11, REAL), [f"not ({' < '.join(names(11))})"], np.arange(1, 12) / 12),
        (alike(80, [0, 1]), [f"p{n} == 1 and p{n + 40} == 1" for n in range(40)], [1 / 3] * 80),
        (alike(30, [0, 1]), [f"{total(30)} != 3"], [0.1] * 30),
    ],
)
def test_a_sample_is_even(parameters, rules, means):
    space = space_of(parameters, *rules)
    points = space.sample(300, 1)
    found = numbers(space, points)
    assert len(np.unique(found, axis=0)) == 300
    assert all(map(space.allows, space.decode_all(points[:30])))
    assert np.abs((found.mean(axis=0) - means) / found.std(axis=0)).max() < 0.3


def test_forbidden_pairs_with_many_dead_ends():
    rng, rules = np.random.default_rng(0), []
    hidden = rng.integers(2, size=100)
    while len(rules) < 280:
        (a, b), (x, y) = rng.permutation(100)[:2], rng.integers(2, size=2)
        if (hidden[a], hidden[b]) != (x, y):
            rules.append(f"p{a} == {x} and p{b} == {y}")
    space = space_of(alike(100, [0, 1]), *rules)
    found = space.decode_all(space.sample(20, 1))
    assert len(found) == 20 and all(map(space.allows, found))


def test_each_parameter_decides_the_next():
    space = space_of(alike(6, whole(1, 10**6)), keep=[f"p{n + 1} == 3 * p{n}" for n in range(5)])
    found = numbers(space, space.sample(50, 1))
    assert len(found) == 50 and np.array_equal(found, found[:, :1] * 3 ** np.arange(6))


def test_rules_on_numbers_of_64_bits_are_exact():
    size = whole(1024, 2**64 - 1, log=True)
    space = space_of(alike(2, size), "p0 % 4096 != 0", "p1 <= 18446744073709551614")
    found = sampled(space, 20)
    assert len(found) == 20 and {(a % 4096, b) for a, b in found} == {(0, 2**64 - 1)}


@pytest.mark.parametrize(
    ("definition", "keep", "found"),
    [(whole(1, 100, default=0), "x == 0", {"x": 0}), (whole(1, 100), "not active(x)", {})],
)
def test_a_rule_may_keep_only_what_lies_beside_the_axis(definition, keep, found):
    space = space_of({"x": definition}, keep=[keep], baseline={})
    assert space.has_points and values(space, space.sample(5, 1)) == [found]


def test_a_larger_sample_only_adds():
    space = space_of(alike(6, whole(0, 100)), f"{total(6)} != 20")
    assert sampled(space, 10) < sampled(space, 200) < sampled(space, 1500)
    assert sampled(space, 10) != sampled(space, 10, seed=2)


def test_the_sample_of_an_ordinary_space_stays_as_stored_races_have_it():
    parameters = {"a": REAL, "b": whole(1, 1000, log=True), "m": ["x", "y"]}
    parameters["c"] = {"range": [1e-6, 1], "log": True, "when": "m == x"}
    space = space_of(parameters, "a * b > 20", "c > 0.1")
    assert [tuple(row.values()) for row in values(space, space.sample(4, 7))] == [
        (0.797, 18, "x", 4.683e-05),
        (0.255, 15, "y"),
        (0.215, 2, "y"),
        (0.629, 25, "x", 3.056e-05),
    ]
