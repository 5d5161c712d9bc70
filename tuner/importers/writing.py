"""Lay a draft out as a scenario that people can read and edit."""

import re
import sys
from collections import Counter
from typing import Any

import yaml

from tuner.importers.draft import Commented, Draft, own_name
from tuner.importers.files import path_from
from tuner.importers.shell import joined
from tuner.scenario.number_marks import doubtful_point
from tuner.space.values import plain_decimal, typed

WIDTH = 100

_PLAIN = re.compile(r"(?!null$)-{0,2}[\w./][\w./=+-]*", re.ASCII | re.IGNORECASE)
_NUMBER_START = re.compile(r"-?\.?\d|\.\.\.")


def scenario_text(draft: Draft, origin: str) -> str:
    """The YAML. `origin` names the other tuner, for the heading."""
    flag = _commonest_flag(draft)
    solver = {"command": joined(draft.solver["command"])} | ({"flag": flag} if flag else {})
    parameters = {}
    for name, definition in draft.parameters.items():
        keys = definition.section()
        if flag and keys["flag"] == flag.replace("{name}", own_name(name)):
            del keys["flag"]
        parameters[own_name(name)] = keys["values"] if list(keys) == ["values"] else keys
    heading = [f"Imported from {origin}: {path_from(draft.folder, draft.source)}"]
    if notes := draft.note_lines():
        heading += ["Changed, or not carried over:", *(f"  {note}" for note in notes)]
    baselines = 0 if draft.has_defaults else min(len(draft.candidates), 1)
    parts = [
        [f"# {_printable(line)}" for line in heading],
        _block("solver", solver | {k: v for k, v in draft.solver.items() if k != "command"}),
        _block("parameters", parameters),
        _block("forbidden", [rule.text for rule in draft.forbidden]),
        _entry("baseline", draft.candidates[0]) if baselines else [],
        _block("candidates", draft.candidates[baselines:]),
        [line for key, value in draft.settings.items() for line in _entry(key, value)],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _commonest_flag(draft: Draft) -> str | None:
    """Such as `--{name} {value}`, which then need not be repeated."""
    forms = Counter(
        f"{match[1]}{{name}}{match[2]}{{value}}"
        for name, definition in draft.parameters.items()
        if (match := re.fullmatch(rf"(-*){re.escape(name)}([ =])\{{value\}}", definition.flag))
    )
    return forms.most_common(1)[0][0] if forms else None


def _entry(key: str, value: Any) -> list[str]:
    """On one line if it fits."""
    line = f"{key}: {_inline(value)}"
    return _block(key, value) if len(line) > WIDTH and isinstance(value, list | dict) else [line]


def _block(key: str, value: list[Any] | dict[str, Any]) -> list[str]:
    if isinstance(value, dict):
        lines = [f"  {_inline(name)}: {_inline(item)}" for name, item in value.items()]
    else:
        lines = [f"  - {_inline(item)}" for item in value]
    return [f"{key}:", *lines] if lines else []


def _inline(value: Any) -> str:
    """PyYAML would quote 1.10 and off, which must stay as they were typed."""
    if isinstance(value, Commented):
        return _inline(value.value) + (f"   # {value.comment}" if value.comment else "")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        is_doubtful = all(isinstance(v, str) for v in value) and doubtful_point(value) is not None
        return f"[{', '.join(map(_quoted if is_doubtful else _inline, value))}]"
    if not isinstance(value, str):
        return plain_decimal(value) if isinstance(value, float) else str(value).lower()
    looks_like_slip = _NUMBER_START.match(value) and typed(value).number is None
    return value if _PLAIN.fullmatch(value) and not looks_like_slip else _quoted(value)


def _quoted(value: str) -> str:
    """Quotes also tell our readers that 1-3 or 2.000 is meant as it is written."""
    style = "'" if value.isprintable() else '"'
    return yaml.dump(value, default_style=style, width=sys.maxsize, allow_unicode=True).strip()


def _printable(text: str) -> str:
    """Nothing in a comment may end its line."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
