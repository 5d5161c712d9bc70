"""The CSV files of an output folder. Both can be rebuilt from the journal."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from tuner.commands.folder import RUNS, writing
from tuner.engine.phase import PhaseRuns
from tuner.journal.records import Records
from tuner.scenario.table import Table, as_cell, write_csv, write_table
from tuner.stats.arrays import Ints
from tuner.stats.failures import score_failure_rows

_FACTS = ("seed", "status", "cost", "cpu_time", "wall_time", "effort")
_NOTES = ("answer", "host", "reason")


def write_runs(folder: Path, records: Records, wrong: Collection[tuple[str, str]] = ()) -> None:
    """`wrong` holds the (candidate, instance) pairs whose answer was wrong."""
    names = list(dict.fromkeys(name for values in records.candidates.values() for name in values))
    measures = list(records.starts[-1]["settings"]["solver.measures"])
    header = ["phase", "candidate", "instance", "subdomain", *_FACTS, *_NOTES]
    for kind, group in (("measure", measures), ("parameter", names)):
        header += [f"{kind}.{name}" if name in header else name for name in group]
    with writing(folder):
        write_csv(folder / RUNS, header, _rows(records, measures, names, set(wrong)))


def _rows(
    records: Records, measures: list[str], names: list[str], wrong: set[tuple[str, str]]
) -> Iterator[list[object]]:
    # Each text is made safe once, not once for each of a million runs.
    candidates = {
        id: (as_cell(id), [as_cell(values.get(name)) for name in names])
        for id, values in records.candidates.items()
    }
    places = {
        name: (as_cell(name), as_cell(record["subdomain"]))
        for name, record in records.instances.items()
    }
    blanks: list[object] = [None] * (len(_NOTES) + len(measures))
    for run in records.runs:
        step, status, notes = records.steps[run.step], run.status, blanks
        if run.details:
            details = run.details
            if (run.candidate, step.instance) in wrong and "answer" in details:
                status, details = "failed", details | {"reason": "its answer contradicts others"}
            notes = [as_cell(details.get(name)) for name in _NOTES]
            notes += [details.get("measures", {}).get(name) for name in measures]
        id, values = candidates[run.candidate]
        facts = (step.seed, status, run.cost, run.cpu_s, run.wall_s, step.effort)
        yield [step.phase, id, *places[step.instance], *facts, *notes, *values]


def write_cost_table(folder: Path, ledger: PhaseRuns, steps: int, survivors: Ints) -> None:
    """Holds the costs that the race saw: lower is better, and failures are scored.

    Barred candidates are left out.
    """
    history, pool = ledger.history(steps), ledger.pool
    costs = np.full((steps, len(pool)), np.inf)
    costs[history.steps, history.candidates] = history.costs
    seen: Counter[str] = Counter()
    names = []
    for position in range(steps):
        name = ledger.stream[position][0].name
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    columns = sorted(survivors.tolist())
    ids, candidates = [pool.ids[c] for c in columns], [pool.candidates[c] for c in columns]
    table = Table(names, ids, candidates, score_failure_rows(costs[:, columns]), pool.space)
    with writing(folder):
        write_table(folder, table)
