"""Pack a caller's function or values for a worker, with what a script sets up around them.

Pools and locks cannot be copied, so the worker makes new ones like them.
"""

import io
import queue
import threading
from annotationlib import Format, get_annotations
from pickle import PicklingError
from types import FunctionType
from typing import Any

import cloudpickle

from tuner.runners import lazy_imports
from tuner.runners.unpacking import (
    SetUp,
    make_alias,
    make_cache,
    make_executor,
    sentinel_of_main,
    start_pool,
    unpack,
)

_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}

# A copy would wait for ever for the threads that stay behind. Semaphores hold a Condition.
_BETWEEN_THREADS = (queue.Queue, threading.Event, threading.Condition)


def dumps(thing: object) -> bytes:
    """`pickle.loads` unpacks it. Raises PicklingError."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(_Parcel(thing, pickler.set_up, pickler.of_main))
    except Exception as error:  # each kind of object refuses in its own way
        raise PicklingError(str(error)) from None
    return file.getvalue()


class _Parcel:
    """The lists fill while the parts before them are pickled."""

    def __init__(self, *parts: object) -> None:
        self._parts = parts

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, self._parts


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.set_up: SetUp = []
        self.of_main: list[Any] = []

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in _LOCKS:
            return _LOCKS[kind], ()
        if issubclass(kind, _BETWEEN_THREADS):
            raise PicklingError(f"its {kind.__name__} works only among this process' threads")
        match f"{kind.__module__}.{kind.__name__}":  # by name, to import none of them
            case "concurrent.futures.thread.ThreadPoolExecutor":
                context = thing._create_worker_context()
                start = context.initializer, context.initargs
                return kind, (thing._max_workers, thing._thread_name_prefix, *start)
            case "concurrent.futures.process.ProcessPoolExecutor":
                return make_executor, (
                    kind,
                    thing._max_workers,
                    thing._initializer,
                    thing._initargs,
                )
            case "multiprocessing.pool.Pool" | "multiprocessing.pool.ThreadPool":
                # It starts at once, so all else must be unpacked first.
                settings = thing._processes, thing._initializer, thing._initargs
                self.set_up.append((start_pool, (thing, *settings)))
                return object.__new__, (kind,)
            case "numba.core.registry.CPUDispatcher":
                # Machine code stays behind, and every run would compile it again.
                self.set_up += [(thing.compile, (signature,)) for signature in thing.signatures]
            case "annotationlib.ForwardRef":  # which holds all of its module's globals
                return kind, (thing.__forward_arg__,)
            case "builtins.lazy_import":
                thing.resolve()  # it has failed before, and this says why
            # These are pickled by name, which a worker could not find in the script.
            case "builtins.sentinel" if thing.__module__ == "__main__":
                return sentinel_of_main, (thing.__name__,)
            case "typing.TypeAliasType" if thing.__module__ == "__main__":
                return make_alias, (thing.__name__, thing.__type_params__)
            case "functools._lru_cache_wrapper" if thing.__module__ == "__main__":
                return make_cache, (thing.__wrapped__, thing.cache_parameters())
        if issubclass(kind, FunctionType | type) and thing.__module__ == "__main__":
            self.of_main.append(thing)
        if kind is FunctionType:
            return self._reduce_function(thing)
        return super().reducer_override(thing)

    def _reduce_function(self, function: FunctionType) -> Any:
        """cloudpickle knows neither lazy imports nor annotations that cannot be evaluated."""
        lazy_imports.resolve_for(function.__code__, function.__globals__)
        try:
            return super().reducer_override(function)
        except NameError, ImportError:  # such as a name that only type checkers import
            return super().reducer_override(_with_annotations_as_text(function))


def _with_annotations_as_text(function: FunctionType) -> FunctionType:
    copy = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )
    copy.__module__, copy.__qualname__ = function.__module__, function.__qualname__
    copy.__doc__, copy.__dict__ = function.__doc__, function.__dict__
    copy.__annotations__ = get_annotations(function, format=Format.STRING)
    return copy
