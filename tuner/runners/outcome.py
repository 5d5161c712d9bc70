"""Read a solver's output, and say how its run went."""

import json
import re
import signal
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tuner.runners.censor import censored, without_known_keys
from tuner.runners.messages import Request, RunOutcome, RunSettings
from tuner.runners.monitor import MAX_OUTPUT_BYTES, FinishedRun

TAIL_CHARACTERS = 4000
_REASON_CHARACTERS = 200
_MOST_CENSORED = 20_000  # a text is censored before it is cut, or half a key would be left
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


def read_outcome(settings: RunSettings, request: Request, run: FinishedRun) -> RunOutcome:
    """The run's status and numbers; if it has no cost, also the reason and its last output."""
    stdout, stderr = (_CARRIAGE_RETURN.sub(b"\n", output) for output in run.outputs[:2])
    outcome = RunOutcome("ok", None, run.cpu_s, run.wall_s)
    if run.exceeded == "time" and request.is_cap:
        return outcome._replace(status="capped")
    try:
        if run.exceeded:
            status, reason = _LIMITS[run.exceeded]
            outcome = outcome._replace(status=status, reason=reason)
            if status == "timeout" and settings.keeps_last_cost:
                # The last line may have been cut in the middle of a number.
                whole_lines = [text[: text.rfind(b"\n") + 1] for text in (stdout, stderr)]
                with suppress(_Unusable):
                    outcome = _read_command(settings, outcome, whole_lines)
        else:
            _check_exit(run.exit_code, settings.success_codes, stderr if request.call else b"")
            if request.call:
                outcome = _read_returned(settings, outcome, bytes(run.outputs[2]))
            else:
                read = _read_command(settings, outcome, [stdout, stderr])
                _check_reported_time(settings, request, read)
                outcome = read
    except _Unusable as why:
        reason = censored(str(why)[:_MOST_CENSORED], settings, request.argv)[:_REASON_CHARACTERS]
        outcome = outcome._replace(status=why.status, reason=reason)
    if outcome.cost is None or request.wants_output:
        censor = partial(censored, settings=settings, argv=request.argv)
        output = _tail("stdout", stdout, censor) + _tail("stderr", stderr, censor)
        outcome = outcome._replace(output=output)
    return outcome


def _check_exit(code: int, success_codes: tuple[int, ...], traceback: bytes) -> None:
    if code < 0:
        raise _Unusable(f"it was killed by signal {-code} ({signal.strsignal(-code)})")
    if code not in success_codes:
        last_line = next(_lines_backwards(traceback), b"").decode(errors="replace")
        raise _Unusable(last_line or f"it ended with exit status {code}")


def _check_success(pattern: str, streams: list[bytes]) -> None:
    """A group named failed, timeout or memout catches the solver's own word that it went so."""
    if (match := _last_match(pattern, streams)) is None:
        raise _Unusable("its output does not match `success`")
    if (complaint := match.groupdict().get("failed")) is not None:
        raise _Unusable(f"it printed: {complaint.strip().decode(errors='replace')}")
    for status in ("timeout", "memout"):
        if match.groupdict().get(status) is not None:
            raise _Unusable(f"it reported a {status}", status)


def _check_reported_time(settings: RunSettings, request: Request, outcome: RunOutcome) -> None:
    if settings.cost[0] != "seconds" or outcome.cost is None:
        return
    if outcome.cost < 0:  # many wrappers print -1 for a time that they could not read
        raise _Unusable(f"it reported a run time of {outcome.cost:g} s")
    if request.limit_s and not request.is_cap and outcome.cost >= request.limit_s:
        raise _Unusable("the time that it reported reaches the time limit", "timeout")


def _read_command(settings: RunSettings, outcome: RunOutcome, streams: list[bytes]) -> RunOutcome:
    if settings.success:
        _check_success(settings.success, streams)
    answer = _last_capture(settings.answer, streams) if settings.answer else None
    return _with_numbers(settings, outcome, streams, settings.cost, answer)


def _read_returned(settings: RunSettings, outcome: RunOutcome, reply: bytes) -> RunOutcome:
    if not reply:
        raise _Unusable("the function ended the process instead of returning")
    cost = ("json", "cost") if settings.cost[0] == "number" else settings.cost
    return _with_numbers(settings, outcome, [reply], cost, _last_json_value("answer", [reply]))


def _with_numbers(
    settings: RunSettings,
    outcome: RunOutcome,
    streams: list[bytes],
    cost: tuple[str, str],
    answer: Any,
) -> RunOutcome:
    def number(name: str, kind: str, argument: str) -> float:
        if kind in ("time", "wall_time"):
            return round(outcome.cpu_s if kind == "time" else outcome.wall_s, 6)
        find, if_missing = _FINDERS[kind]
        if (found := find(argument, streams)) is None:
            raise _Unusable(f"it gave no {name} ({if_missing}{argument})")
        with suppress(ValueError, TypeError, OverflowError):
            if abs(value := float(found)) < MAX_MAGNITUDE:
                return value
        raise _Unusable(f"its {name} is {str(found)!r}, not a finite number below 1e100")

    return outcome._replace(
        cost=number("cost", *cost),
        measures={name: number(name, *how) for name, how in settings.measures.items()} or None,
        answer=None if answer is None else without_known_keys(str(answer).strip(), settings)[:200],
    )


def _last_number(_: str, streams: list[bytes]) -> str | None:
    lines = _lines_backwards(streams[0])  # stderr holds too many stray numbers
    return next((line.decode() for line in lines if _NUMBER.fullmatch(line)), None)


def _last_match(pattern: str, streams: list[bytes]) -> re.Match[bytes] | None:
    """Stdout goes before stderr."""
    for text in streams:
        if last := deque(re.finditer(pattern.encode(), text, re.MULTILINE), maxlen=1):
            return last[0]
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
        except ValueError, RecursionError:
            position, misses = start.end(), misses + 1
            continue
        with suppress(LookupError, TypeError):
            for part in [key] if key in found else key.split("."):
                found = found[part]
            value = found
    return value if misses < MAX_JSON_MISSES else None


_FINDERS = {
    "number": (_last_number, "no line of stdout is only a number"),
    "regex": (_last_capture, "nothing matches "),
    "seconds": (_last_capture, "nothing matches "),
    "json": (_last_json_value, "no value for "),
}


def _lines_backwards(text: bytes) -> Iterator[bytes]:
    end = len(text)
    while end > 0:
        start = text.rfind(b"\n", 0, end)
        if line := text[start + 1 : end].strip():
            yield line
        end = start


def _tail(title: str, output: bytes, censor: Callable[[str], str]) -> str:
    if not output.strip():
        return ""
    text = censor(output[-_MOST_CENSORED:].decode(errors="replace"))
    cut = " (its end)" if len(output) > TAIL_CHARACTERS else ""
    return f"--- {title}{cut} ---\n{text[-TAIL_CHARACTERS:].rstrip()}\n"
