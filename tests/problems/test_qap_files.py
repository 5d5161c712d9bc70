"""Generating and reading QAPLIB files, and the solver as a command."""

import subprocess
import sys

import numpy as np
import pytest

from tuner.problems.generators import generate
from tuner.problems.ils_qap import solve
from tuner.problems.ils_qap.qaplib import read_qaplib
from tuner.problems.instance_file import InstanceError


def run_python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def contents(paths):
    return [path.read_bytes() for path in paths]


def test_the_classes_take_turns_and_follow_the_thesis(tmp_path):
    shapes = [("c1", 0.0, 0.08, 100), ("c2", 0.63, 0.71, 316)]
    for index, path in enumerate(generate("qap", 20, tmp_path, 1)):
        name, least_sparse, most_sparse, largest_flow = shapes[index % 2]
        distances, flows = read_qaplib(str(path))
        sparsity = (flows[~np.eye(len(flows), dtype=bool)] == 0).mean()
        assert name in path.name
        assert 65 <= len(flows) <= 74
        assert least_sparse - 0.03 <= sparsity <= most_sparse + 0.03
        assert 0.95 * largest_flow <= flows.max() <= largest_flow
        assert (distances == distances.T).all()
        assert 250 < distances.max() <= 425


def test_an_instance_depends_only_on_its_class_number_and_seed(tmp_path):
    many = contents(generate("qap", 6, tmp_path / "many", 1))
    assert len(set(many)) == 6
    assert contents(generate("qap", 3, tmp_path / "few", 1)) == many[:3]
    assert contents(generate("qap-c2", 3, tmp_path / "c2", 1)) == many[1::2]
    assert not set(contents(generate("qap", 6, tmp_path / "other", 2))) & set(many)


def test_existing_files_are_never_rewritten(tmp_path):
    (path,) = generate("qap", 1, tmp_path, 1)
    before = path.stat()
    generate("qap", 1, tmp_path, 1)
    with pytest.raises(FileExistsError, match=path.name):
        generate("qap", 1, tmp_path, 2)
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("kind", "seed", "sizes", "message"),
    [
        ("sat", 1, None, "no generator 'sat'"),
        ("qap", -1, None, "0 or more"),
        ("qap", 1, (9, 5), "low <= high"),
        ("qap", 1, (5, 10**6), "<= 1000"),
    ],
)
def test_bad_requests_are_refused(tmp_path, kind, seed, sizes, message):
    with pytest.raises(ValueError, match=message):
        generate(kind, 1, tmp_path, seed, sizes)


@pytest.mark.parametrize(
    "text",
    [
        "2\n\n0 1\n2 0\n\n0 3\n4 0\n",
        "\ufeff\r\n  2\r\n\r\n0\t1\r\n2 0\r\n0 3\r\n4 0",
        "2 0 1 2 0 0 3 4 0",
        "2 10\n0 1 2\n0 0 3 4\n0\n",
    ],
)
def test_files_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "a.dat").write_bytes(text.encode())
    assert read_qaplib(str(tmp_path / "a.dat")).tolist() == [[[0, 1], [2, 0]], [[0, 3], [4, 0]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "a.dat:1: this is not a QAPLIB file"),
        (b"\x1f\x8b\xff\x00", "a.dat:1: this is not a QAPLIB file"),
        (b"\n2\n", "a.dat:2: size 2 needs 8 numbers, but 0 follow"),
        (b"1\n1\n2\n3\n", "needs 2 numbers, but 3 follow"),
        (b"2\n0 1\n2 x\n0 3\n4 0", "a.dat:3: found 'x'"),
        (b"1\n1\n2.5", "a.dat:3: found '2.5'; write a whole number"),
        (b"5000\n", "use 1 to 1000 facilities"),
        (b"1\n99999999999999999999999 9", "scale the numbers down"),
    ],
)
def test_bad_files_get_one_clear_message(tmp_path, content, message):
    (tmp_path / "a.dat").write_bytes(content)
    with pytest.raises(InstanceError, match=message):
        read_qaplib(str(tmp_path / "a.dat"))


def test_the_command_prints_the_cost_last(tmp_path):
    (path,) = generate("qap", 1, tmp_path, 1)
    flags = ["--local-search=tabu2n", "--strength=2", "--seed", 7, "--work", 3000]
    done = run_python("-m", "tuner.problems.ils_qap", path, *flags)
    params = {"local_search": "tabu2n", "strength": 2, "work": 3000}
    assert int(done.stdout.splitlines()[-1]) == solve(params, str(path), 7, None)


def test_the_command_names_a_missing_file(tmp_path):
    done = run_python("-m", "tuner.problems.ils_qap", tmp_path / "gone.dat")
    assert done.returncode == 2
    assert "gone.dat: No such file" in done.stderr
    assert "Traceback" not in done.stderr


def test_without_numba_the_message_names_the_extra(tmp_path):
    (tmp_path / "numba.py").write_text("raise ModuleNotFoundError('numba')")
    alone = run_python("-m", "tuner.problems.ils_qap", "a.dat", cwd=tmp_path)
    imported = run_python("-c", "import tuner.problems.ils_qap", cwd=tmp_path)
    assert "`solvers` extra" in alone.stderr
    assert "Traceback" not in alone.stderr
    assert "`solvers` extra" in imported.stderr.splitlines()[-1]
