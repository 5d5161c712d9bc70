"""Which parameters matter, and each value's effect, in the user's terms."""

from collections import Counter
from dataclasses import dataclass
from math import expm1
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tuner.report import formats
from tuner.report.html.axis import Axis
from tuner.report.html.settings import Settings
from tuner.report.html.values import Group, group_values
from tuner.results.stored_race import StoredRace
from tuner.results.types import Survivor
from tuner.runs import RunTable
from tuner.stats.arrays import Floats, Ints
from tuner.stats.effects import INACTIVE, Effect, Effects, fit_effects
from tuner.stats.failures import score_failures
from tuner.stats.generalization import difference_scale

_SHORTEST_TIME_S = 0.001  # a time of zero is the clock's rounding, and has no logarithm
_LARGEST_LOG = 700  # whose exponential is still a number


@dataclass(frozen=True)
class ParameterEffects:
    """The effects of the parameters' values, and of whole candidates."""

    effects: Effects
    groups: dict[str, list[Group]]
    values: Ints  # each candidate's group, for each parameter
    counts: Ints  # each candidate's runs
    is_ratio: bool  # then the effects are logarithms
    settings: Settings

    def text(self, gap: float) -> str:
        """Such as "20% worse"."""
        size = formats.rounded(abs(gap))
        if self.is_ratio:
            excess = expm1(min(abs(gap), _LARGEST_LOG))
            size = (
                f"{formats.rounded(100 * excess)}%" if excess < 1.5 else formats.times(1 + excess)
            )
        return f"{size} {'better' if gap < 0 else 'worse'}"


def estimate(race: StoredRace, winner: Survivor) -> ParameterEffects | None:
    """None if the runs show no difference between candidates."""
    groups, columns, runs, settings = {}, [], race.runs, Settings(race)
    everyone = list(map(settings.of, race.ids))
    winning, baseline = settings.of(winner.id), settings.of(race.details.baseline)
    for parameter in race.details.parameters:
        name = parameter.name
        texts = [candidate.get(name) for candidate in everyone]
        tried: Counter[str] = Counter()
        for text, count in zip(texts, race.counts.tolist(), strict=True):
            if text is not None:
                tried[text] += count
        found = group_values(parameter, tried, winning.get(name), baseline.get(name), len(race.ids))
        if len(found) > 1:
            numbers = {text: number for number, group in enumerate(found) for text in group.texts}
            groups[name] = found
            columns.append([INACTIVE if text is None else numbers[text] for text in texts])
    values = np.array(columns, dtype=np.int64).reshape(len(groups), len(race.ids)).T
    costs, is_ratio = _comparable_costs(runs, race.result.cost.is_time)
    with threadpool_limits(1):  # the race may be timing solvers on this machine
        fit = fit_effects(runs.steps, runs.candidates, costs, values, race.result.confidence)
    return ParameterEffects(fit, groups, values, race.counts, is_ratio, settings) if fit else None


def parameters(
    race: StoredRace, winner: Survivor, estimates: ParameterEffects | None
) -> dict[str, Any] | None:
    if not estimates or not estimates.groups:
        return None
    winning, baseline = map(estimates.settings.of, (winner.id, race.details.baseline))
    cards = [
        _card(name, effect, column, estimates, winning.get(name), baseline.get(name))
        for name, effect, column in zip(
            estimates.groups, estimates.effects.parameters, estimates.values.T, strict=True
        )
    ]
    names = [parameter.name for parameter in race.details.parameters]
    return {
        "cards": sorted(cards, key=lambda card: (-card["effect"].share, card["name"])),
        "combined_share": estimates.effects.combined_share,
        "is_ratio": estimates.is_ratio,
        "text": estimates.text,
        "left_out": [name for name in names if name not in estimates.groups],
        "has_capped": bool(race.runs.capped.any()),
    }


def _comparable_costs(runs: RunTable, is_time: bool) -> tuple[Floats, bool]:
    """Logarithms where all costs have one sign, so that large instances do not drown small ones."""
    costs = np.maximum(runs.cost, _SHORTEST_TIME_S) if is_time else runs.cost
    is_ratio = difference_scale(costs) is None
    if is_ratio:
        costs = np.sign(costs) * np.log(np.abs(costs))
    return score_failures(costs, runs.steps), is_ratio


def _card(
    name: str,
    effect: Effect,
    column: Ints,
    estimates: ParameterEffects,
    winning: str | None,
    baseline: str | None,
) -> dict[str, Any]:
    groups, is_active = estimates.groups[name], column != INACTIVE
    runs = np.bincount(column[is_active], estimates.counts[is_active])
    rows = [
        {
            "label": groups[number].label,
            "gap": float(effect.gaps[row]),
            "margin": float(effect.margins[row]),
            "runs": int(runs[number]),
            "is_winning": winning in groups[number].texts,
            "is_baseline": baseline in groups[number].texts,
        }
        for row, number in enumerate(effect.values.tolist())
    ]
    ends = np.concatenate([effect.gaps - effect.margins, effect.gaps + effect.margins])
    return {"name": name, "effect": effect, "rows": rows, "axis": Axis.around(ends.tolist())}
