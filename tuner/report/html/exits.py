"""Why each candidate left."""

from collections import Counter
from typing import Any

import numpy as np

from tuner.report import words
from tuner.report.html.parameters import ParameterEffects
from tuner.results.stored_race import StoredRace

_MOST_ROWS = 10_000
_MOST_REASONS = 8
_MOST_SETTINGS = 12  # of a candidate with more, only the changes are shown


def exits(race: StoredRace, estimates: ParameterEffects | None) -> dict[str, Any] | None:
    result, known = race.result, race.details.exits
    alive = {entry.id for entry in result.survivors}
    ids = [id for id in race.ids if id not in alive and (result.winner or id in known)]
    never_run = len(set(race.details.candidates) - race.records.candidates.keys() - alive)
    if not ids and not never_run:
        return None
    why = {id: words.exit_reason(known.get(id)) for id in ids}
    gaps = np.full(len(race.ids), np.nan)
    if estimates and result.winner and result.winner.id in race.numbers:
        costs = estimates.effects.candidates
        gaps = costs - costs[race.numbers[result.winner.id]]
    order = [n for n in np.lexsort((gaps, -race.steps_survived)).tolist() if race.ids[n] in why]
    rows = [
        {
            "candidate": race.name(n),
            "settings": _settings(race, n),
            "step": int(race.steps_survived[n]),
            "runs": int(race.counts[n]),
            "gap": estimates.text(float(gaps[n])) if estimates and gaps[n] < np.inf else "-",
            "reason": why[race.ids[n]],
        }
        for n in order[:_MOST_ROWS]
    ]
    return {
        "rows": rows,
        "count": len(ids),
        "never_run": never_run,
        "reasons": Counter(why.values()).most_common(_MOST_REASONS),
    }


def _settings(race: StoredRace, number: int) -> str:
    entry, baseline = race.name(number), race.numbers.get(race.details.baseline or "")
    if baseline is None or len(entry.as_typed) <= _MOST_SETTINGS:
        return words.settings(entry)
    return " ".join(words.differences(entry, race.name(baseline)))
