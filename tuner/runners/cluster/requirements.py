"""Whether a worker sees the solver and the instances as the tuner does."""

import hashlib
import os
from collections.abc import Iterable
from typing import NamedTuple, Self

from tuner import __version__


class Requirements(NamedTuple):
    version: str
    folder: str
    digests: dict[str, str]  # of the solver's files
    sizes: dict[str, int]  # of the instances, which are too many to read on every host

    @classmethod
    def of(cls, folder: str, code_files: Iterable[str], instance_files: Iterable[str]) -> Self:
        """As this host sees them."""
        digests = {path: _digest(path) for path in code_files}
        sizes = {path: os.path.getsize(path) for path in instance_files}
        return cls(__version__, folder, digests, sizes)

    def first_problem(self) -> str | None:
        """What this host sees otherwise, in words that follow its name."""
        if self.version != __version__:
            return f"has tune {__version__}, not {self.version}"
        if not os.path.isdir(self.folder):
            return f"cannot see the folder {self.folder}"
        for path, digest in self.digests.items():
            if not os.access(path, os.R_OK):
                return f"cannot see the solver's file {path}"
            if _digest(path) != digest:
                return f"has another version of the solver's file {path}"
        for path, size in self.sizes.items():
            if not os.access(path, os.R_OK):
                return f"cannot see the instance {path}"
            if os.path.isfile(path) and os.path.getsize(path) != size:
                return f"has another version of the instance {path}"
        return None


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
