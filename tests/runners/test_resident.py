"""Python solvers that start threads or pools when they are imported."""

import os
import subprocess
import sys
import traceback
from importlib.util import find_spec

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import wait_until
from workers import BURN, Worker

from tuner.runners.monitor import FinishedRun
from tuner.runners.resident import MOST_RUNS_THAT_LEAK, exception_of
from tuner.runners.waiting import state_of

SOLVER = {"python": "f.py:solve"}
# Each run evaluates its parameter.
FRAME = """{burn}
import subprocess, threading
with open("pids", "a") as file:
    print(os.getpid(), file=file)
kept = []
{set_up}
def solve(params, *_):
    return eval(params["code"]) or 0
"""
THREADS = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
WARM_THREADS = THREADS + "pool.submit(int).result()"
POOL = "import multiprocessing\npool = multiprocessing.get_context('fork').Pool(1)"
EXECUTOR = "from concurrent.futures import ProcessPoolExecutor\npool = ProcessPoolExecutor(1)"
STRICT = "import warnings\nwarnings.simplefilter('error')"
UNNEEDED = {
    "plain": "",
    "unused threads": THREADS,
    "blas": "import numpy\nnumpy.ones((300, 300)) @ numpy.ones((300, 300))",
    "idle threads": WARM_THREADS,
    "idle threads, and warnings as errors": f"{WARM_THREADS}\n{STRICT}",
    "idle pool": POOL,
    "idle executor": f"{EXECUTOR}\npool.submit(int).result()",
    "event loop": "import asyncio\nloop = asyncio.new_event_loop()",
}
NUMBA = """
import numba
@numba.njit("int64(int64)", parallel=True)
def total(count):
    result = 0
    for number in numba.prange(count):
        result += number
    return result
"""
OPENMP = """
int total(void) {
    int count = 0;
    #pragma omp parallel num_threads(2) reduction(+:count)
    count++;
    return count;
}
"""


def start(project, set_up, solver=None, **keys):
    project.write("f.py", FRAME.format(burn=BURN, set_up=set_up))
    return Worker(project, SOLVER | (solver or {}), **{"time_limit": 30} | keys)


def start_resident(project, set_up="", solver=None, **keys):
    """Its first run has shown that it needs the pool."""
    worker = start(project, f"{WARM_THREADS}\n{set_up}", solver, **keys)
    assert worker.run(code="pool.submit(int).result()").status == "ok"
    return worker


def imports(project):
    return len(project.lines("pids"))


@pytest.mark.parametrize("set_up", [WARM_THREADS, POOL, EXECUTOR], ids=["threads", "pool", "lazy"])
def test_a_pool_works_and_its_time_is_counted_and_limited(project, set_up):
    with start(project, f"{set_up}\nburn(0.7)", time_limit=1, grace=0) as worker:
        for _ in range(2):
            outcome = worker.run(code="len(list(pool.map(burn, [0.1])))")
            assert outcome.cost == 1 and 0.1 <= outcome.cpu_s < 0.7
        assert worker.run(code="list(pool.map(burn, [200]))").status == "timeout"
        assert not project.living()
        assert worker.run(code="sum(pool.map(abs, [-2, -3]))").cost == 5
    assert not project.living()


@pytest.mark.parametrize("method", ["forkserver", "spawn"])
def test_a_solver_may_choose_how_its_pools_start(project, method):
    project.write("work.py", BURN)
    set_up = (
        f"import multiprocessing, work\nmultiprocessing.set_start_method({method!r})\n{EXECUTOR}"
    )
    with start(project, set_up, time_limit=2, grace=0) as worker:
        assert worker.run(code=f"multiprocessing.get_start_method() == {method!r} and 1").cost == 1
        pid = worker.run(
            code="pool.submit(work.burn, 0.2).result() or pool.submit(os.getpid).result()"
        )
        assert pid.cpu_s >= 0.2 and not psutil.pid_exists(int(pid.cost))
        assert worker.run(code="pool.submit(work.burn, 200).result()").status == "timeout"
        assert worker.run(code="pool.submit(abs, -4).result()").cost == 4
    assert not project.living()


def test_lazy_imports_are_made_once_and_charged_to_no_run(project):
    project.write("outer.py", "lazy import inner.slow\nlazy import absent")
    project.write("inner/__init__.py", "")
    project.write("inner/slow.py", f"{BURN}\nburn(0.5)\nopen('loads', 'a').write('1\\n')\nCOST = 7")
    with start(project, "lazy import outer") as worker:
        outcomes = [worker.run(code="outer.inner.slow.COST") for _ in range(2)]
        assert "No module named 'absent'" in worker.run(code="outer.absent").output
    assert all(outcome.cost == 7 and outcome.cpu_s < 0.5 for outcome in outcomes)
    assert len(project.lines("loads")) == 1


@pytest.mark.skipif(not find_spec("numba"), reason="needs numba")
def test_parallel_numba_that_has_no_thread_yet(project):
    with start(project, NUMBA) as worker:
        assert [worker.run(code="total(5)").cost for _ in range(2)] == [10, 10]


