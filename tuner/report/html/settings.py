"""What the solver worked with in each stored candidate, also where a parameter was not passed."""

from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError

from msgspec import ValidationError, convert

from tuner.errors import InputError
from tuner.journal.records import is_race
from tuner.results.stored_race import StoredRace
from tuner.scenario.node import python_node
from tuner.scenario.read_space import read_expression
from tuner.space.parameter import Parameter
from tuner.space.space import Space
from tuner.space.values import typed

NOT_PASSED = "(not passed)"


class Settings:
    """Gives a candidate's texts by its id. An inactive parameter has none."""

    def __init__(self, race: StoredRace) -> None:
        self._stored, self._space = race.records.candidates, Space([])
        # An earlier release stored no conditions, and a later start may have other parameters.
        with suppress(LookupError, ValidationError, InputError, CycleError):
            self._space = _stored_space(race)

    def of(self, id: str | None) -> dict[str, str]:
        if id not in self._stored:
            return {}
        candidate = {name: typed(text) for name, text in self._stored[id].items()}
        unknown = dict.fromkeys(self._space.left_to_solver(candidate), NOT_PASSED)
        return {**unknown, **self._space.effective(candidate)}


def _stored_space(race: StoredRace) -> Space:
    start = [start for start in race.records.starts if is_race(start)][-1]
    defaults, conditions = (convert(start[k], dict[str, str]) for k in ("defaults", "conditions"))
    plain = [
        Parameter(
            p.name,
            tuple(map(typed, p.values)),
            p.range,
            default=typed(defaults[p.name]) if p.name in defaults else None,
        )
        for p in race.details.parameters
    ]
    whens = {name: read_expression(python_node(text), plain) for name, text in conditions.items()}
    return Space([replace(p, when=whens.get(p.name)) for p in plain])
