"""Read the instances of ParamILS, SMAC and GPS: a list in any of their forms, or a folder."""

import csv
import os
import re
from pathlib import Path

from tuner.importers import instances
from tuner.importers.draft import Draft
from tuner.importers.files import SPACED_HASH, lines_of, path_from
from tuner.importers.instances import Source, Words
from tuner.importers.smac_options import Entries
from tuner.scenario.node import Node
from tuner.space.values import typed

NO_SPECIFICS = "0"

_CELL = re.compile(r'"([^"]*)"|(\S+)')
_QUOTED_CSV = re.compile(r'(?:"[^"]*"|-?\d+(?=\s*,\s*"))\s*,')


def read_instances(draft: Draft, entries: Entries, paths: dict[str, Path], *folders: Path) -> str:
    """Returns the wrapper's words for an instance and its text. It runs in the first folder."""
    sources: dict[str, Source] = {}
    is_unused = "use_instances" in entries and not entries["use_instances"].switch()
    for key in ("instance_file", "test_instance_file"):
        if key in entries and is_unused:
            draft.note(entries[key], f"{entries[key].key} is left out, as use-instances is false")
        elif key in entries and os.path.isdir(paths[key]):
            suffix = entries.get(key.replace("file", "suffix")) or entries.get("instance_suffix")
            sources[key] = _from_folder(draft, paths[key], entries[key], suffix)
        elif key in entries and key.startswith("test") and not lines_of(paths[key], entries[key]):
            # ParamILS needs this key, so people name an empty file.
            draft.note(entries[key], "there are no test instances in this file")
        elif key in entries:
            sources[key] = _from_list(draft, paths[key], entries[key], folders)
    # Without a list, these are the names that SMAC 2 and SMAC3 pass.
    nothing = Source([("no_instance" if is_unused else "0",)], None, Node(None, draft.source))
    sources.setdefault("instance_file", nothing)
    if has_specifics := any(len(row) > 1 for source in sources.values() for row in source.rows):
        for key, source in sources.items():
            sources[key] = source._replace(rows=[(*row, NO_SPECIFICS)[:2] for row in source.rows])
    tuning, test = sources["instance_file"], sources.get("test_instance_file")
    has_words = instances.set_instances(draft, tuning, test, folders[0])
    placeholder = "{instance_words}" if has_words else "{instance}"
    return placeholder if has_specifics else f"{placeholder} {NO_SPECIFICS}"


def _from_folder(draft: Draft, folder: Path, at: Node, suffix: Node | None) -> Source:
    """As in SMAC 2: the files directly in it that have the suffix, or the one extension."""
    files = [path for path in sorted(folder.glob("[!.]*")) if os.path.isfile(path)]
    extensions = sorted({path.suffix for path in files if path.suffix})
    if not suffix and len(extensions) > 1:
        problem = f"{folder} holds files of several kinds: {', '.join(extensions[:5])}"
        raise at.error(problem, f"Add a line like: instance-suffix = {extensions[0][1:]}")
    ending = suffix.text() if suffix else "".join(extensions)
    try:
        pattern = re.compile(f"{ending if suffix else re.escape(ending)}$")
    except re.error, RecursionError, OverflowError:
        raise (suffix or at).error("not a valid regular expression", "Write it like: cnf") from None
    rows: list[Words] = [(os.path.abspath(path),) for path in files if pattern.search(path.name)]
    if not rows:
        problem = f"no file directly in {folder} is an instance"
        raise at.error(problem, "Check the suffix, or list the instances in a file.")
    return Source(rows, f"{path_from(draft.folder, folder)}/*{ending}", at)


def _from_list(draft: Draft, path: Path, at: Node, folders: tuple[Path, ...]) -> Source:
    """A line is a name, with a seed before it or not, and with a text behind it or not."""
    lines = instances.list_lines(path, at, SPACED_HASH)
    table = [_cells(line.text, folders) for line in lines]
    has_seeds = all(len(cells) > 1 and re.fullmatch(r"-?\d+", cells[0]) for cells in table)
    if has_seeds and "seed" not in at.key.lower():
        has_seeds = _starts_with_seeds(draft, table, lines[0].at, folders)
    rows = [_row(cells[has_seeds:], folders) for cells in table]
    if has_seeds:
        draft.note(lines[0].at, "the seeds in this file are not carried over: tune draws its own")
        rows = list(dict.fromkeys(rows))
    return Source(rows, instances.list_form(draft, path), at)


def _starts_with_seeds(
    draft: Draft, table: list[list[str]], at: Node, folders: tuple[Path, ...]
) -> bool:
    """SMAC 2 takes a whole number for a seed, and SMAC3 for the instance."""
    if instances.full_path(table[0][0], *folders):
        return False
    if instances.full_path(table[0][1], *folders) or typed(table[0][1]).number is None:
        return True
    draft.note(at, "the first number is read as the instance; for a seed, use instance_seed_file")
    return False


def _cells(text: str, folders: tuple[Path, ...]) -> list[str]:
    """Commas part the cells if they are quoted, or if just one of them is a file."""
    if "," in text and not instances.full_path(text, *folders):
        cells = [cell.strip() for cell in next(csv.reader([text], skipinitialspace=True))]
        files = [cell for cell in cells[:3] if instances.full_path(cell, *folders)]
        if _QUOTED_CSV.match(text) or len(files) == 1:
            return cells
    return [quoted or bare for quoted, bare in _CELL.findall(text)]


def _row(cells: list[str], folders: tuple[Path, ...]) -> Words:
    """All that follows the name is one text. The name of a file may hold spaces."""
    for count in dict.fromkeys((1, len(cells), max(len(cells) - 1, 1))):
        if name := instances.full_path(" ".join(cells[:count]), *folders):
            break
    else:
        name, count = cells[0], 1
    specifics = " ".join(cells[count:])
    return (name,) if specifics in ("", NO_SPECIFICS) else (name, specifics)
