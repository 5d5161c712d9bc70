"""Carry out the `lazy import`s of a user's code before its runs."""

import os
import sys
from collections.abc import Container
from contextlib import suppress
from importlib import import_module
from types import CodeType, LazyImportType, ModuleType
from typing import Any

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def resolve_for(code: CodeType, namespace: dict[str, Any]) -> None:
    """Those that the code reads. One that fails stays lazy, since the code may do without it."""
    names = _names_in(code)
    for name in sorted(names & namespace.keys()):
        _resolve(namespace, name, names)


def resolve_in_own_modules(known: set[str], package: str) -> None:
    """In those loaded since the `known` ones. Of the installed ones, only in the `package`."""
    while new := sorted(sys.modules.keys() - known):
        known = known.union(new)
        for module in new:
            if _is_own(module, package):
                resolve_all(vars(sys.modules[module]))


def resolve_all(namespace: dict[str, Any]) -> None:
    for name, value in list(namespace.items()):
        if type(value) is LazyImportType:
            _resolve(namespace, name)


def _resolve(namespace: dict[str, Any], name: str, used: Container[str] | None = None) -> None:
    pending = sorted(sys.lazy_modules)
    with suppress(Exception):
        if type(value := namespace[name]) is LazyImportType:
            value = namespace[name] = value.resolve()
        # After `lazy import a.b`, loading `a` does not load `a.b`.
        for inner in pending if isinstance(value, ModuleType) else ():
            is_used = used is None or inner.rpartition(".")[2] in used
            if is_used and inner.startswith(f"{value.__name__}."):
                with suppress(ImportError):  # `lazy from a import c` lists `a.c` too
                    import_module(inner)


def _names_in(code: CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _is_own(name: str, package: str) -> bool:
    top, module = name.partition(".")[0], sys.modules.get(name)
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    if not isinstance(file, str) or top == "tuner":
        return False
    return top == package or not (file.startswith(_STANDARD_LIBRARY) or "-packages/" in file)