def test_openmp(project):
    source = project.write("omp.c", OPENMP)
    if subprocess.run(f"cc -fopenmp -shared -fPIC {source} -o omp.so", shell=True).returncode:
        pytest.skip("needs a C compiler with OpenMP")
    set_up = "import ctypes\ntotal = ctypes.CDLL('./omp.so').total\ntotal()"
    with start(project, set_up) as worker:
        assert [worker.run(code="total()").cost for _ in range(2)] == [2, 2]


def test_a_daemon_from_the_import_lives_as_long_as_the_worker(project):
    with start(project, "os.system('setsid sleep 200 & echo $! > daemon')") as worker:
        assert [worker.run(code="1").cost for _ in range(2)] == [1, 1]
        assert project.living("daemon")
    assert not project.living("daemon")


@pytest.mark.parametrize("set_up", UNNEEDED.values(), ids=UNNEEDED)
def test_a_solver_that_can_be_forked_keeps_no_state(project, set_up):
    with start(project, set_up) as worker:
        assert [worker.run(code="kept.append(1) or len(kept)").cost for _ in range(2)] == [1, 1]


IS_FRESH = "kept.append(1) or len(kept)"


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("time.sleep(0.6)", "ok"),
        ("threading.Event().wait(0.6)", "ok"),
        ("subprocess.call(['sleep', '0.6'])", "ok"),
        ("time.sleep(200)", "timeout"),
        ("[time.sleep(0.01) for _ in range(9999)]", "timeout"),
        ("threading.Event().wait(200)", "timeout"),
        ("threading.Event().wait()", "timeout"),
        ("1 / 0", "failed"),
        ("os.abort()", "failed"),
    ],
)
def test_sleeping_and_failing_do_not_end_the_forks(project, code, status):
    limit_s = 0.7 if status == "timeout" else 30
    with start(project, WARM_THREADS, time_limit=limit_s, clock="wall", grace=0) as worker:
        assert worker.run(code=code).status == status
        assert [worker.run(code=IS_FRESH).cost for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(
    "code",
    [
        "pool.submit(int, 1).result()",
        "any(time.sleep(0.02) for _ in iter(pool.submit(int).done, True)) + 1",
        "pool.submit(int, 1).result(timeout=0.5)",
        "loop.run_until_complete(loop.run_in_executor(pool, int, 1))",
        "threading.active_count() > 1 or os.abort()",
    ],
)
def test_a_run_that_needs_the_imports_threads_is_made_again_with_them(project, code):
    set_up = f"{WARM_THREADS}\n{UNNEEDED['event loop']}"
    with start(project, set_up, time_limit=None) as worker:
        assert worker.run(code=code).cost == 1
        assert [worker.run(code=IS_FRESH).cost for _ in range(2)] == [1, 2]


def test_forks_get_what_a_thread_was_still_loading(project):
    set_up = "threading.Thread(target=lambda: burn(0.2) or kept.append(1)).start()"
    with start(project, set_up) as worker:
        assert worker.run(code="len(kept)").cost == 1


def test_tasks_of_a_killed_fork_do_not_reach_the_next(project):
    with start(project, EXECUTOR, time_limit=0.5, grace=0) as worker:
        assert worker.run(code="list(pool.map(burn, [200] * 3))").status == "timeout"
        assert worker.run(code="pool.submit(abs, -4).result()").cost == 4


@given(st.binary())
def test_only_a_known_call_is_taken_for_waiting(line):
    assert state_of(b"running" + line) == "works"
    assert state_of(b"-1 " + line) == "works"


@pytest.mark.parametrize(
    ("code", "reason", "is_replaced"),
    [
        ("print('said') or 1 / 0", "ZeroDivisionError", True),
        ("pool.submit(burn, 200) and 1 / 0", "ZeroDivisionError", True),
        ("os._exit(0)", "instead of returning", True),
        ("os.abort()", "signal 6", True),
        ("len(b'x' * 300_000_000)", "memory limit", True),
        ("threading.Thread(target=burn, args=[200]).start()", None, True),
        ("os.system('sleep 200 & echo $! > left')", None, True),
        ("os.chdir('/')", None, False),
    ],
)
def test_a_run_does_not_harm_the_next(project, code, reason, is_replaced):
    with start_resident(project, memory_limit="200MB") as worker:
        before = worker.run(code="os.getpid()").cost
        outcome = worker.run(code=code)
        assert reason in outcome.reason if reason else outcome.status == "ok"
        assert not project.living("left")
        after = worker.run(code="pool.submit(os.path.exists, 'f.py').result() + 1")
        assert (after.cost, after.output) == (2, "")
        assert (worker.run(code="os.getpid()").cost != before) == is_replaced


def test_what_earlier_runs_left_is_not_held_against_a_run(project):
    with start_resident(project, memory_limit="150MB") as worker:
        for _ in range(2):
            assert worker.run(code="kept.append(b'x' * 80_000_000)").status == "ok"
        assert worker.run(code="pool.shutdown()").status == "ok"
        assert worker.run(code="pool.submit(int, 3).result()").cost == 3


def test_an_exception_costs_one_import_however_often_it_comes(project):
    with start_resident(project) as worker:
        for key in range(3):
            assert worker.run(code="1").status == "ok"
            for _ in range(2):
                assert worker.run(code=f"{{}}[{key}]").reason == f"KeyError: {key}"
    assert imports(project) < 4  # a pause may cost one more


def test_a_cap_kills_only_when_that_is_cheaper_than_a_new_import(project):
    with start_resident(project, "time.sleep(1.5)", {"cost": "time"}) as worker:
        assert worker.run(code="burn(0.02)", cap_s=0.01).status == "capped"
        assert project.living()
        assert worker.run(code="burn(200)", cap_s=0.01).status == "capped"
        assert not project.living()


def test_idle_children_do_not_pile_up(project):
    code = "print(subprocess.Popen(['sleep', '200']).pid, file=open('left', 'a'))"
    with start_resident(project) as worker:
        for _ in range(MOST_RUNS_THAT_LEAK + 1):
            assert worker.run(code=code).status == "ok"
        assert not project.living("left")


@pytest.mark.parametrize(
    "leak", ["threading.Thread(target=time.sleep, args=[200]).start()", "kept.append(open('f.py'))"]
)
def test_threads_and_files_do_not_pile_up(project, leak):
    with start_resident(project) as worker:
        runs = [worker.run(code=f"{leak} or os.getpid()") for _ in range(MOST_RUNS_THAT_LEAK + 2)]
    assert runs[0].cost == runs[1].cost != runs[-1].cost


def test_a_memout_is_made_once_if_the_process_had_not_grown(project):
    code = "print(1, file=open('tries', 'a'), flush=True) or len(b'x' * 300_000_000)"
    with start_resident(project, memory_limit="200MB", time_limit=None) as worker:
        assert worker.run(code=code).status == "memout"
    assert project.lines("tries") == ["1"]


def test_a_later_import_that_hangs_fails_the_run(project, monkeypatch):
    shorter = "import tuner.runners.resident as r\nr.LEAST_IMPORT_LIMIT_S = 1"
    project.write("sitecustomize.py", shorter)
    monkeypatch.setenv("PYTHONPATH", str(project.folder), prepend=os.pathsep)
    with start_resident(project, "os.path.exists('hang') and time.sleep(200)") as worker:
        worker.run(code="open('hang', 'w') and os._exit(0)")
        outcome = worker.run(code="1")
        assert outcome.status == "failed" and "importing it again took over" in outcome.reason
        assert not project.living()


def test_sigterm_ends_a_first_import_that_hangs(project):
    project.write("f.py", FRAME.format(burn=BURN, set_up="time.sleep(200)"))
    project.scenario(SOLVER)
    race = project.start()
    wait_until(project.living)
    race.terminate()
    assert "Traceback" not in race.communicate(timeout=100)[1]
    assert not project.living()


def test_each_run_has_its_own_environment(project):
    with start_resident(project, "", {"env": {"X": "{x}"}}) as worker:
        code = "int(os.environ.get('X', 9))"
        assert [worker.run(code=code, x=4).cost, worker.run(code=code).cost] == [4, 9]


@pytest.mark.parametrize("when", ["import", "run"])
def test_a_killed_tuner_leaves_no_pool(project, when):
    hang = "open('ready', 'w').close() or time.sleep(200)"
    note = "print(pool.apply(os.getpid), file=open('pids', 'a'))"
    set_up = "\n".join([POOL, note, hang if when == "import" else ""])
    project.write("f.py", FRAME.format(burn=BURN, set_up=set_up))
    project.scenario(SOLVER, parameters={"code": [hang, f"{hang} "]})
    race = project.start()
    wait_until((project.folder / "ready").exists)
    assert len(project.living()) == 2
    race.kill()
    wait_until(lambda: not project.living())


def test_values_of_the_callers_own_classes(project):
    script = """
        import dataclasses, enum, tuner

        class Mode(enum.Enum):
            SLOW, FAST = 1, 2

        @dataclasses.dataclass(frozen=True)
        class Size:
            cost: int

        def solve(params, *_):
            assert isinstance(params["size"], Size)
            return params["size"].cost + (params["mode"] is Mode.SLOW)

        space = {"mode": list(Mode), "size": [Size(3), Size(5)]}
        winner = tuner.tune(solve, space, budget=24, workers=1).winner
        print(winner.parameters == {"mode": Mode.FAST, "size": Size(3)}, winner.mean_cost)
    """
    said = subprocess.check_output([sys.executable, project.write("script.py", script)], text=True)
    assert said == "True 3.0\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters='"')), st.binary())
def test_an_exception_is_known_by_its_place_and_type_whatever_it_says(message, printed):
    try:
        raise ValueError(message)
    except ValueError as error:
        stderr = bytearray(printed + traceback.format_exc().encode())
        line = error.__traceback__.tb_lineno
    place, kind = exception_of(FinishedRun(1, None, 0, 0, [bytearray(), stderr]))
    assert (f"line {line},".encode() in place, kind) == (True, b"ValueError")
