"""Notice when stored runs no longer describe the scenario's solver, limits or instances."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tuner.errors import InputError, explained
from tuner.journal.records import Records
from tuner.scenario.model import Scenario

_SCRIPT_SUFFIXES = (".py", ".sh", ".jar", ".pl", ".rb", ".r", ".js", ".jl", ".lua", ".m", ".dll")
_INTERPRETER = re.compile(r"(python|pypy|perl|ruby|node|lua|julia|Rscript|.{,2}sh|.?awk)[\d.]*")
_ASK_AND_TELL = "tuner.api:Race.tell"  # stands for the caller, whose code we do not know
_REMEDY = "Undo the change, or race anew with another --output or with --fresh, which keeps them."


def fingerprint(scenario: Scenario) -> dict[str, Any]:
    """Settings that decide what a run gives, under the names that users know them by."""
    solver, limits = scenario.solver, scenario.limits
    return {
        "settings": {
            "solver.command": list(solver.command),
            "solver.python": solver.python,
            "solver.options": dict(solver.options),
            "solver.flag": solver.flag,
            "solver.env": solver.env,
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
        },
        "flags": {parameter.name: parameter.flag for parameter in scenario.space.parameters},
        "code": {label: digest(path) for label, path in code_files(scenario).items()}
        | _code_in_memory(scenario),
    }


def refuse_changes(records: Records, now: dict[str, Any], scenario: Scenario, folder: Path) -> None:
    """Raises InputError if the fingerprint `now`, or an instance, is not as the runs had it."""

    def refuse(change: str) -> InputError:
        return InputError(f"{change} since the runs in {folder} were stored", _REMEDY)

    knows_code = scenario.solver.python != _ASK_AND_TELL
    for start in records.starts:
        for key, before in start["settings"].items():
            if now["settings"][key] != before:
                raise refuse(f"{key} has changed from {before!r} to {now['settings'][key]!r}")
        for name, before in start["flags"].items():
            if now["flags"].get(name, before) != before:
                raise refuse(f"the flag of parameter {name} has changed")
        for label, before in start["code"].items():
            if knows_code and now["code"].get(label) != before:
                raise refuse(f"the solver's {label} has changed")
    instances = scenario.instances + scenario.test_instances
    if records.runs and not any(instance.name in records.instances for instance in instances):
        raise refuse("the whole set of instances has changed")
    for instance in instances:
        if stored := records.instances.get(instance.name):
            path = instance.argument if instance.is_file else None
            is_untouched = stored["stamp"] == (path and stamp(path))
            if not is_untouched and stored["sha256"] != (path and digest(path)):
                raise refuse(f"the instance file {instance.name} has changed")


def code_files(scenario: Scenario) -> dict[str, str]:
    """The executable and its scripts. Other files in a command may be ones the solver writes."""
    solver, folder = scenario.solver, scenario.solver.workdir
    files = {f"executable {solver.command[0]}": solver.program} if solver.program else {}
    source = solver.python.rpartition(":")[0]
    script = None
    if _INTERPRETER.fullmatch(os.path.basename(solver.program)):
        script = next((word for word in solver.command[1:] if not word.startswith("-")), None)
        if script and "-m" in solver.command[: solver.command.index(script)]:
            source = script
    for word in (*solver.command[1:], source):
        path = os.path.join(folder, word)
        is_code = word.lower().endswith(_SCRIPT_SUFFIXES) or os.access(path, os.X_OK)
        is_code |= word == script
        if is_code and os.path.isfile(path):
            files[f"file {word}"] = path
    if source and not source.endswith(".py") and not solver.function:
        files |= {f"file {path.name}": str(path) for path in _module_files(source, folder)}
    return files


def stamp(path: str) -> list[int] | None:
    """Changes whenever the file may have; far cheaper than its digest."""
    with suppress(OSError):
        status = os.stat(path)
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def digest(path: str) -> str:
    with explained("cannot be read", "Mend it, and go on.", path), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _module_files(module: str, folder: Path) -> list[Path]:
    """Found without importing anything. A package counts with the modules directly in it."""
    top, *inner = module.split(".")
    with suppress(ImportError, ValueError):
        spec = PathFinder.find_spec(top, [str(folder)]) or find_spec(top)
        for name in inner:
            spec = spec and PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
        if spec and spec.origin and spec.has_location:
            origin = Path(spec.origin)
            return sorted(origin.parent.glob("*.py")) if origin.stem == "__init__" else [origin]
    return []


def _code_in_memory(scenario: Scenario) -> dict[str, str]:
    if table := scenario.solver.table:
        labels = ascii((table.instances, table.ids, table.candidates)).encode()
        return {"cost table": hashlib.sha256(table.costs.tobytes() + labels).hexdigest()}
    if (function := scenario.solver.function) and scenario.solver.python != _ASK_AND_TELL:
        return {"function": hashlib.sha256(_source(function).encode()).hexdigest()}
    return {}


def _source(function: Callable[..., Any]) -> str:
    with suppress(OSError, TypeError):  # typed at a prompt, or not a plain function
        return inspect.getsource(function)
    code = getattr(function, "__code__", None)
    constants = [c for c in code.co_consts if not inspect.iscode(c)] if code else []
    return ascii((code and code.co_code, constants))
