"""How to read what target-runners and wrappers print, and what a timeout then costs."""

from tuner.importers.draft import Commented, Draft

MIN_GRACE_S = 10

RUNNER_COST = r"\A\s*(\S+)(?:\s+\S+)?\s*\Z"

# A wrapper prints `Result for SMAC: status, runtime, run length, quality, seed`, or JSON.
_RESULT = r"Result (?:for|of) [\w ]+:"
_JSON_NUMBER = r"\s*([-+.\deE]+)"
COSTS = {  # by SMAC's run_obj
    "runtime": rf'{_RESULT}(?:.*"runtime":|\s*\w+\s*,)\s*([^\s,}}]+)',
    "quality": rf'{_RESULT}(?:.*"cost":|(?:[^,{{\n]*,){{3}})\s*([^\s,}}]+)',
    "runlength": rf"{_RESULT}(?:[^,{{\n]*,){{2}}\s*([^\s,]+)",
}
ACLIB_COST = rf'{_RESULT}(?:.*"cost":{_JSON_NUMBER}|.*"runtime":{_JSON_NUMBER})'


def success(counts_timeouts: bool) -> str:
    """A search for quality is meant to run into its cutoff, and its cost then counts."""
    timeout = "TIMEOUT" if counts_timeouts else "(?P<timeout>TIMEOUT)"
    statuses = f"SAT|UNSAT|SUCCESS|OK|{timeout}|(?P<memout>MEMOUT)"
    return rf'(?i){_RESULT}(?:.*"status":)?[\s"]*(?:{statuses})'


def use_reported_time(draft: Draft, pattern: str, limit_s: float, penalty: float) -> None:
    """Makes the cost the run time that `pattern` finds in the output."""
    draft.solver["cost"] = Commented({"seconds": pattern}, "the run time that it reports")
    draft.solver["penalty"] = Commented(penalty, "an unsolved run costs this many time limits")
    draft.settings["time_limit"] = limit_s
    draft.settings["capping"] = Commented(False, "to cap runs, use `cost: time`, which is measured")


def allow_overrun(draft: Draft, limit_s: float) -> None:
    """The script obeys the limit itself, so only a runaway is stopped."""
    draft.settings["time_limit"] = limit_s
    draft.settings["grace"] = Commented(max(limit_s, MIN_GRACE_S), "time to stop and print")
