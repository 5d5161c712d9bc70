"""Stop early when nothing works, but not for one broken instance or a few bad candidates."""

import random
from itertools import count

from tuner.engine.checks.protocol import Findings, RunRequest, Stop
from tuner.engine.phase import PhaseRuns

SUSPICIOUS_FAILURES = 12
PROBED_CANDIDATES = 3
PROBED_UNTRIED = 14  # in each of the first steps, since perhaps only a few candidates work
PROBED_STEPS = 3
PROBED_STEPS_AFTER_TIMEOUTS = 12  # hard instances are common, so timeouts prove less


class AllFailedCheck:
    """Unlike a `Check` it looks after every run, since a first block may hold thousands."""

    def __init__(self, runs: PhaseRuns) -> None:
        self._runs, self._has_probed = runs, False

    def review(self) -> Findings:
        runs, ids = self._runs, self._runs.candidates.ids
        if self._has_probed or runs.has_success or runs.new_failures.total() < SUSPICIOUS_FAILURES:
            return
        self._has_probed, space = True, runs.candidates.space
        for number in count(1):
            most = PROBED_STEPS_AFTER_TIMEOUTS if runs.new_failures["timeout"] else PROBED_STEPS
            if runs.has_success or number > most:
                break
            if runs.candidates.is_open and not space.formulas and number <= PROBED_STEPS:
                # A search has no untried candidates in store.
                runs.candidates.add(space.sample(PROBED_UNTRIED, runs.scenario.seed + number))
            everyone = random.Random(number).sample(range(len(ids)), len(ids))
            untried = [c for c in everyone if ids[c] not in runs.journal.records.candidates]
            chosen = untried[: PROBED_UNTRIED if number <= PROBED_STEPS else 0]
            chosen += [c for c in everyone[:PROBED_CANDIDATES] if c not in chosen]
            yield RunRequest(number % (runs.phase.steps or number + 1), chosen)
        if not runs.has_success:
            yield Stop()
