"""Read an irace scenario, of version 3.5 or 4."""

import os
from pathlib import Path

from tuner.importers import instances, irace_parameters
from tuner.importers.draft import ONE_WORKER, Draft, Line, lines_of
from tuner.importers.instances import Source
from tuner.importers.irace_options import REASONS, Options
from tuner.importers.irace_runner import read_runner
from tuner.scenario.cores import usable_cores
from tuner.scenario.template import shell_words


def read_scenario(draft: Draft) -> None:
    options = Options(draft.source)
    workdir = options.path("execDir")
    _read_space(draft, options)
    tuning = _source(draft, options, "train", "instances", workdir)
    if tuning is None:
        at = options.at("instances")
        draft.note(at, "no instances are named, so irace's ./Instances is used")
        tuning = instances.from_folder(draft.source.parent / "Instances", at)
    test = _source(draft, options, "test", "testInstances", workdir)
    instances.set_instances(draft, tuning, test)
    read_runner(draft, options, workdir, instances.has_arguments([tuning, test]))
    _read_budget(draft, options)
    _read_race(draft, options)
    for key in options.unused():
        reason = REASONS.get(key, "it has no effect beside the other options")
        draft.note(options.at(key), f"{key} is not carried over: {reason}")


def _read_space(draft: Draft, options: Options) -> None:
    path, at = options.path("parameterFile", "parameters.txt"), options.at("parameterFile")
    irace_parameters.read_parameters(draft, path, at, options.switch("aclib"))
    if options.text("forbiddenFile"):
        lines = lines_of(options.path("forbiddenFile"), options.at("forbiddenFile"))
        irace_parameters.read_forbidden(draft, lines)
    if options.text("digits"):
        draft.note(options.at("digits"), irace_parameters.DIGITS_NOTE)
    space = draft.checked_space()
    if options.text("configurationsFile"):
        path, at = options.path("configurationsFile"), options.at("configurationsFile")
        for given, row_at in irace_parameters.read_configurations(draft, path, at):
            draft.add_candidate(space, given, row_at)


def _source(
    draft: Draft, options: Options, phase: str, vector_key: str, workdir: Path
) -> Source | None:
    """The instances of one phase, train or test: from a vector, a list file or a folder."""
    if texts := options.texts(vector_key):
        return Source([instances.argument(t, workdir) for t in texts], None, options.at(vector_key))
    folder_key, file_key = f"{phase}InstancesDir", f"{phase}InstancesFile"
    folder = options.path(folder_key) if options.text(folder_key) else None
    if not options.text(file_key):
        return instances.from_folder(folder, options.at(folder_key)) if folder else None
    path, at = options.path(file_key), options.at(file_key)
    lines = instances.list_lines(path, at)
    old_default = draft.source.parent / "Instances"  # irace 3.5 puts this before each line
    is_unset = phase == "train" and options.at(folder_key).line is None
    if is_unset and os.path.exists(f"{old_default}/{lines[0].text.split()[0]}"):
        folder = old_default
    return Source([_argument(draft, line, folder, workdir) for line in lines], path, at)


def _argument(draft: Draft, line: Line, folder: Path | None, workdir: Path) -> str:
    text = line.text
    if '"' in text or "'" in text:
        whole = instances.argument(text, folder or workdir)
        if whole != text:  # the quote is part of a file's name
            return whole
        words = shell_words(text, line.at)
        if len(words) > 1 and any(len(word.split()) != 1 for word in words):
            draft.note(line.at, "quotes are not carried over: this line is split at every space")
        text = " ".join(words)
    if folder:
        full = os.path.abspath(folder)
        # A line with arguments is split at its spaces, so the folder should add none.
        text = f"{os.path.relpath(full, workdir) if ' ' in full else full}/{text}"
    if (found := instances.argument(text, workdir)) == text and not os.path.isfile(text):
        draft.note_shell_signs(line.at, line.text)
    return found


def _read_budget(draft: Draft, options: Options) -> None:
    runs = options.integer("maxExperiments") or options.integer("minExperiments")
    if time_s := options.number("maxTime"):
        text = "maxTime now counts measured CPU seconds, not the times that the runner prints"
        draft.note(options.at("maxTime"), text)
    draft.set_budget({"solver_time": time_s, "runs": runs}, options.at("maxExperiments"))


def _read_race(draft: Draft, options: Options) -> None:
    settings = draft.settings
    if options.switch("deterministic"):
        settings["deterministic"] = True
    if not options.switch("sampleInstances", default=True):
        settings["shuffle"] = False
    if confidence := options.number("confidence", high=1):
        settings["confidence"] = confidence
    if options.text("seed"):
        settings["seed"] = options.integer("seed")
    if (workers := max(options.integer("parallel"), 1)) > usable_cores():
        draft.note(options.at("parallel"), f"this machine has fewer cores than {workers} workers")
    settings["workers"] = workers if workers > 1 else ONE_WORKER
