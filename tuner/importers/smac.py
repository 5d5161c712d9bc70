"""Read a ParamILS, SMAC 2 or AClib scenario, and call its wrapper as they do."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tuner.importers import instances, wrapper_output
from tuner.importers.draft import ONE_WORKER, Commented, Draft, Line, lines_of, literal, located
from tuner.importers.instances import Source
from tuner.importers.pcs import read_pcs
from tuner.scenario.node import Node
from tuner.scenario.template import shell_words
from tuner.space.values import typed

UNLIMITED = "2147483647"
NO_SPECIFICS = "0"

# Other spellings, without the case, hyphens and underscores in which they also differ.
_SPELLINGS = {
    "algo": "algoexec ta",
    "execdir": "algoexecdir",
    "paramfile": "pcsfile pcsfn",
    "run_obj": "runobjective",
    "overall_obj": "intraobj intrainstanceobj",
    "cutoff_time": "cutoff algocutofftime targetruncputimelimit",
    "cutoff_length": "",
    "tuner_timeout": "cputimelimit algorunstimelimit",
    "wallclock_limit": "runtimelimit",
    "runcount_limit": "totalnumrunslimit numrunslimit tarunlimit",
    "instance_file": "instances instanceseedfile traininstfn",
    "test_instance_file": "testinstances testinstanceseedfile testinstfn",
    "deterministic": "algodeterministic",
    "memory_limit": "",
    "seed": "",
}
_KEYS = {
    spelling: key
    for key, others in _SPELLINGS.items()
    for spelling in (key.replace("_", ""), *others.split())
}
_ENTRY = re.compile(r"-*+([\w-]*+)\s*+[=:]?(.*)")
_STATISTICS = {"median": "median", "q90": {"quantile": 0.9}}
_BUDGETS = {"runcount_limit": "runs", "tuner_timeout": "solver_time"}
_BUDGETS |= {"wallclock_limit": "wall_time"}

Entries = dict[str, Node]


def is_scenario(lines: list[Line]) -> bool:
    """Whether the lines are ParamILS's or SMAC's, rather than irace's."""
    return any(_entry(line)[0] in ("algo", "paramfile", "run_obj") for line in lines)


def read_scenario(draft: Draft) -> None:
    entries = _entries(draft)
    for key in ("algo", "paramfile"):
        if key not in entries:
            raise Node(None, draft.source).error(f"{key} is missing", f"Add a line: {key} = ...")
    launch = _launch_folder(draft.source, entries["paramfile"].text())
    workdir = located(launch, entries["execdir"].text() if "execdir" in entries else ".")
    read_pcs(draft, located(launch, entries["paramfile"].text()), entries["paramfile"])
    has_specifics = _read_instances(draft, entries, launch, workdir)
    draft.solver["command"] = _command(draft, entries, has_specifics)
    draft.set_workdir(workdir)
    _read_objective(draft, entries)
    _read_race(draft, entries)


def _entry(line: Line) -> tuple[str | None, Node]:
    match = _ENTRY.match(line.text)
    assert match  # every part of the pattern may be empty
    node = replace(line.at, content=typed(match[2].strip()), key=match[1])
    return _KEYS.get(re.sub("[-_]", "", match[1]).lower()), node


def _entries(draft: Draft) -> Entries:
    entries: Entries = {}
    for line in lines_of(draft.source):
        key, node = _entry(line)
        if key is None:
            subject = node.key or "this line"
            draft.note(line.at, f"{subject} is not carried over: tune has no use for it")
        elif node.text():
            if key in entries:
                draft.note(entries[key], f"{entries[key].key} is replaced by line {node.line}")
            entries[key] = node
    return entries


def _launch_folder(source: Path, paramfile: str) -> Path:
    """Paths are relative to wherever the tuner was started, which only the files can tell."""
    folders = [source.parent, Path(), *Path(os.path.abspath(source)).parents]
    return next((f for f in folders if os.path.isfile(located(f, paramfile))), source.parent)


def _command(draft: Draft, entries: Entries, has_specifics: bool) -> list[str]:
    algo = entries["algo"]
    words = [literal(os.path.expanduser(word)) for word in shell_words(algo.text(), algo)]
    if sign := next((word for word in words if re.fullmatch(r"\d?[|&;<>]+\d?", word)), None):
        problem = f"no shell runs the command, so '{sign}' cannot be carried over"
        raise algo.error(problem, "Put the command in a script, and name that.")
    draft.note_shell_signs(algo, algo.text())
    if re.match(r"\w+=", words[0]):
        words.insert(0, "env")
    length = entries["cutoff_length"].text() if "cutoff_length" in entries else "max"
    return [
        *words,
        *(["{instance_words}"] if has_specifics else ["{instance}", NO_SPECIFICS]),
        "{time_limit}" if _limit(entries, "cutoff_time") else UNLIMITED,
        UNLIMITED if length.lower() == "max" else literal(length),
        "{seed}",
        "{params}",
    ]


