"""Call a target-runner as irace does, and read what it prints."""

import os
import re
import shutil
from pathlib import Path

from tuner.importers import wrapper_output
from tuner.importers.draft import Commented, Draft, literal, path_from
from tuner.importers.irace_options import Options
from tuner.scenario.template import shell_words

_USUAL = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_ACLIB = "--instance {instance} --seed {seed} --config {targetRunnerArgs}"
_PLACEHOLDERS = {
    "{configurationID}": "{candidate_number}",
    "{instanceID}": "{instance_number}",
    "{seed}": "{seed}",
    "{targetRunnerArgs}": "{params}",
}
# Splits the arguments at spaces, as irace's shell does, but reads nothing else in them.
_SPLITTER = ["sh", "-c", 'set -f; exec "$0" $*']


def read_runner(draft: Draft, options: Options, workdir: Path, has_arguments: bool) -> None:
    """Sets the draft's solver and time limit. `has_arguments`: an instance is several words."""
    _refuse_two_stages(options)
    bound_s = options.number("boundMax")
    command = _command(draft, options, workdir, has_arguments, bound_s > 0)
    for name, definition in draft.parameters.items():
        if any(re.search(r"\s", value) for value in definition.values):
            draft.note(definition.at, f"as in irace, a shell splits the values of {name} at spaces")
            command = command if command[:3] == _SPLITTER else _SPLITTER + command
    draft.solver["command"] = command
    draft.set_workdir(workdir)
    is_aclib = options.switch("aclib")
    if is_aclib:
        draft.solver["success"] = wrapper_output.success(counts_timeouts=True)
    cost = wrapper_output.ACLIB_COST if is_aclib else wrapper_output.RUNNER_COST
    draft.solver["cost"] = Commented({"regex": cost}, "" if is_aclib else "`cost` or `cost time`")
    if bound_s:
        _read_bound(draft, options, bound_s, cost)
    elif timeout_s := options.number("targetRunnerTimeout"):
        draft.settings |= {"time_limit": timeout_s, "clock": "wall"}


def _refuse_two_stages(options: Options) -> None:
    if options.text("batchmode") not in ("", "0", "FALSE"):
        remedy = "Let the runner run the solver itself, remove this line, and see --cluster."
        raise options.at("batchmode").error("batchmode cannot be carried over", remedy)
    if options.text("targetEvaluator"):
        problem = "targetEvaluator cannot be carried over: each run must give its own cost"
        remedy = "Let the runner print the cost, and remove this line."
        raise options.at("targetEvaluator").error(problem, remedy)


def _read_bound(draft: Draft, options: Options, bound_s: float, cost: str) -> None:
    is_automatic = options.switch("elitist", default=True) and options.number("maxTime") > 0
    is_capped = options.switch("capping", default=is_automatic)
    if is_capped:
        text = "every run gets the whole bound; to cap runs, set `cost: time` and `capping: true`"
        draft.note(options.at("capping" if options.text("capping") else "boundMax"), text)
    if is_capped and (penalty := options.number("boundPar", default=1)) > 1:
        wrapper_output.use_reported_time(draft, cost, bound_s, penalty)
    else:
        wrapper_output.allow_overrun(draft, bound_s)


def _command(
    draft: Draft, options: Options, workdir: Path, has_arguments: bool, has_bound: bool
) -> list[str]:
    key, template = "targetCmdline", options.text("targetCmdline") or _USUAL
    if old := options.text("targetRunnerLauncherArgs"):  # 3.5, where this is all the arguments
        key, template = "targetRunnerLauncherArgs", old.replace("{targetRunnerArgs}", _USUAL)
    if options.switch("aclib"):
        template = f"--cutoff {{bound}} {_ACLIB}" if has_bound else _ACLIB
    draft.note_shell_signs(options.at(key), template)
    runner = literal(_program(options, "targetRunner", workdir, default="./target-runner"))
    program = runner
    if options.text("targetRunnerLauncher"):
        program = literal(_program(options, "targetRunnerLauncher", workdir))
        template = template if "{targetRunner}" in template else f"{{targetRunner}} {template}"
    ours = _PLACEHOLDERS | {
        "{targetRunner}": runner,
        "{instance}": "{instance_words}" if has_arguments else "{instance}",
        "{bound}": "{time_limit}" if has_bound else "",
    }
    words = [
        re.sub(r"\{\w+\}", lambda match: ours.get(match[0], literal(match[0])), word)
        for word in shell_words(template, options.at(key))
        if has_bound or word != "{bound}"
    ]
    return [program, *words]


def _program(options: Options, key: str, workdir: Path, default: str = "") -> str:
    """A file beside the scenario, or else a program on PATH."""
    name, path = options.text(key) or default, options.path(key, default)
    if "/" not in name and not os.path.isfile(path) and shutil.which(name):
        return name
    found = name if os.path.isabs(name) else path_from(workdir, path)
    return found if found.startswith(("/", "../")) else f"./{found}"
