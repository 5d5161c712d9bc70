"""Read `instances` and `test_instances`."""

import fnmatch
import glob
import os
import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tuner.errors import suggest
from tuner.scenario.node import RELATIVE_PATHS, Node, refuse_doubtful_points
from tuner.scenario.own_files import OwnFiles
from tuner.scenario.table import Table
from tuner.scenario.text_files import COMMENT, END_COMMENT, MAYBE_COMMENT, folded, read_text
lazy from tuner.problems.generators import GENERATORS, generate

MAX_INSTANCES = 1_000_000
WHOLE_DOMAIN = "all"
_MAX_WORDS_IN_PATH = 8
_QUOTED = re.compile(r"""(?<![^\s=])(?:"([^"]*)"|'([^']*)')""")  # not the one in o'clock
_WORD = re.compile(rf"(?:{_QUOTED.pattern}|\S)+")
_MORE_THAN_A_NAME = re.compile(r'[#"]|[,;]$')
_IN_QUOTES = re.compile(r'"[^"]*"')
_ALIGNED_COMMENT = re.compile(r"(\s\s|\t)\s*#\s.*")
_POSSIBLE_END_COMMENT = re.compile(r"\s#\s+\D|(\s\s|\t)#")  # but not `case # 3` or `color #red`
_HEADINGS = re.compile(r"(instance|file|path|name|problem)(s|[_ ]?names?)?:?")
_KEYS = ("file", "generator", "count", "seed", "sizes", "subdomains", "weights")


class Instance(NamedTuple):
    name: str  # relative to the scenario, so that the folder can move
    argument: str  # what the solver gets: the full path of a file, or else the name
    is_file: bool = False
    subdomain: str = WHOLE_DOMAIN
    file_and_arguments: tuple[str, ...] = ()  # of a name that only starts with a file

    @property
    def path(self) -> str | None:
        """The full path of its file, also if arguments follow it."""
        return self.argument if self.is_file else next(iter(self.file_and_arguments), None)

    @property
    def words(self) -> tuple[str, ...]:
        """What `{instance_words}` stands for."""
        if self.is_file:
            return (self.argument,)
        return self.file_and_arguments or _words(self.argument)


