"""Find a `python:` solver, and call it in a forked child."""

import importlib
import json
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NoReturn


def find(target: str) -> Callable[..., Any]:
    """`module:function` or `file.py:function`, seen from the current folder."""
    source, _, name = target.rpartition(":")
    is_file = source.endswith(".py")
    folder, module_name = os.path.split(source.removesuffix(".py")) if is_file else ("", source)
    sys.path.insert(0, os.path.abspath(folder))
    if is_file:
        from importlib.util import module_from_spec, spec_from_file_location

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


def call_and_exit(function: Callable[..., Any], arguments: tuple[Any, ...], reply: int) -> NoReturn:
    """Writes what the function returns, a cost or a dict with `cost`, to `reply` as JSON."""
    status = 1
    try:
        returned = function(*arguments)
        facts = dict(returned) if isinstance(returned, Mapping) else {"cost": returned}
        with open(reply, "w") as pipe:
            json.dump(facts, pipe, default=str, skipkeys=True)
        status = 0
    except BaseException as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # the solver's own
        traceback.print_exception(type(error), error, frames)
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status)
