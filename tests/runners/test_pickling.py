"""A script's function goes to a worker together with the pools that it uses."""

import queue
import subprocess
import sys
import threading
from pickle import PicklingError

import pytest

from tuner.runners.pickling import dumps

SCRIPT = """
import multiprocessing.pool, sys, threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from tuner.runners.pickling import dumps

def set_up(value):
    global offset
    offset = value

def square(number):
    return number * number + offset

def closure():
    lock, fork = threading.Lock(), multiprocessing.get_context("fork")
    pools = [
        fork.Pool(1, set_up, [1]),
        ProcessPoolExecutor(1, fork, set_up, [2]),
        multiprocessing.pool.ThreadPool(1, set_up, [3]),
        ThreadPoolExecutor(1, initializer=set_up, initargs=[4]),
    ]
    def solve():
        with lock:
            return [sum(pool.map(square, [3])) for pool in pools]
    return solve

solve = closure()
assert solve() == [10, 11, 12, 13]
sys.stdout.buffer.write(dumps(solve))
"""
WORKER = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"


def test_pools_and_locks_are_made_anew(project):
    pickled = subprocess.check_output([sys.executable, project.write("script.py", SCRIPT)])
    said = subprocess.check_output([sys.executable, "-c", WORKER], input=pickled)
    assert said == b"[10, 11, 12, 13]\n"


NEW_SYNTAX = """
import dataclasses, functools, sys, threading
from tuner.runners.pickling import dumps
lazy import absent
lazy import xml.dom.minidom
lazy from fractions import Fraction

UNSENDABLE, UNSET = threading.Event(), sentinel("UNSET")
type Tree[T] = list[T | Tree[T]]

@dataclasses.dataclass
class Model:
    size: OnlyForTypeCheckers = 3
    def half(self, unit: absent.Unit = UNSET) -> Tree[int]:
        return unit is UNSET and Fraction(self.size, 2)

@functools.cache
def factorial(number: int) -> Tree[int]:
    return number * factorial(number - 1) if number else 1

def solve() -> OnlyForTypeCheckers:
    tag = xml.dom.minidom.parseString("<a/>").firstChild.tagName
    return f"{Model().half()} {factorial(4)} {tag}"

sys.stdout.buffer.write(dumps(solve))
try:
    dumps(lambda: absent.solve())
except Exception as error:
    print(error, file=sys.stderr)
"""


def test_lazy_imports_annotations_and_what_goes_by_name_arrive(project):
    script = [sys.executable, project.write("script.py", NEW_SYNTAX)]
    sent = subprocess.run(script, capture_output=True, check=True)
    assert sent.stderr == b"No module named 'absent'\n"
    assert (
        subprocess.check_output([sys.executable, "-c", WORKER], input=sent.stdout) == b"3/2 24 a\n"
    )


def test_what_cannot_be_sent_gives_one_kind_of_error():
    with pytest.raises(PicklingError, match="generator"):
        dumps(number for number in [1])


def test_numba_functions_arrive_compiled(project):
    pytest.importorskip("numba")
    script = """
        import numba, sys
        from tuner.runners.pickling import dumps
        double = numba.njit(lambda number: 2 * number)
        double(1)
        sys.stdout.buffer.write(dumps(lambda: (len(double.signatures), double(4))))
    """
    pickled = subprocess.check_output([sys.executable, project.write("script.py", script)])
    assert subprocess.check_output([sys.executable, "-c", WORKER], input=pickled) == b"(1, 8)\n"


@pytest.mark.parametrize("kind", [queue.LifoQueue, threading.Event, threading.Condition])
def test_what_another_thread_would_have_to_serve_is_refused(kind):
    shared = kind()
    with pytest.raises(PicklingError, match=f"its {kind.__name__} works only"):
        dumps(lambda: shared)
