"""Read a solver's output, and say how its run went."""

import json
import re
import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tuner.runners.messages import Harness, Request, RunOutcome
from tuner.runners.watch import MAX_OUTPUT_BYTES, Ending

TAIL_BYTES = 4000
MAX_JSON_MISSES = 1000  # each broken object costs a pass over the output
MAX_MAGNITUDE = 1e100  # sums of squares must not overflow

_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_CARRIAGE_RETURN = re.compile(rb"\r\n?")
_LIMITS = {
    "time": ("timeout", "it reached the time limit"),
    "hang": ("timeout", "it hung: the wall-time backstop ended it"),
    "memory": ("memout", "it passed the memory limit"),
    "output": ("failed", f"it printed over {MAX_OUTPUT_BYTES >> 20} MB"),
}


class _Unusable(Exception):
    """The run has no result; the message says why."""

    def __init__(self, reason: str, status: str = "failed") -> None:
        super().__init__(reason)
        self.status = status


def judge(harness: Harness, request: Request, ending: Ending) -> RunOutcome:
    stdout, stderr = (_CARRIAGE_RETURN.sub(b"\n", output) for output in ending.outputs[:2])
    result = RunOutcome("ok", None, ending.cpu_s, ending.wall_s)
    if ending.exceeded == "time" and request.is_cap:
        return result._replace(status="capped")
    try:
        if ending.exceeded:
            status, reason = _LIMITS[ending.exceeded]
            result = result._replace(status=status, reason=reason)
            if status == "timeout" and harness.keeps_last_cost:
                # The last line may have been cut in the middle of a number.
                whole_lines = [text[: text.rfind(b"\n") + 1] for text in (stdout, stderr)]
                with suppress(_Unusable):
                    result = _read_command(harness, result, whole_lines)
        else:
            _check_exit(ending.exit_code, harness.success_codes, stderr if request.call else b"")
            if request.call:
                result = _read_returned(harness, result, bytes(ending.outputs[2]))
            else:
                read = _read_command(harness, result, [stdout, stderr])
                _check_reported_time(harness, request, read)
                result = read
    except _Unusable as why:
        result = result._replace(status=why.status, reason=str(why))
    if result.cost is None or request.wants_output:
        result = result._replace(output=_tail("stdout", stdout) + _tail("stderr", stderr))
    return result


def _check_exit(code: int, success_codes: tuple[int, ...], traceback: bytes) -> None:
    if code < 0:
        raise _Unusable(f"it was killed by signal {-code} ({signal.strsignal(-code)})")
    if code not in success_codes:
        last_line = next(_lines_backwards(traceback), b"")[:200].decode(errors="replace")
        raise _Unusable(last_line or f"it ended with exit status {code}")


def _check_success(pattern: str, streams: list[bytes]) -> None:
    """A group named timeout or memout catches the solver's own word that it met that limit."""
    if (match := _last_match(pattern, streams)) is None:
        raise _Unusable("its output does not match `success`")
    for status in ("timeout", "memout"):
        if match.groupdict().get(status) is not None:
            raise _Unusable(f"it reported a {status}", status)


def _check_reported_time(harness: Harness, request: Request, result: RunOutcome) -> None:
    if harness.cost[0] != "seconds" or result.cost is None:
        return
    if result.cost < 0:  # many wrappers print -1 for a time that they could not read
        raise _Unusable(f"it reported a run time of {result.cost:g} s")
    if request.limit_s and not request.is_cap and result.cost >= request.limit_s:
        raise _Unusable("the time that it reported reaches the time limit", "timeout")


def _read_command(harness: Harness, result: RunOutcome, streams: list[bytes]) -> RunOutcome:
    if harness.success:
        _check_success(harness.success, streams)
    answer = _last_capture(harness.answer, streams) if harness.answer else None
    return _with_numbers(harness, result, streams, harness.cost, answer)


def _read_returned(harness: Harness, result: RunOutcome, reply: bytes) -> RunOutcome:
    if not reply:
        raise _Unusable("the function ended the process instead of returning")
    cost = ("json", "cost") if harness.cost[0] == "number" else harness.cost
    return _with_numbers(harness, result, [reply], cost, _last_json_value("answer", [reply]))


def _with_numbers(
    harness: Harness, result: RunOutcome, streams: list[bytes], cost: tuple[str, str], answer: Any
) -> RunOutcome:
    def number(name: str, kind: str, argument: str) -> float:
        if kind in ("time", "wall_time"):
            return round(result.cpu_s if kind == "time" else result.wall_s, 6)
        found = _FINDERS[kind](argument, streams)
        if found is None:
            raise _Unusable(f"it gave no {name} ({_WANTED[kind]}{argument})")
        with suppress(ValueError, TypeError, OverflowError):
            if abs(value := float(found)) < MAX_MAGNITUDE:
                return value
        raise _Unusable(f"its {name} is {str(found)[:60]!r}, not a finite number below 1e100")

    return result._replace(
        cost=number("cost", *cost),
        measures={name: number(name, *how) for name, how in harness.measures.items()} or None,
        answer=None if answer is None else str(answer).strip()[:200],
    )


def _last_number(_: str, streams: list[bytes]) -> str | None:
    lines = _lines_backwards(streams[0])  # stderr holds too many stray numbers
    return next((line.decode() for line in lines if _NUMBER.fullmatch(line)), None)


def _last_match(pattern: str, streams: list[bytes]) -> re.Match[bytes] | None:
    """Stdout goes before stderr."""
    for text in streams:
        last = None
        for last in re.finditer(pattern.encode(), text, re.MULTILINE):  # noqa: B007
            pass
        if last:
            return last
    return None


def _last_capture(pattern: str, streams: list[bytes]) -> str | None:
    """The first group that took part, or else the whole match."""
    if (last := _last_match(pattern, streams)) is None:
        return None
    captured = next((group for group in last.groups() if group is not None), last[0])
    return captured.decode(errors="replace")


def _last_json_value(key: str, streams: list[bytes]) -> Any:
    """From the last outermost JSON object that has the key; `a.b` looks inside `a`."""
    text = streams[0].decode(errors="replace")
    decoder, position, value, misses = json.JSONDecoder(), 0, None, 0
    while misses < MAX_JSON_MISSES and (start := _OBJECT_START.search(text, position)):
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, misses = start.end(), misses + 1
            continue
        with suppress(LookupError, TypeError):
            for part in [key] if key in found else key.split("."):
                found = found[part]
            value = found
    return value if misses < MAX_JSON_MISSES else None


_FINDERS = {
    "number": _last_number,
    "regex": _last_capture,
    "seconds": _last_capture,
    "json": _last_json_value,
}
_WANTED = {
    "number": "no line of stdout is only a number",
    "regex": "nothing matches ",
    "seconds": "nothing matches ",
    "json": "no value for ",
}


def _lines_backwards(text: bytes) -> Iterator[bytes]:
    end = len(text)
    while end > 0:
        start = text.rfind(b"\n", 0, end)
        if line := text[start + 1 : end].strip():
            yield line
        end = start


def _tail(title: str, text: bytes) -> str:
    if not text.strip():
        return ""
    cut = " (its end)" if len(text) > TAIL_BYTES else ""
    return f"--- {title}{cut} ---\n{text[-TAIL_BYTES:].decode(errors='replace').rstrip()}\n"
