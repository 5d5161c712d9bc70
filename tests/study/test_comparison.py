from dataclasses import asdict

import numpy as np
import pytest
from scipy.stats import wilcoxon

from tuner.scenario.table import Table
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import typed
from tuner.study.comparison import compare, normalise, pairwise_tests
from tuner.study.plan import make_plan
from tuner.study.text import comparison_text
from tuner.study.trials import draw_rows, run_trials
from tuner.study.truth import TableFacts, truth_of


def table_of(costs):
    values = tuple(typed(str(number)) for number in range(costs.shape[1]))
    instances = [f"i{row}" for row in range(len(costs))]
    ids, candidates = [f"c{value}" for value in values], [{"x": value} for value in values]
    return Table(instances, ids, candidates, costs, Space([Parameter("x", values)]))


def noisy_table(instances=200, candidates=30):
    noise = np.random.default_rng(1).normal(size=(instances, candidates))
    return table_of(noise + np.linspace(4, 0, candidates) + 100 * np.arange(instances)[:, None])


def study(table, workers=1, **options):
    plan = make_plan(table, **options)
    facts = TableFacts("table", *table.costs.shape, 0)
    return compare(table, facts, plan, list(run_trials(table, plan, workers)))


@pytest.fixture(scope="module")
def thesis():
    return study(noisy_table(), trials=80, curve=["2x"])


def test_the_summary_of_a_method_follows_from_its_winners(thesis):
    table = noisy_table()
    means, regrets, test_costs = table.costs.mean(axis=0), [], []
    for trial in run_trials(table, make_plan(table, ["brute"], curve=["none"], trials=80), 1):
        [result] = trial.results.values()
        regrets.append((means[result.winner] - means.min()) / (np.median(means) - means.min()))
        test_costs.append(table.costs[trial.test_rows, result.winner])
    brute = thesis.methods["brute"]
    assert brute.regret_percent == pytest.approx(100 * np.mean(regrets))
    assert brute.share_best == np.mean(np.array(regrets) == 0)
    assert brute.test_cost["mean"] == pytest.approx(np.mean(test_costs))


def test_only_cheats_pass_the_budget(thesis):
    for name, result in thesis.methods.items():
        assert sum(result.profile) == pytest.approx(result.mean_runs)
        assert sum(result.wins_by_rank) == 80
        if name.startswith("cheat"):
            assert result.profile == [30] * 15 * int(name.removeprefix("cheat-"))
        else:
            assert result.mean_runs <= 450


def test_racing_and_a_larger_budget_both_beat_brute_force(thesis):
    regret = {name: result.regret_percent for name, result in thesis.methods.items()}
    assert max(regret["f-race"], regret["cheat-10"]) < regret["brute"]
    assert [point.budget_runs for point in thesis.curves["brute"]] == [60, 450, 900, 2250, 4500]


def test_test_instances_are_never_tuned_on():
    # Each candidate is good on one instance only, so a winner is bad on every unseen one.
    result = study(table_of(1 - np.eye(12)), methods=["brute"], trials=30, test_instances=3)
    assert result.methods["brute"].test_cost["min"] == 1


def test_a_split_uses_each_instance_once():
    plan = make_plan(noisy_table(), test_instances=7)
    tuning, test = draw_rows(plan, 200, np.random.default_rng(1))
    assert len(test) == 7
    assert sorted([*tuning, *test]) == list(range(200))


def test_results_depend_on_the_seed_but_not_on_workers():
    table = noisy_table(30, 10)
    options = {"methods": ["f-race,guided"], "budget": "6x", "curve": ["none"], "trials": 4}
    alone = asdict(study(table, **options))
    assert asdict(study(table, workers=2, **options)) == alone
    assert asdict(study(table, seed=2, **options))["methods"] != alone["methods"]


@pytest.mark.parametrize("with_replacement", [False, True])
def test_a_method_does_not_depend_on_its_company(with_replacement):
    options = {"trials": 5, "curve": ["none"], "with_replacement": with_replacement}
    alone = study(noisy_table(), methods=["f-race"], **options).methods["f-race"]
    among = study(noisy_table(), **options).methods["f-race"]
    assert (alone.profile, alone.test_cost) == (among.profile, among.test_cost)


def test_scarce_instances_are_reported_and_replacement_lifts_the_limit():
    table, options = noisy_table(8, 5), {"methods": ["cheat-2"], "trials": 3}
    scarce, endless = study(table, **options), study(table, with_replacement=True, **options)
    assert (scarce.methods["cheat-2"].mean_runs, endless.methods["cheat-2"].mean_runs) == (20, 150)
    assert "ran out" in comparison_text(scarce)
    assert "ran out" not in comparison_text(endless)


def test_a_candidate_that_always_fails_is_last():
    costs = noisy_table(30, 6).costs
    costs[:, 0] = costs[3] = costs[4, 2] = np.inf
    result = study(table_of(costs), methods=["thesis,halving,hoeffding"], trials=5)
    assert result.best_candidates[-1]["id"] == "c0"
    for method in result.methods.values():
        assert len(method.wins_by_rank) < 6
        assert np.isfinite(method.test_cost["max"])


def test_when_most_candidates_are_best_regret_is_measured_against_the_worst():
    truth = truth_of(np.array([[0.1, 0.2, 0.3, 5], [0.2, 0.3, 0.2, 5], [0.3, 0.1, 0.1, 5]]))
    assert (truth.ranks.tolist(), truth.regret_scale) == ([1, 1, 1, 4], "worst")
    assert truth.regret_percent(truth.means) == pytest.approx([0, 0, 0, 100])


def test_costs_are_normalised_over_all_methods_and_trials_of_an_instance():
    costs = np.array([[[10.0, 7]], [[20, 7]]]).repeat(2, axis=1)
    costs[1, 1, 0] = 50
    normalised = normalise(costs, np.array([[3, 0], [3, 0]]))
    assert normalised.tolist() == [[[0, 0], [0, 0]], [[0.25, 0], [1, 0]]]


def test_pairwise_tests_agree_with_scipy_and_holm():
    rng = np.random.default_rng(1)
    shifts = {"a": 0.4, "b": 0.0, "c": 0.02}
    costs = {name: shift + rng.normal(size=(60, 5)) for name, shift in shifts.items()}
    pairs = sorted(pairwise_tests(costs), key=lambda pair: pair.p_holm)
    plain = [
        wilcoxon(*(costs[name].ravel() for name in pair.methods), correction=True).pvalue
        for pair in pairs
    ]
    expected = np.maximum.accumulate(np.multiply(plain, [3, 2, 1]))
    assert [pair.p_holm for pair in pairs] == pytest.approx(expected)
    better = {pair.methods: pair.better for pair in pairs}
    assert better == {("a", "b"): "b", ("a", "c"): "c", ("b", "c"): None}


def test_repeating_a_few_trials_convinces_only_the_test_by_run():
    differences = np.array([[1.0], [2], [3], [-1]]).repeat(50, axis=1)
    [pair] = pairwise_tests({"a": differences, "b": np.zeros_like(differences)})
    assert pair.p_holm < 1e-6
    assert pair.p_holm_by_trial > 0.05
