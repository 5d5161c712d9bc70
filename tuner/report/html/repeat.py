"""All that is needed to repeat the experiment."""

import shlex

from tuner.report.html.folder import Folder
from tuner.report.words import Entry

_COMMANDS = ("brute", "validate", "evolve")  # any other method is a race's
_MOST_INSTANCES = 2000


def repeat(folder: Folder) -> Entry | None:
    start, records = folder.start, folder.records
    if not start:
        return None
    phases = {step.instance: step.phase for step in reversed(records.steps) if step.runs}
    return {
        "start": start,
        "starts": records.starts,
        "was_edited": len({(s["scenario"], _command(s)) for s in _same_command(folder)}) > 1,
        "command": _command(start, [v["candidate"] for v in folder.validations]),
        "settings": {
            name: shlex.join(map(str, value)) if name == "solver.command" else _plain(value)
            for name, value in start["settings"].items()
            if value
        },
        "instance_count": len(phases),
        "instances": [
            record | {"phase": phases[name]}
            for name, record in records.instances.items()
            if name in phases
        ][:_MOST_INSTANCES],
    }


def _same_command(folder: Folder) -> list[Entry]:
    is_validation = folder.start["method"] == "validate"
    return [s for s in folder.records.starts if (s["method"] == "validate") == is_validation]


def _command(start: Entry, tested: list[Entry] | None = None) -> str | None:
    """None if the race was started from Python, without a file."""
    if not start["scenario_file"]:
        return None
    name = start["method"] if start["method"] in _COMMANDS else "race"
    parts = ["tune", name, start["scenario_file"]]
    if name == "validate":
        settings = (",".join(f"{k}={v}" for k, v in e["as_typed"].items()) for e in tested or ())
        parts += filter(None, settings)
    for key, value in start["overrides"].items():
        parts += [f"--{key}", value]
    return shlex.join(parts)


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(inner)}" for key, inner in value.items())
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)
