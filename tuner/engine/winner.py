"""The one place that names a winner. Methods only put their survivors in order."""

from dataclasses import dataclass, field, replace

import numpy as np

from tuner.methods.protocol import Exit, Standing
from tuner.runs import OK, RunTable

FEWEST_FAILURES = 5  # so that a few unlucky crashes bar nobody


@dataclass(frozen=True)
class Choice:
    """There is no winner if some are `to_bar`: the race must then go on without them."""

    winner: int | None
    standing: Standing  # the winner comes first
    to_bar: dict[int, Exit] = field(default_factory=dict)


def choose_winner(
    standing: Standing, runs: RunTable, baseline: int | None, violations: dict[int, Exit]
) -> Choice:
    """The first survivor that keeps the constraints, if it is reliable and has ever succeeded.

    A tie goes to the baseline. `violations` are the candidates that break a constraint on average.
    """
    succeeded, runs = runs.candidates[runs.status == OK], runs.first_steps(standing.steps)
    allowed = standing
    if (is_broken := np.isin(standing.survivors, list(violations))).any():
        stays = np.flatnonzero(~is_broken & np.isin(standing.survivors, runs.candidates))
        allowed = replace(standing.reordered(stays), exits=standing.exits | violations)
    for place in np.flatnonzero(allowed.survivors[: allowed.tied] == baseline).tolist():
        order = np.arange(len(allowed.survivors))
        order[[0, place]] = place, 0
        allowed = allowed.reordered(order)
    # An unreliable leader is barred even if it is out anyway, since it may have knocked others out.
    for leader in (*standing.survivors[:1].tolist(), *allowed.survivors[:1].tolist()):
        if _mostly_fails(runs, leader):
            return Choice(None, standing, {leader: Exit("mostly_fails")})
    if not len(allowed.survivors):
        return Choice(None, standing, violations if is_broken.any() else {})
    leader = int(allowed.survivors[0])
    return Choice(leader if leader in succeeded and leader in runs.candidates else None, allowed)


def _mostly_fails(runs: RunTable, candidate: int) -> bool:
    """Whether, beside some rival, it alone fails on most of the steps that they share.

    A failure costs little, so that one crash decides nothing; but failing as a rule must not win.
    """
    failed = np.isinf(runs.cost)
    if failed[runs.candidates == candidate].sum() < FEWEST_FAILURES:
        return False
    only_rival_failed = runs.paired_difference(candidate, failed.astype(float))
    is_shared = ~np.isnan(only_rival_failed)
    rivals = runs.candidates[is_shared]
    more_failures = -np.bincount(rivals, only_rival_failed[is_shared])
    is_clear = (more_failures >= FEWEST_FAILURES) & (2 * more_failures > np.bincount(rivals))
    return bool(is_clear.any())
