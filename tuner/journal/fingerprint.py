"""What decides the outcome of a run, in the form that a start line holds."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tuner.errors import explained
from tuner.journal.environment import sealed
from tuner.journal.held_values import Digester
from tuner.journal.records import Records
from tuner.journal.solver_files import SolverFiles
from tuner.scenario.model import Scenario
from tuner.secrecy import hide_keys, hide_keys_in_words, hide_option

OBJECT_AS_A_VALUE = "value"  # how the label starts of a Python object that is a parameter's value


def fingerprint(
    scenario: Scenario, files: SolverFiles, records: Records, folder: Path | None
) -> dict[str, Any]:
    """Without a `folder` nothing can be resumed, so no file is read."""
    if folder is None:
        return {"settings": settings_of(scenario), "flags": {}, "code": {}}
    digester = Digester()
    in_memory, needs_workdir = _code_in_memory(scenario, files, digester)
    last = records.starts[-1] if records.starts else {}
    stamps = {label: stamp(path) for label, path in files.paths.items()}
    digests = {
        label: last["code"][label]
        if last.get("stamps", {}).get(label, "none") == stamps[label] and label in last["code"]
        else digest(path)
        for label, path in files.paths.items()
    }
    workdir = scenario.solver.workdir.resolve()
    place = {"path": str(workdir), "from_output": os.path.relpath(workdir, folder.resolve())}
    return {
        "settings": settings_of(scenario),
        "env": sealed(scenario.solver.env, last.get("env", {}).get("salt")),
        "workdir": place if needs_workdir else None,
        "flags": {parameter.name: parameter.flag for parameter in scenario.space.parameters},
        # These two may change. They tell the report what a candidate that leaves a value out had.
        "defaults": {name: hide_option(name, v) for name, v in scenario.space.defaults.items()},
        "conditions": {p.name: p.when.text for p in scenario.space.parameters if p.when},
        "code": digests | in_memory,
        "python": "{}.{}".format(*sys.version_info),
        # Bytecode and the pickles of objects differ from one version to the next.
        "bound_to_python": [
            label for label, d in in_memory.items() if d in digester.bound_to_python
        ],
        "stamps": stamps,
        "versions": files.versions,
    }


def settings_of(scenario: Scenario) -> dict[str, Any]:
    """Under the names that users know them by."""
    solver, limits = scenario.solver, scenario.limits
    settings = {
        "solver.command": list(solver.command),
        "solver.python": solver.python,
        "solver.options": dict(solver.options),
        "solver.flag": solver.flag,
        "solver.config_file": list(solver.config_file or ()),
        "solver.success_codes": sorted(solver.success_codes),
        "solver.cost": list(solver.cost),
        "solver.measures": {name: list(how) for name, how in solver.measures.items()},
        "solver.success": solver.success,
        "solver.answer": solver.answer,
        "solver.on_timeout": solver.on_timeout,
        "time_limit": limits.time_s,
        "clock": "wall" if limits.on_wall_clock else "cpu",
        "grace": limits.grace_s,
        "memory_limit": limits.memory_bytes,
        "effort": scenario.effort and scenario.effort.name,
        "seed": scenario.seed,
    }
    return settings_without_keys(settings)


def settings_without_keys(settings: dict[str, Any]) -> dict[str, Any]:
    """A key that was typed into the command is neither stored nor compared."""
    options = settings["solver.options"].items()
    return {key: value for key, value in settings.items() if key != "solver.env"} | {
        "solver.command": hide_keys_in_words(settings["solver.command"]),
        "solver.options": {name: hide_option(name, value) for name, value in options},
        "solver.config_file": [hide_keys(text) for text in settings["solver.config_file"]],
    }


def stamp(path: str | Path) -> list[int] | None:
    """Changes whenever the file may have; far cheaper than its digest."""
    with suppress(OSError):
        status = os.stat(path)
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def digest(path: str | Path) -> str:
    with explained("cannot be read", "Mend it, and go on.", path), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _code_in_memory(
    scenario: Scenario, files: SolverFiles, digester: Digester
) -> tuple[dict[str, str], bool]:
    """Also whether the working folder may matter. Adds to `files` those that it leads to."""
    solver = scenario.solver
    if table := solver.table:
        labels = ascii((table.instances, table.ids, table.candidates)).encode()
        return {"cost table": hashlib.sha256(table.costs.tobytes() + labels).hexdigest()}, False
    if solver.is_the_caller:
        return {}, False
    values = [(p.name, value) for p in scenario.space.parameters for value in p.values]
    digests = {
        f"{OBJECT_AS_A_VALUE} {name}={value}": digester.of(value.data)
        for name, value in (*values, *scenario.space.defaults.items(), *solver.options.items())
        if solver.python and not isinstance(value.data, str | int | float | None)
    }
    if function := solver.function:
        if source := _source(function):
            digests["function"] = hashlib.sha256(source.encode()).hexdigest()
        elif code := getattr(function, "__code__", None):
            digests["function"] = digester.of(code)
        digests |= {f"function's {name}": d for name, d in digester.of_function(function).items()}
    files.add_named(digester.held_texts)
    files.add_code_named(digester.texts_in_code, solver.workdir)
    files.follow(sorted(digester.modules))
    texts = (*digester.held_texts, *digester.texts_in_code)
    opens_a_file = any(not os.path.isabs(t) and os.path.isfile(solver.workdir / t) for t in texts)
    return digests, opens_a_file or not function


def _source(function: Callable[..., Any]) -> str:
    """Only from a file, since Python's versions differ in what they keep of a prompt's input."""
    with suppress(OSError, TypeError, ValueError):  # not a plain function
        if os.path.isfile(inspect.getfile(inspect.unwrap(function))):
            return inspect.getsource(function)
    return ""
