"""Name the instances so that the solver is handed what the other tuner handed it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.importers.draft import Draft, Line, lines_of, path_from
from tuner.scenario.instances import InstanceReader
from tuner.scenario.node import Node, python_node

_MAX_LIST_BYTES = 5 * 10**6


class Source(NamedTuple):
    """Instances as the solver gets them, and the folder or list file that they came from."""

    arguments: list[str]
    path: Path | None
    at: Node


def argument(text: str, workdir: Path) -> str:
    """A file goes by its full path, and anything else as it is."""
    path = os.path.join(workdir, os.path.expanduser(text))
    return os.path.abspath(path) if os.path.isfile(path) else text


def list_lines(path: Path, named_at: Node) -> list[Line]:
    if not (lines := lines_of(path, named_at, _MAX_LIST_BYTES)):
        raise named_at.error(f"{path} names no instance", "Write one on each line.")
    return lines


def from_folder(folder: Path, at: Node) -> Source:
    arguments = _read(os.path.abspath(folder), Path()) if os.path.isdir(folder) else []
    return Source(arguments, folder, at)


def has_arguments(sources: list[Source | None]) -> bool:
    """Whether any line holds more than an instance."""
    texts = (text for source in sources if source for text in source.arguments)
    return any(len(text.split()) > 1 and not _is_file(text) for text in texts)


def set_instances(draft: Draft, tuning: Source, test: Source | None) -> None:
    """Test instances that are also tuned on are left out."""
    draft.settings["instances"] = _written(draft, tuning)
    if not test:
        return
    seen = set(tuning.arguments)
    unseen = [text for text in test.arguments if text not in seen]
    if repeated := len(test.arguments) - len(unseen):
        remedy = "" if unseen else "; write test_instances: 25% to hold some out"
        draft.note(test.at, f"left out {repeated} test instances that are also tuned on{remedy}")
        test = Source(unseen, None, test.at)
    if unseen or not repeated:
        draft.settings["test_instances"] = _written(draft, test)
        if not draft.candidates:
            draft.note(test.at, "to be validated, the winner needs a `baseline` to beat: add one")


def _written(draft: Draft, source: Source) -> Any:
    """The user's own folder or list if we read it alike, so that it can still be edited."""
    if source.path:
        name = path_from(draft.folder, source.path)
        short = {"file": name} if os.path.isfile(source.path) else name
        if _read(short, draft.folder) == list(dict.fromkeys(source.arguments)):
            return short
    return [
        path_from(draft.folder, text) if _is_file(text) else text
        for text in dict.fromkeys(source.arguments)
    ]


def _read(source: Any, folder: Path) -> list[str]:
    with suppress(InputError):  # loading the written scenario tells of it
        return [i.argument for i in InstanceReader(folder, None).read(python_node(source))]
    return []


def _is_file(text: str) -> bool:
    return os.path.isabs(text) and os.path.isfile(text)
