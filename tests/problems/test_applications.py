import re
import subprocess
import sys
from itertools import combinations, pairwise, permutations
from pathlib import Path

import numpy as np
import pytest

from tuner.commands.evolve_plan import make_evolve_plan
from tuner.journal.records import Records
from tuner.problems import bb_cover, bb_knapsack, bb_tsp, equalizer
from tuner.problems.bb_cover.dimacs import read_graph
from tuner.problems.generators import generate
from tuner.problems.mmas_tsp.tsplib import read_tsplib
from tuner.runners.function import find
from tuner.scenario.load import load_scenario
from tuner.space.values import as_python

SCENARIOS = sorted((Path(__file__).parents[2] / "scenarios").glob("evolve-*.yaml"))


def subsets(size):
    return (list(each) for k in range(size + 1) for each in combinations(range(size), k))


def files(kind, folder, sizes, count=10):
    return [str(path) for path in generate(kind, count, folder, 1, sizes)]


@pytest.mark.parametrize("kind", ["graph-10", "graph-30", "graph-50"])
def test_cover_is_the_smallest_whatever_the_formula(kind, tmp_path):
    for path in files(kind, tmp_path, (3, 10)):
        graph = read_graph(path)
        edges = [set(edge) for edge in np.argwhere(graph).tolist()]
        covers = [s for s in subsets(len(graph)) if not any(e.isdisjoint(s) for e in edges)]
        for text in ("l", "1000 * l + n - dl", "-l", "n / dl", "0"):
            found = bb_cover.search({"priority": text}, path)
            assert found.optimum == len(covers[0])
            assert found.solution.tolist() in covers


def test_tour_is_the_shortest_whatever_the_formula(tmp_path):
    for path in files("tsp", tmp_path, (3, 8)):
        distances = read_tsplib(path).tolist()
        tours = [(0, *rest) for rest in permutations(range(1, len(distances)))]
        lengths = {t: sum(distances[a][b] for a, b in pairwise((*t, 0))) for t in tours}
        for text in ("c", "m * c", "-c", "c / 0"):
            found = bb_tsp.search({"rank": text}, path)
            assert found.optimum == lengths[tuple(found.solution)] == min(lengths.values())


@pytest.mark.parametrize("kind", ["knapsack", "knapsack-correlated"])
def test_packing_is_the_best_whatever_the_formula(kind, tmp_path):
    for path in files(kind, tmp_path, (3, 10)):
        objects, capacity = bb_knapsack.read_knapsack(path)
        totals = [objects[each].sum(axis=0) for each in subsets(len(objects))]
        for text in ("p / w", "w / p", "w", "0"):
            found = bb_knapsack.search({"priority": text}, path)
            assert found.optimum == max(profit for profit, weight in totals if weight <= capacity)
            assert objects[found.solution, 1].sum() <= capacity


@pytest.mark.parametrize(
    ("solver", "kind", "sizes", "bad"),
    [
        (bb_cover, "graph-20", (25, 25), {"priority": "-l"}),
        (bb_tsp, "tsp", (10, 10), {"rank": "-c"}),
        (bb_knapsack, "knapsack", (20, 20), {"priority": "w / p"}),
    ],
)
def test_a_bad_formula_costs_more_and_giving_up_gives_no_answer(solver, kind, sizes, bad, tmp_path):
    paths = files(kind, tmp_path, sizes)
    good_nodes, bad_nodes = (sum(solver.search(p, f).nodes for f in paths) for p in ({}, bad))
    assert 2 * good_nodes < bad_nodes
    assert solver.solve({"max_nodes": 5}, paths[0], 1, None) == {"cost": 5}


def test_the_equalizer_learns_its_channel_and_survives_divergence(tmp_path):
    [path] = files("channel-easy", tmp_path, None, 1)

    def errors(text, seed=1):
        return equalizer.solve({"error": text}, path, seed, None)

    assert errors("b^3 - b") == errors("b^3 - b") != errors("b^3 - b", seed=2)
    assert 3 * errors("b^3 - b") < errors("0")
    assert 3 * errors("b^3 - b") < errors("-b / 0") <= 4000  # at most half of the symbols


def test_a_graph_may_have_comments_a_bom_and_crlf(tmp_path):
    path = tmp_path / "path.col"
    path.write_bytes(b"\xef\xbb\xbfc three in a row\r\nP EDGE 3 2\r\n\r\nE 1 2\r\nc\r\ne 3 2\r\n")
    assert bb_cover.search({}, str(path)).solution.tolist() == [1]


@pytest.mark.parametrize(
    ("solver", "text", "message"),
    [
        (bb_cover, "1 2\n", ":1: this is not a DIMACS graph"),
        (bb_cover, "c\np edge 2 1\ne 1 3\n", ":2: give 1 edges between"),
        (bb_cover, "p edge 2 1\ne 1 x\n", ":2: found 'x'"),
        (bb_cover, "p edge 2 1\ne 1 1\n", "to itself"),
        (bb_cover, "p edge 99999 0\n", "use 1 to 1000"),
        (bb_knapsack, "2 10\n1 1\n", "not a knapsack file"),
        (bb_knapsack, "", "not a knapsack file"),
        (bb_knapsack, "1 10\n1 0\n", "numbers from 1"),
        (equalizer, "0 0\n", "not all zero"),
    ],
)
def test_bad_files_are_refused(solver, text, message, tmp_path):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(ValueError, match=message):
        solver.solve({}, str(tmp_path / "bad"), 1, None)


def test_a_solver_runs_alone(tmp_path):
    [path] = files("graph-20", tmp_path, None, 1)
    command = [sys.executable, "-m", "tuner.problems.bb_cover", path, "--priority", "l + n"]
    found = bb_cover.search({"priority": "l + n"}, path)
    printed = subprocess.check_output(command, text=True)
    assert printed == f"optimum: {found.optimum}\n{found.nodes}\n"


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_scenarios_run_their_baseline(path, project):
    text = re.sub(r"count: \d+", "count: 2", path.read_text())
    scenario = load_scenario(project.write("scenario.yaml", text))
    [baseline] = make_evolve_plan(scenario, Records()).candidates.candidates
    params = as_python(scenario.solver.options | baseline)
    returned = find(scenario.solver.python)(params, scenario.instances[0].argument, 1, None)
    assert "answer" in returned if scenario.deterministic else returned > 0
