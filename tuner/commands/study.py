"""The two studies from end to end: read the table, show progress, write the files."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from math import isfinite
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from rich.console import Console
from rich.progress import track

from tuner.errors import explained
from tuner.printable import printable
from tuner.scenario.cores import usable_cores
from tuner.scenario.node import python_node
from tuner.scenario.table import read_table
from tuner.study.comparison import Comparison, compare
from tuner.study.overtuning import Overtuning, study_overtuning
from tuner.study.plan import make_plan, words
from tuner.study.text import comparison_text, overtuning_text
from tuner.study.trials import Trial, run_trials
from tuner.study.truth import describe, truth_of
lazy from tuner.study.figures import save_figures  # loads matplotlib

FORMATS = ("svg", "pdf", "png")
PLAIN_PROGRESS_EVERY_S = 10
_UNWRITABLE = "cannot write here", "Name another folder with --output."


@dataclass(frozen=True)
class Output:
    folder: Path | None  # None: under results/
    formats: Sequence[str]  # of the figures, as typed
    as_json: bool


def run_methods(folder: Path, output: Output, workers: int | None, **options: Any) -> str:
    """Gives the text for stdout. `options` are those of `make_plan`."""
    table = read_table(folder)
    facts = describe(table, folder)
    plan = make_plan(table, **options)
    target, formats = _prepare(output, facts.name, "methods")
    trials = run_trials(table, plan, min(workers or usable_cores(), usable_cores()))
    study = compare(table, facts, plan, list(_with_progress(trials, plan.trials)))
    document = _save(study, target / "methods.json", formats)
    return document if output.as_json else comparison_text(study)


def run_overtuning(folder: Path, output: Output, **options: Any) -> str:
    """Gives the text for stdout. `options` are those of `study_overtuning`."""
    table = read_table(folder)
    facts = describe(table, folder)
    study = study_overtuning(truth_of(table.costs), facts, **options)
    target, formats = _prepare(output, facts.name, "overtuning")
    document = _save(study, target / "overtuning.json", formats)
    return document if output.as_json else overtuning_text(study)


def _prepare(output: Output, table_name: str, study_name: str) -> tuple[Path, list[str]]:
    """A folder that can be written, and the formats: a mistake must show before the trials."""
    nodes = [python_node(word, "--formats") for word in words(output.formats) or FORMATS]
    formats = {node.choice((*FORMATS, "none")) for node in nodes} - {"none"}
    folder = output.folder or Path("results", table_name, f"study-{study_name}")
    with explained(*_UNWRITABLE, folder):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    return folder, sorted(formats)


def _save(study: Comparison | Overtuning, path: Path, formats: list[str]) -> str:
    document = json.dumps(asdict(study, dict_factory=_without_infinity), indent=2)
    with explained(*_UNWRITABLE, path.parent):
        path.write_text(document + "\n", encoding="utf-8")
        if formats:
            save_figures(study, path.parent, formats)
    _say(f"Wrote {path}" + (f", with figures beside it ({', '.join(formats)})." if formats else ""))
    return document


def _without_infinity(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON has no infinity, so a margin that cannot be estimated is null."""
    return {k: None if isinstance(v, float) and not isfinite(v) else v for k, v in fields}


def _with_progress(trials: Iterable[Trial], total: int) -> Iterator[Trial]:
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(trials, f"{total:,} trials", total, console=console, transient=True)
        return
    _say(f"Running {total:,} trials.")
    start = said = time.monotonic()
    for done, trial in enumerate(trials, start=1):
        if (now := time.monotonic()) - said >= PLAIN_PROGRESS_EVERY_S:
            left_s, said = (now - start) * (total - done) / done, now
            _say(f"{done:,} of {total:,} trials, about {left_s:,.0f} s left.")
        yield trial


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
