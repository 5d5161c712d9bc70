"""Digests of what a Python function holds and uses, which are the same in every process."""

import copyreg
import dis
import hashlib
import inspect
import pickle
import random
import re
import sys
from argparse import Namespace
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from tuner.runners import lazy_imports
from tuner.secrecy import is_key

_ATOMS = frozenset({str, bytes, int, float, bool, type(None)})
_DATA = _ATOMS | {tuple, list, dict, set, frozenset}
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_OURS = {"budget", "workers", "output", "fresh", "method", "cluster"}
_MOST_TEXTS = 1000
_READS = {"LOAD_GLOBAL", "LOAD_NAME"}  # the second in the body of a class
_MACHINERY = {"_thread", "threading", "concurrent", "multiprocessing", "asyncio", "_io"}


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """What has no pickle counts by its type. An error would hide all that lies around it."""
        kind = type(value)
        if isinstance(value, type) or kind in copyreg.dispatch_table:
            return NotImplemented
        with suppress(Exception):
            if not isinstance(reduced := value.__reduce_ex__(5), str):
                return reduced
            return str, (reduced,)
        return str, (kind.__qualname__,)


class Digester:
    """Code that can be imported counts by its name; `modules` says whose files then matter."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self.held_texts: list[str] = []  # these and the next may name files
        self.texts_in_code: list[str] = []
        self.bound_to_python: set[str] = set()  # the digests of all but plain data
        self._is_plain = True
        self._names: set[str] = set()  # the attributes that the code reads

    def of_function(self, function: Callable[..., Any]) -> dict[str, str]:
        """One digest for each thing that it holds, by name, and one for its own code."""
        digests = {}
        for name, value in self._parts(function):
            if not _is_key((name, value)):
                digests[name] = self.of(value)
        return digests

    def of(self, value: Any) -> str:
        self._is_plain = True
        digest = self._digest(value, {})
        if not self._is_plain:
            self.bound_to_python.add(digest)
        return digest

    def _digest(self, value: Any, seen: dict[int, tuple[int, Any]]) -> str:
        digest, seen = hashlib.sha256(), dict(seen)
        pickler = _Pickler(SimpleNamespace(write=digest.update), protocol=5)
        pickler.fast = True  # no memo, since which equal strings are one object is chance
        pickler.persistent_id = partial(self._stand_in, seen)  # type: ignore[method-assign]
        with suppress(Exception):  # then it cannot go to a worker either, which is explained there
            pickler.dump(value)
        return digest.hexdigest()

    def _stand_in(self, seen: dict[int, tuple[int, Any]], value: Any) -> Any:
        """What to digest in place of a value whose pickle would vary, or could not be made."""
        if isinstance(value, str | PurePath) and len(self.held_texts) < _MOST_TEXTS:
            self.held_texts += (
                [str(value)] if re.fullmatch(r"[^\n]{,200}[./]\w+", str(value)) else []
            )
        self._is_plain &= type(value) in _DATA
        if type(value) in _ATOMS or type(value) is tuple:
            return None
        if id(value) in seen:
            return "seen", seen[id(value)][0]
        seen[id(value)] = len(seen), value  # kept alive, or its id could come again
        if isinstance(value, set | frozenset):
            return "set", sorted(
                repr(v) if type(v) in _ATOMS else self._digest(v, seen) for v in value
            )
        if isinstance(value, _GENERATORS) or type(value).__module__.split(".")[0] in _MACHINERY:
            return type(value).__name__  # its state is new at each start
        if isinstance(value, Namespace):  # a script's own options, among them those for us
            return ({k: v for k, v in vars(value).items() if k not in _OURS or k in self._names},)
        if type(value) is dict and len(value) < _MOST_TEXTS and any(map(_is_key, value.items())):
            return ([pair for pair in value.items() if not _is_key(pair)],)
        if isinstance(value, CodeType):
            return self._code(value)
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if callable(value) and (name := self._importable_name(value)):
            return name
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if _is_written_by_hand(k, v)}
            return value.__qualname__, value.__bases__, members
        if isinstance(value, property):
            return (value.fget,)
        if isinstance(value, cached_property):
            return (value.func,)
        if isinstance(value, staticmethod | classmethod):
            return (value.__func__,)
        if isinstance(value, MappingProxyType):
            return (dict(value),)
        if isinstance(value, KeysView | ValuesView | ItemsView):
            return (list(value),)
        if isinstance(value, FunctionType) or _only_wraps(value):
            return tuple(self._parts(value))
        return None

    def _code(self, code: CodeType) -> tuple[Any, ...]:
        """Without the line that a class starts on, which changes with any edit above it."""
        steps = [
            (step.opname, step.argval if step.opcode in dis.hasconst else step.arg)
            for step, after in pairwise([*dis.get_instructions(code), None])
            if step and not (after and after.argval == "__firstlineno__")
        ]
        groups = (value if isinstance(value, tuple | frozenset) else [value] for _, value in steps)
        self.texts_in_code += [text for group in groups for text in group if type(text) is str]
        docstring = code.co_consts[0] if code.co_flags & inspect.CO_HAS_DOCSTRING else None
        return steps, docstring, code.co_names, code.co_exceptiontable

    def _parts(self, function: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(function, partial):
            yield from function.keywords.items()
            yield "arguments", function.args
            yield from ((f"func.{name}", part) for name, part in self._parts(function.func))
        elif isinstance(function, MethodType):
            yield "self", function.__self__
            yield from self._parts(function.__func__)
        elif isinstance(function, FunctionType):
            yield from self._variables(function)
        elif _only_wraps(function):
            yield from self._parts(function.__wrapped__)
        elif hasattr(function, "__dict__") and not isinstance(function, type):
            yield "class", type(function)
            yield from vars(function).items()
        else:
            yield "self", function

    def _variables(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        code = function.__code__
        self._names.update(each.argval for each in _instructions(code) if "ATTR" in each.opname)
        yield from ((name, value) for name, value in vars(function).items() if name[:2] != "__")
        yield "default arguments", (function.__defaults__, function.__kwdefaults__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                yield name, cell.cell_contents
        if place := self._importable_name(function):  # a worker imports its own globals
            yield "code", place
            return
        yield "code", code
        lazy_imports.resolve_for(code, function.__globals__)
        for instruction in _instructions(code):
            if instruction.opname == "IMPORT_NAME":
                self.modules.add(instruction.argval)
            elif instruction.opname in _READS and instruction.argval in function.__globals__:
                yield instruction.argval, function.__globals__[instruction.argval]

    def _importable_name(self, value: Any) -> str | None:
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        if not (isinstance(module, str) and isinstance(name, str)) or module == "__main__":
            return None
        found = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is not value and module != "builtins":
            return None
        self.modules.add(module)
        return f"{module}:{name}"


def _is_key(pair: tuple[Any, Any]) -> bool:
    return isinstance(pair[0], str) and isinstance(pair[1], str) and is_key(*pair)


def _only_wraps(value: Any) -> bool:
    """A cache or a compiler, whose own state varies."""
    return type(value).__module__.startswith(("functools", "numba")) and hasattr(
        value, "__wrapped__"
    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_written_by_hand(name: str, member: Any) -> bool:
    """Python and its libraries add members to a class as it is used."""
    if name in ("__annotate__", "__annotate_func__"):
        return False
    if name.startswith(("__", "_abc_")):
        return isinstance(member, FunctionType) and member.__code__.co_filename[:8] != "<string>"
    return not inspect.isdatadescriptor(member) or isinstance(member, property)
