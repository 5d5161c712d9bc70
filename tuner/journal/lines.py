"""The form of each line of a journal, so that damage is found where it is and not later."""

from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

from msgspec import Meta, convert

_Number = Annotated[float, Meta(ge=-1e300, le=1e300)]
_Seconds = Annotated[float, Meta(ge=0, le=1e300)]


class _RunDetails(TypedDict, total=False):
    answer: str
    measures: dict[str, _Number]
    reason: str
    host: str
    kind: str
    cap_s: _Seconds
    log: str
    output: str


class _Run(NamedTuple):
    step: Annotated[int, Meta(ge=0)]
    candidate: str
    status: Literal["ok", "timeout", "memout", "capped", "failed"]
    cost: _Number | None
    cpu_s: _Number
    wall_s: _Number
    at_s: _Number
    details: _RunDetails | None = None


_Settings = TypedDict(
    "_Settings",
    {
        "solver.command": list[str],
        "solver.options": dict[str, str],
        "solver.env": NotRequired[dict[str, str]],
        "solver.config_file": list[str],
        "solver.measures": dict[str, Any],
        "seed": int,
    },
)


class _Environment(TypedDict):
    salt: str
    digests: dict[str, str]


class _Workdir(TypedDict):
    path: str
    from_output: str


class _Start(TypedDict):
    time: str
    version: str
    method: str
    workers: int
    scenario_file: str | None
    scenario: str | None
    config: NotRequired[str | None]
    overrides: dict[str, str]
    terms: NotRequired[str]
    settings: _Settings
    flags: dict[str, str | None]
    code: dict[str, str]
    env: NotRequired[_Environment]
    workdir: NotRequired[_Workdir | None]
    stamps: NotRequired[dict[str, Any]]
    versions: NotRequired[dict[str, str]]


class _Step(TypedDict):
    phase: str
    instance: str
    seed: int
    effort: NotRequired[str]
    size: NotRequired[int]


class _Instance(TypedDict):
    instance: str
    subdomain: str
    stamp: list[int] | None
    sha256: str | None


class _Candidate(TypedDict):
    candidate: str
    parameters: dict[str, str]


class _Validation(TypedDict):
    validate: dict[str, Any]
    output: str


_FORMS: dict[str, Any] = {  # by the key that tells the kind of line
    "step": _Step,
    "candidate": _Candidate,
    "instance": _Instance,
    "race": dict[str, dict[str, Any]],  # results are checked as they are read
    "validate": _Validation,
    "outputs": dict[str, list[str]],
    "start": dict[str, _Start],
}


def check_lines(lines: list[Any]) -> list[Any]:
    """Gives them back. Raises msgspec's ValidationError, or a ValueError."""
    convert([line for line in lines if type(line) is list], list[_Run])
    for line in lines:
        if type(line) is not list:
            if (
                kind := next((key for key in _FORMS if type(line) is dict and key in line), None)
            ) is None:
                raise ValueError(line)
            convert(line, _FORMS[kind])
    return lines