def _read_instances(draft: Draft, entries: Entries, launch: Path, workdir: Path) -> bool:
    """Whether any instance comes with a text of its own for the wrapper."""
    lists = {
        key: _instance_rows(draft, located(launch, entries[key].text()), entries[key], workdir)
        for key in ("instance_file", "test_instance_file")
        if key in entries
    }
    has_specifics = any(text != NO_SPECIFICS for rows in lists.values() for _, text in rows)
    sources = {}
    for key, rows in lists.items():
        if has_specifics:
            texts = [f"{name} {text}" for name, text in rows]
        else:
            texts = [instances.argument(name, workdir) for name, _ in rows]
        sources[key] = Source(texts, located(launch, entries[key].text()), entries[key])
    nothing = Source(["dummy"], None, Node(None, draft.source))  # what SMAC passes without a list
    tuning = sources.get("instance_file", nothing)
    instances.set_instances(draft, tuning, sources.get("test_instance_file"))
    return has_specifics


def _instance_rows(draft: Draft, path: Path, at: Node, workdir: Path) -> list[tuple[str, str]]:
    """Each instance's name, and its instance-specific text."""
    lines = instances.list_lines(path, at)
    rows = [line.text.split() for line in lines]
    if all(len(row) > 1 and re.fullmatch(r"-?\d+", row[0]) for row in rows) and (
        "seed" in at.key.lower() or all(typed(row[1]).number is None for row in rows)
    ):
        draft.note(lines[0].at, "the seeds in this file are not carried over: tune draws its own")
        rows = [row[1:] for row in rows]
    found = []
    for row, line in zip(rows, lines, strict=True):
        whole = " ".join(row).strip('"')
        if instances.argument(whole, workdir) != whole or os.path.isfile(whole):
            row = [whole]  # a file, whose name may hold spaces
        if len(row) > 2:
            draft.note(line.at, "only the first word of the instance-specific text is passed")
        found.append((row[0], row[1] if len(row) > 1 else NO_SPECIFICS))
    return found


def _read_objective(draft: Draft, entries: Entries) -> None:
    costs = wrapper_output.COSTS
    objective = entries["run_obj"].choice(costs) if "run_obj" in entries else "runtime"
    cutoff_s, penalty = _limit(entries, "cutoff_time"), _read_statistic(draft, entries)
    draft.solver["success_codes"] = Commented("any", "the result line decides")
    draft.solver["success"] = wrapper_output.success(counts_timeouts=objective == "quality")
    draft.solver["cost"] = Commented({"regex": costs[objective]}, f"its {objective}")
    if objective == "runtime":
        if not cutoff_s:
            at = entries.get("run_obj", Node(None, draft.source))
            raise at.error("tuning for run time needs a cutoff", "Add a line: cutoff_time = 30")
        wrapper_output.use_reported_time(draft, costs[objective], cutoff_s, penalty)
    elif cutoff_s:
        wrapper_output.allow_overrun(draft, cutoff_s)


def _read_statistic(draft: Draft, entries: Entries) -> int:
    """Returns how many cutoffs an unsolved run costs."""
    if "overall_obj" not in entries:
        return 10
    name = entries["overall_obj"].text().lower()
    if match := re.fullmatch(r"(?:mean|par)([1-9][0-9]{0,5})?", name):
        return int(match[1] or 1)
    if name in _STATISTICS:
        draft.settings["statistic"] = _STATISTICS[name]
    else:
        draft.note(entries["overall_obj"], f"{name} is not carried over: the mean decides")
    return 1


def _read_race(draft: Draft, entries: Entries) -> None:
    limits = {ours: _limit(entries, key) for key, ours in _BUDGETS.items()}
    draft.set_budget(limits, Node(None, draft.source))
    if megabytes := _limit(entries, "memory_limit"):
        draft.settings["memory_limit"] = f"{round(megabytes)}MB"
    if "deterministic" in entries and entries["deterministic"].switch():
        draft.settings["deterministic"] = True
    if "seed" in entries:
        draft.settings["seed"] = entries["seed"].integer(0, 2**53)
    draft.settings["workers"] = ONE_WORKER


def _limit(entries: Entries, key: str) -> float | None:
    """None for no limit, which people also write as a huge number."""
    if key not in entries or entries[key].text().lower() in ("max", "inf", "none"):
        return None
    number = entries[key].number(0)
    return number if 0 < number < 10**9 else None
