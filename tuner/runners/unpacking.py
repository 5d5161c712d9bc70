"""The worker's half of `pickling`. It imports little, since every module slows each fork."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAliasType
lazy import multiprocessing

SetUp = list[tuple[Callable[..., Any], tuple[Any, ...]]]


def unpack(thing: Any, set_up: SetUp, of_main: list[Any]) -> Any:
    for defined in of_main:  # a process pool looks for its work by name
        vars(sys.modules["__main__"]).setdefault(defined.__qualname__, defined)
    for step, arguments in set_up:
        step(*arguments)
    return thing


def sentinel_of_main(name: str) -> Any:
    """The same one for the function and for a parameter's value, which are sent apart."""
    return vars(sys.modules["__main__"]).setdefault(name, sentinel(name))


def make_alias(name: str, parameters: tuple[Any, ...]) -> Any:
    """Without its value, which may refer to itself, or to what only type checkers import."""
    make: Any = TypeAliasType  # which mypy takes for a declaration
    return make(name, Any, type_params=parameters)


def make_cache(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return lru_cache(**settings)(function)


def start_pool(pool: Any, *settings: Any) -> None:
    is_threads = type(pool).__name__ == "ThreadPool"
    pool.__init__(*settings, **({} if is_threads else {"context": _fork_context()}))


def make_executor(kind: type, workers: int, *start: Any) -> Any:
    return kind(workers, _fork_context(), *start)


def _fork_context() -> Any:
    """Only a fork knows the functions that were sent, since their script is not here."""
    return multiprocessing.get_context("fork")
