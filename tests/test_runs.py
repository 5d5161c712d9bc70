"""The table of runs agrees with a plain dict of the same runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.runs import CAPPED, FAILED, OK, RunLog, RunTable

CELLS = st.lists(
    st.tuples(st.integers(0, 6), st.integers(0, 6), st.integers(0, 99), st.booleans()), min_size=1
)


def logged(cells):
    log = RunLog()
    for number, (step, candidate, cost, capped) in enumerate(cells):
        status = np.array([CAPPED if capped else OK])
        log.add(RunTable.of(step, np.array([candidate]), np.array([float(cost)]), status))
        if number % 3 == 0:
            log.table()
    return log.table(), {(step, c): (cost, capped) for step, c, cost, capped in cells}


@given(CELLS)
def test_it_is_in_order_and_a_repeated_run_counts_as_last(cells):
    table, plain = logged(cells)
    places = zip(table.row_steps[table.rows], table.column_candidates[table.columns], strict=True)
    assert list(places) == list(zip(table.steps, table.candidates, strict=True)) == sorted(plain)
    assert list(zip(table.cost, table.capped, strict=True)) == [plain[k] for k in sorted(plain)]
    for (step, candidate), (cost, _) in plain.items():
        assert table.matrix([candidate], [step]) == cost


@given(CELLS, st.integers(0, 6))
def test_a_paired_difference_needs_a_finished_run_on_the_same_step(cells, reference):
    table, plain = logged(cells)
    finished = {
        step: x for (step, c), (x, capped) in plain.items() if c == reference and not capped
    }
    expected = [plain[step, c][0] - finished.get(step, np.nan) for step, c in sorted(plain)]
    assert table.paired_difference(reference, table.cost) == pytest.approx(expected, nan_ok=True)


def test_several_costs_stay_with_their_run():
    def run(step, candidate, *costs):
        return RunTable(np.array([step]), np.array([candidate]), np.array([costs]), np.array([OK]))

    log = RunLog()
    for each in (run(1, 0, 5.0, 50.0), run(0, 1, 7.0, 70.0), run(0, 0, 3.0, 90.0)):
        log.add(each)
    table = log.table()
    assert table.first_steps(1).costs.tolist() == [[3, 90], [7, 70]]
    assert table.cost.tolist() == [3, 7, 5]
    assert table.paired_difference(0, table.costs[:, 1]).tolist() == [0, -20, 0]


def test_an_infinite_cost_is_a_failure_and_is_priced_just_beyond_the_worst():
    table = RunTable.of(0, np.arange(3), np.array([1.0, 3.0, np.inf]))
    assert (table.status.tolist(), table.scored().tolist()) == ([OK, OK, FAILED], [1, 3, 5])
