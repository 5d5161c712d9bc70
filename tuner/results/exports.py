"""Write the files of an output folder. Each is made from the journal alone."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tuner.journal.records import Records, RunRecord, is_race
from tuner.journal.writer import writing
from tuner.printable import printable
from tuner.results.folder import DETAILS, LOG_FOLDER, RESULT, RUNS, VALIDATION, write_json
from tuner.results.stored import journal_details
from tuner.results.types import RaceDetails, WrongAnswer
from tuner.scenario.csv_cells import as_cell, write_csv
from tuner.scenario.table import Table, write_table
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import typed
from tuner.stats.failures import score_failure_rows

_FACTS = ("seed", "status", "cost", "cpu_time", "wall_time", "effort")
_NOTES = ("answer", "host", "reason")


def write_files(folder: Path, records: Records) -> None:
    """All files, as the last race and the last validation that ended here give them."""
    details = journal_details(records, folder)
    for run in records.runs:
        if run.cost is None and (log := run.detail("log")) and not (folder / log).exists():
            write_log(folder, records, run)
    write_runs(folder, records, details.result.wrong_answers if details else [])
    if own := records.validations.get("."):
        write_json(validation_path(folder, records), own)
    if details and records.race:
        if details.table_steps:
            _write_cost_table(folder, records, details)
        write_json(folder / DETAILS, records.race, indent=None)
        write_json(folder / RESULT, records.race["result"])


def validation_path(folder: Path, records: Records) -> Path:
    """Where `tune validate` puts its result in a folder with this journal: never over a race's."""
    return folder / (VALIDATION if any(map(is_race, records.starts)) else RESULT)


def write_log(folder: Path, records: Records, run: RunRecord) -> None:
    """The output of a failed run, if the journal kept it."""
    if (name := run.detail("log")) and (output := run.detail("output")) is not None:
        step, path = records.steps[run.step], folder / LOG_FOLDER / Path(name).name
        heading = f"{run.candidate} on {step.instance}, seed {step.seed}: {run.detail('reason')}"
        with writing(folder):
            path.parent.mkdir(exist_ok=True)
            path.write_text(printable(f"{heading}\n{output}"), "utf-8")


def write_runs(folder: Path, records: Records, wrong_answers: list[WrongAnswer]) -> None:
    wrong = {(answer.candidate, answer.instance) for answer in wrong_answers}
    passed = (name for values in records.candidates.values() for name in values)
    # The flags name every parameter in the scenario's order, also one that was never passed.
    names = list(dict.fromkeys([*records.starts[-1]["flags"], *passed]))
    measures = list(records.starts[-1]["settings"]["solver.measures"])
    header = ["phase", "candidate", "instance", "subdomain", *_FACTS, *_NOTES]
    for kind, group in (("measure", measures), ("parameter", names)):
        header += [f"{kind}.{name}" if name in header else name for name in group]
    with writing(folder):
        write_csv(folder / RUNS, header, _rows(records, measures, names, wrong))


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


def _write_cost_table(folder: Path, records: Records, details: RaceDetails) -> None:
    """Holds the costs that the race saw: lower is better, and failures are scored.

    Barred candidates are left out.
    """
    alive = {entry.id for entry in details.result.survivors}
    ids = [id for id in details.candidates if id in alive]
    seen: Counter[str] = Counter()
    names, costs = [], []
    for step in (records.steps[number] for number in details.table_steps or ()):
        seen[name := step.instance] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
        costs.append(np.array([details.scoring.cost(step.runs[id], name) for id in ids], float))
    candidates = [{k: typed(text) for k, text in records.candidates[id].items()} for id in ids]
    space = Space([Parameter(parameter.name) for parameter in details.parameters])
    with writing(folder):
        write_table(
            folder, Table(names, ids, candidates, score_failure_rows(np.array(costs)), space)
        )
