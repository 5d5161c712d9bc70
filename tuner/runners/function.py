"""Find a `python:` solver, and call it."""

import importlib
import json
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import reduce
from types import ModuleType
from typing import Any
lazy from importlib.util import module_from_spec, spec_from_file_location

from tuner.runners import lazy_imports
from tuner.runners.messages import RunSettings


def find(target: str) -> Callable[..., Any]:
    """`module:function` or `file.py:function`, seen from the current folder."""
    source, _, name = target.rpartition(":")
    is_file = source.endswith(".py")
    folder, module_name = os.path.split(source.removesuffix(".py")) if is_file else ("", source)
    sys.path.insert(0, os.path.abspath(folder))
    if is_file:
        spec = spec_from_file_location(module_name, os.path.abspath(source))
        assert spec and spec.loader
        module = module_from_spec(spec)
        sys.modules.setdefault(module_name, module)
        spec.loader.exec_module(module)
    else:
        module = importlib.import_module(module_name)
    function: Any = reduce(getattr, name.split("."), module)
    if not callable(function):
        raise TypeError(f"{target} is not a function")
    return function


def load(settings: RunSettings) -> Callable[..., Any]:
    """In a worker, whose own main module is nothing to the solver and its pools."""
    sys.modules["__main__"] = ModuleType("__main__")
    sys.path[:0] = settings.import_path
    _let_pools_fork()
    known, pickled = set(sys.modules), settings.pickled_function
    solve = pickle.loads(pickled) if pickled else find(settings.python)
    # Otherwise every forked run would make these imports, and be charged for them.
    lazy_imports.resolve_all(getattr(solve, "__globals__", {}))
    package = str(getattr(solve, "__module__", "")).partition(".")[0]
    lazy_imports.resolve_in_own_modules(known, package)
    return solve


def _let_pools_fork() -> None:
    """With Python's default, a pool would import the solver again at each run's expense, and
    could not find a function that was sent from a script.
    """
    if sys.platform == "linux":
        import multiprocessing  # only now, since it remembers the main module

        # After `set_start_method`, the solver could no longer call that itself.
        default: Any = multiprocessing.context._default_context
        default._default_context = multiprocessing.get_context("fork")


def describe(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()


def call(function: Callable[..., Any], arguments: Callable[[], tuple[Any, ...]]) -> str:
    """What it returns, a cost or a dict with `cost`, as JSON. Empty if it raises an exception."""
    try:
        returned = function(*arguments())
        facts = dict(returned) if isinstance(returned, Mapping) else {"cost": returned}
        return json.dumps(facts, default=str, skipkeys=True)
    except BaseException as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # the solver's own
        traceback.print_exception(type(error), error, frames)
        return ""
    finally:
        flush_output()


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):  # the solver may have closed or replaced it
            stream.flush()


def write_line(pipe: int, text: str) -> None:
    with open(pipe, "wb", closefd=False) as file:
        file.write(f"{text}\n".encode())
