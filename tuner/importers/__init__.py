"""`tune import`: turn an irace, ParamILS or SMAC scenario into ours. Nothing in it is executed."""

import os
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, explained
from tuner.importers import irace, pcs, smac
from tuner.importers.draft import Draft, lines_of
from tuner.importers.irace_parameters import PARAMETER_LINE
from tuner.importers.writing import scenario_text
from tuner.scenario.load import load_scenario


class Imported(NamedTuple):
    summary: str
    notes: list[str]  # what was changed or left out, each with its file and line
    obstacle: str | None  # why the scenario does not load yet, such as a missing solver


def import_scenario(source: Path, output: Path) -> Imported:
    """Writes the new file `output`, even if the scenario in it does not load yet."""
    if os.path.lexists(output):
        raise InputError("this file exists already", "Move it, or choose another --output.", output)
    draft = Draft(source, Path(os.path.abspath(output)).parent)
    lines = lines_of(source)
    if lines and (PARAMETER_LINE.match(lines[0].text) or pcs.PARAMETER_LINE.match(lines[0].text)):
        remedy = "Import the scenario file that names it."
        raise lines[0].at.error("this is a file of parameters, not a scenario", remedy)
    is_smac = smac.is_scenario(lines)
    (smac if is_smac else irace).read_scenario(draft)
    origin = "ParamILS or SMAC" if is_smac else "irace"
    _write_new(output, scenario_text(draft, origin))
    summary = f"{len(draft.parameters)} parameters from {origin}"
    try:
        load_scenario(output)
    except InputError as error:
        return Imported(summary, draft.note_lines(), str(error))
    return Imported(summary, draft.note_lines(), None)


def _write_new(path: Path, text: str) -> None:
    with explained("cannot be written", "Choose another --output.", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