class InstanceReader:
    """Reads any form of `instances`. With a cost table, names and patterns mean its rows.

    `placeholders` are those of the solver's command, which say how it takes an instance.
    """

    def __init__(
        self,
        folder: Path,
        table: Table | None,
        workdir: Path | None = None,
        own_files: OwnFiles | None = None,
        placeholders: Collection[str] = (),
    ) -> None:
        self.folder, self.workdir = folder, workdir or folder
        self.own_files, self.placeholders = own_files or OwnFiles(folder), placeholders
        self.table_rows = dict.fromkeys(table.instances) if table else None

    def read(self, node: Node) -> list[Instance]:
        instances: dict[str, Instance] = {}
        for instance in self._source(node):
            first = instances.setdefault(instance.name, instance)
            if first.subdomain != instance.subdomain:
                problem = f"{first.name} is in both {first.subdomain} and {instance.subdomain}"
                raise node.error(problem, "Put each instance in one subdomain.")
            if len(instances) > MAX_INSTANCES:
                raise node.error(f"over {MAX_INSTANCES} instances", "Take a sample.")
        if not instances:
            raise node.error("there are no instances", "Name at least one.")
        return list(instances.values())

    def _source(self, node: Node) -> Iterable[Instance]:
        if node.is_list:
            if len(node.items()) == 1 and "; " in node.unquoted:
                raise node.error("this looks like several names", "Put commas between them.")
            return [i for item in node.items() for i in self._list_item(item)]
        if not node.is_mapping:
            return self._matches(node)
        keys = node.section(_KEYS)
        if sum(key in keys for key in ("file", "generator", "subdomains")) != 1:
            raise node.error("give one of file, generator and subdomains", "See the docs.")
        if "file" in keys:
            return self._list_file(keys["file"])
        if "generator" in keys:
            return self._generated(node, keys)
        return [
            instance._replace(subdomain=name)
            for name, source in keys["subdomains"].entries().items()
            for instance in self.read(source)
        ]

    def _list_item(self, node: Node) -> Iterable[Instance]:
        if node.is_mapping or node.is_list:
            return self._source(node)
        # A bare name that happens to be a folder stays a name; `name/` means the files in it.
        is_pattern = node.text().endswith("/") or (
            "*" in node.text() and not os.path.exists(node.path(self.folder))
        )
        if is_pattern:
            return self._matches(node)
        return [self._passable(self._named(node.text(), node, self.folder), node, [self.folder])]

    def _named(self, name: str, node: Node, *folders: Path) -> Instance:
        """A file, if there is one by that name, or one that the name starts with."""
        if self.table_rows is not None:
            if not (row := next((n for n in _spellings(name) if n in self.table_rows), None)):
                raise node.error(f"the table has no row '{name}'", suggest(name, self.table_rows))
            return Instance(row, row)
        if file := self._find(name, folders):
            return file
        words = _words(name)
        for count in range(min(len(words), _MAX_WORDS_IN_PATH), 0, -1):
            start, rest = " ".join(words[:count]), words[count:]
            if start != name and (file := self._find(start, (self.workdir, *folders))):
                if not rest:
                    return file
                if not self._find(start, (self.workdir, self.folder)):  # it is beside its list
                    name = shlex.join((file.name, *rest))
                return Instance(name, name, file_and_arguments=(file.argument, *rest))
        return Instance(name, name)

    def _find(self, name: str, folders: Iterable[Path]) -> Instance | None:
        for folder in dict.fromkeys(folders):
            for spelling in map(os.path.expanduser, _spellings(name)):
                if os.path.isfile(path := os.path.join(folder, spelling)):
                    return self._file(path, os.path.isabs(spelling))
        return None

    def _file(self, path: Path | str, is_absolute: bool = False) -> Instance:
        full = os.path.abspath(path)
        relative = os.path.relpath(full, self.folder)
        return Instance(full if is_absolute and relative.startswith("..") else relative, full, True)

    def _matches(self, node: Node) -> list[Instance]:
        """A glob, a folder or one file."""
        pattern = os.path.expanduser(node.text())
        if self.table_rows is not None:
            rows = fnmatch.filter(self.table_rows, pattern)
            return [self._named(name, node) for name in rows or [pattern]]
        if os.path.isfile(self.folder / pattern):
            return [self._file(self.folder / pattern, os.path.isabs(pattern))]
        if not (files := self._glob(pattern, self.folder)):
            remedy = f"Put the instances there. {RELATIVE_PATHS} Other names go in a list: [a, b]"
            raise node.error(f"no file matches {self.folder / pattern}", remedy)
        return files

    def _glob(self, pattern: str, folder: Path) -> list[Instance]:
        is_folder = os.path.isdir(folder / pattern)
        search = os.path.join(glob.escape(pattern), "**") if is_folder else pattern
        found = islice(glob.iglob(search, root_dir=folder, recursive=True), MAX_INSTANCES + 1)
        paths = [os.path.abspath(os.path.join(folder, path)) for path in sorted(found)]
        files = self.own_files.without(list(filter(os.path.isfile, paths)), pattern)
        return [self._file(path, os.path.isabs(pattern)) for path in files]

    def _list_file(self, node: Node) -> list[Instance]:
        path = node.path(self.folder)
        if not os.path.isfile(path):
            raise node.error(f"there is no file {path}", RELATIVE_PATHS)
        lines: dict[str, Node] = {}
        folders = self.folder, path.parent
        for number, line in enumerate(read_text(path).replace("\ufeff", "").split("\n"), start=1):
            line = line.strip()
            if line and line[0] != "#":
                lines.setdefault(line, Node(None, path, number))
            if len(lines) > MAX_INSTANCES:
                raise node.error(f"over {MAX_INSTANCES} instances", "Take a sample.")
        for line in self._comments(lines, folders):
            del lines[line]
        if len(lines) > 1 and self._is_heading(lines, folders):
            del lines[next(iter(lines))]
        listed = [(i, at) for line, at in lines.items() for i in self._line(line, at, folders)]
        self._refuse_missing_files(listed)
        return [instance for instance, _ in listed]

    def _comments(self, lines: Collection[str], folders: tuple[Path, Path]) -> list[str]:
        """A line like `%a` is a name among names, and a comment among files or a table's rows."""
        found = [x for x in lines if MAYBE_COMMENT.match(x) and not self._is_known(x, folders)]
        others = [line for line in lines if not MAYBE_COMMENT.match(line)] if found else []
        if len(found) < len(lines) and all(self._starts_known(line, folders) for line in others):
            return found
        return list(filter(COMMENT.match, found))

    def _starts_known(self, line: str, folders: tuple[Path, Path]) -> bool:
        """Whether the line is a file or a row of the table, or starts with a file or a glob."""
        names = (line, line.strip('",;'), *_words(line)[:1])
        if any(self._is_known(name, (self.workdir, *folders)) for name in names):
            return True
        return "*" in names[-1] and any(self._glob(names[-1], folder) for folder in folders)

    def _is_heading(self, lines: dict[str, Node], folders: tuple[Path, Path]) -> bool:
        """Whether the first line is. Among plain names, `path` is one of them."""
        first, second = islice(lines, 2)
        word, *others = re.findall(r'[^",;\t]+', folded(first)) or [""]
        if not _HEADINGS.fullmatch(word) or self._is_known(first, folders):
            return False
        if others and word.startswith("instance"):
            problem = "this is the header of a table, with extra columns"
            raise lines[first].error(problem, "Keep only the column of the instances.")
        return word.startswith("instance") or self._is_known(second.strip('",;'), folders)

    def _is_known(self, name: str, folders: Iterable[Path]) -> bool:
        return (
            bool(self._find(name, folders)) if self.table_rows is None else name in self.table_rows
        )

    def _line(self, line: str, at: Node, folders: tuple[Path, Path]) -> list[Instance]:
        """What one line of a list names."""
        if _MORE_THAN_A_NAME.search(line) and not self._is_known(line, folders):
            line = self._without_extras(line, at, folders)
        if not line.strip(",; \t"):  # a spreadsheet's empty row
            return []
        if "*" in line and self.table_rows is None and not self._find(line, folders):
            for folder in folders:
                if files := self._glob(os.path.expanduser(line), folder):
                    return files
        return [self._passable(self._named(line, at, *folders), at, folders)]

    def _without_extras(self, line: str, at: Node, folders: tuple[Path, Path]) -> str:
        """Without quotes around it, a comment, or the separators that end a spreadsheet's row."""
        bare = re.sub(r"\s+#.*", "", line).rstrip(",; \t")
        shorter = END_COMMENT.sub("", line).rstrip(",; \t")
        if _IN_QUOTES.fullmatch(line):  # as from "Copy as path"
            return line[1:-1]
        if self._is_known(bare.strip('"'), folders):
            line = bare
        elif self._starts_known(shorter, folders):
            line = shorter
        elif _POSSIBLE_END_COMMENT.search(line := _ALIGNED_COMMENT.sub("", line).rstrip()):
            remedy = "Put a comment on a line of its own, or the whole name in double quotes."
            raise at.error("the # may start a comment, or be part of the name", remedy)
        return line[1:-1] if _IN_QUOTES.fullmatch(line) else line

    def _passable(self, instance: Instance, at: Node, folders: Collection[Path]) -> Instance:
        """Refuses a name with a file in it, unless the solver would get the file as one word."""
        if instance.is_file or not {"instance", "instance_words"} & set(self.placeholders):
            return instance
        cells = _words(re.sub("[,;]", " ", instance.name))[:_MAX_WORDS_IN_PATH]
        parts = instance.name.split(",")
        if len(parts) > 1 and all(self._find(part, [self.workdir]) for part in parts):
            return instance  # such as a planner's domain and problem, which its wrapper splits
        if "instance_words" in self.placeholders:
            is_glued = not instance.path and cells[:1] != instance.words[:1]
            is_glued = is_glued and any(self._find(cell, folders) for cell in cells[:1])
        else:
            has_file = len(cells) > 1 and any(self._find(cell, folders) for cell in cells)
            is_glued = has_file or bool(instance.path)
        if is_glued:
            remedy = (
                "Keep one file on each line, and start a comment with #. To pass arguments too, "
                "put spaces between them, and write {instance_words} in place of {instance}."
            )
            raise at.error("there is extra text before or after the file's name", remedy)
        return instance

    def _refuse_missing_files(self, listed: list[tuple[Instance, Node]]) -> None:
        """A line is meant as a file if most lines are files, or if it ends as one of them does."""
        paths = [instance.path for instance, _ in listed if instance.path]
        suffixes = {os.path.splitext(path)[1] for path in paths} - {""}
        for instance, at in listed if paths else ():
            if instance.path:
                continue
            names = (instance.name, *instance.words[:1])
            places = (os.path.join(f, name) for f in (self.folder, self.workdir) for name in names)
            is_meant = 2 * len(paths) >= len(listed) or os.path.splitext(names[-1])[1] in suffixes
            if is_meant and not any(map(os.path.exists, places)):
                problem = f"there is no file '{instance.name}', though other lines are files"
                raise at.error(problem, "Correct the line, or start it with #.")

    def _generated(self, node: Node, keys: dict[str, Node]) -> list[Instance]:
        kind = keys["generator"].choice(GENERATORS)
        if "count" not in keys:
            raise node.error("the count is missing", "Add it like: count: 100")
        # Test instances have a seed of their own, or they would repeat the tuning instances.
        seed = keys["seed"].integer(0) if "seed" in keys else 1 + node.key.startswith("test")
        keys.get("sizes", node).refuse_split_number()
        ends = [end.integer(4, 5000) for end in keys["sizes"].items()] if "sizes" in keys else []
        sizes = (min(ends), max(ends)) if ends else None
        folder = self.folder / "generated" / "-".join(map(str, (kind, seed, *(sizes or ()))))
        try:
            paths = generate(kind, keys["count"].integer(1, 100_000), folder, seed, sizes)
        except OSError as error:
            remedy = f"Move {folder} away, or make it writable."
            raise node.error(f"cannot write the instances ({error})", remedy) from None
        return [self._file(path) for path in paths]


def _spellings(name: str) -> Iterable[str]:
    """Also with Windows' backslashes turned, and with accents as either system stores them."""
    turned = name.replace("\\", "/")
    accents = (unicodedata.normalize("NFC", turned), unicodedata.normalize("NFD", turned))
    return dict.fromkeys((name, turned, *accents))


def _words(text: str) -> tuple[str, ...]:
    """Quotes hold a word together. A backslash is no escape, since Windows' paths have them."""
    return tuple(_QUOTED.sub(r"\1\2", word[0]) for word in _WORD.finditer(text))


def read_weights(node: Node | None, instances: list[Instance]) -> dict[str, float]:
    """How often each subdomain is drawn; evenly unless the scenario says otherwise."""
    weights = dict.fromkeys((instance.subdomain for instance in instances), 1.0)
    given = node.section(_KEYS).get("weights") if node and node.is_mapping else None
    entries = given.entries() if given else {}
    refuse_doubtful_points(list(entries.values()))
    for name, entry in entries.items():
        if name not in weights:
            raise entry.error("this is not a subdomain", suggest(name, weights))
        weights[name] = entry.plain_number(1e-6, 1e6)
    return weights
