"""Whether a worker sees the solver and the instances as the tuner does."""

import hashlib
import os
from collections.abc import Iterable
from typing import NamedTuple

from tuner import __version__


class Needs(NamedTuple):
    version: str
    folder: str
    digests: dict[str, str]  # of the solver's files
    sizes: dict[str, int]  # of the instances, which are too many to read on every host


def needs_of(folder: str, code_files: Iterable[str], instance_files: Iterable[str]) -> Needs:
    return Needs(
        __version__,
        folder,
        {path: _digest(path) for path in code_files},
        {path: os.path.getsize(path) for path in instance_files},
    )


def first_problem(needs: Needs) -> str | None:
    """Words that follow the name of this host."""
    if needs.version != __version__:
        return f"has tune {__version__}, not {needs.version}"
    if not os.path.isdir(needs.folder):
        return f"cannot see the folder {needs.folder}"
    for path, digest in needs.digests.items():
        if not os.access(path, os.R_OK):
            return f"cannot see the solver's file {path}"
        if _digest(path) != digest:
            return f"has another version of the solver's file {path}"
    for path, size in needs.sizes.items():
        if not os.access(path, os.R_OK):
            return f"cannot see the instance {path}"
        if os.path.isfile(path) and os.path.getsize(path) != size:
            return f"has another version of the instance {path}"
    return None


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
