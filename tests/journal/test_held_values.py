"""A digest changes with what a script's function does, and with nothing else."""

import json
import sys

import pytest

import tuner
from tuner.journal.held_values import Digester

METHOD = """
class Model:
    size: OnlyForTypeCheckers
    {decorator}
    def cost(*_): return {n}
def solve(): return Model
"""
CHANGES = {
    "small number": "def solve(): return {n}",
    "only constant": "def solve(): return 'text{n}'",
    "docstring": "def solve(): '''{n}'''",
    "slice": "def solve(items): return items[:{n}]",
    "template": "def solve(x): return t'{{x}} {n}'",
    "global in a class": "N = {n}\ndef solve():\n class Inner: n = N",
    "frozendict": "HELD = frozendict(n={n})\ndef solve(): return HELD",
    "proxy": "HELD = type(vars(int))(dict(n={n}))\ndef solve(): return HELD",
    "view": "HELD = dict(n={n}).values()\ndef solve(): return HELD",
    "beside what has no pickle": "HELD = [memoryview(b''), {n}]\ndef solve(): return HELD",
} | {
    f"method {decorator}": "import functools" + METHOD.replace("{decorator}", decorator)
    for decorator in ("", "@staticmethod", "@classmethod", "@functools.cached_property")
}


def function_of(script):
    namespace = {"__name__": "__main__"}
    exec(script, namespace)
    return namespace["solve"]


def digests(script):
    return Digester().of_function(function_of(script))


@pytest.mark.parametrize("script", CHANGES.values(), ids=CHANGES)
def test_a_change_is_noticed_and_a_move_is_not(script):
    first = digests(script.format(n=1))
    assert first != digests(script.format(n=2))
    assert first == digests("\n" * 300 + script.format(n=1))


def test_any_text_but_a_docstring_may_name_a_file():
    digester = Digester()
    digester.of_function(function_of("def solve():\n 'a.py'\n return lambda: open('b.py')"))
    assert digester.texts_in_code == ["b.py"]


def test_a_lazy_import_counts_as_a_plain_one(tmp_path, monkeypatch, request):
    (tmp_path / "lazily_loaded.py").write_text("def cost(): return 1")
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: sys.modules.pop("lazily_loaded"))
    script, digester = "from lazily_loaded import cost\ndef solve(): return cost()", Digester()
    assert digester.of_function(function_of(f"lazy {script}")) == digests(script)
    assert "lazily_loaded" in digester.modules


@pytest.mark.parametrize("stored", [{"python": "3.14"}, {}])
def test_code_from_another_python_is_taken_on_the_users_word_and_data_is_not(tmp_path, stored):
    def tune(number=1, sign="+", **more):
        solve = function_of(f"N = {number}\ndef solve(params, *_): return params['x'] {sign} N")
        return tuner.tune(solve, {"x": [1, 2]}, budget=4, workers=1, output=tmp_path, **more)

    runs = tune().runs
    journal = tmp_path / "journal.jsonl"
    lines = [json.loads(line) for line in journal.read_text().splitlines()]
    start = next(line["start"] for line in lines if "start" in line)
    del start["python"]
    start |= stored | {"code": start["code"] | {"function's code": "of other bytecode"}}
    journal.write_text("".join(f"{json.dumps(line)}\n" for line in lines))

    by = "under Python 3.14" if stored else "by an earlier release"
    with pytest.raises(tuner.InputError, match=f"stored {by}.* not known .* function's code"):
        tune()
    with pytest.raises(tuner.InputError, match="N has changed"):
        tune(number=2, ignore=["python"])
    assert tune(ignore=["python"]).runs == runs
    with pytest.raises(tuner.InputError, match="function has changed"):
        tune(sign="-", ignore=["python"])
