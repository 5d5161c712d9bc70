"""The candidates of one race, numbered for the methods and named for people."""

from collections.abc import Iterable, Mapping
from itertools import count

import numpy as np

from tuner.space.space import Space
from tuner.space.values import Candidate, TableCandidate
from tuner.stats.arrays import Bools, Floats, Ints

Key = frozenset[tuple[str, str]]


class CandidateSet:
    """The methods' `EncodedCandidates`. Candidates that are `stored` under an id keep it.

    Two that differ only in whether they pass a default are one candidate.
    """

    def __init__(
        self,
        space: Space,
        is_open: bool = False,
        stored: Mapping[str, Mapping[str, str]] | None = None,
    ) -> None:
        self.space, self.is_open = space, is_open
        self.levels = np.array([len(p.values) for p in space.parameters], dtype=np.int64)
        self.ordered = np.array([p.is_ordered for p in space.parameters], dtype=bool)
        self.origin = space.origin
        self.optional = np.array([is_open and p.is_optional for p in space.parameters], dtype=bool)
        self.ids: list[str] = []
        self.numbers_by_id: dict[str, int] = {}
        self.candidates: list[Candidate] = []
        self._points = np.empty((16, len(space.parameters)))
        self._numbers: dict[Key, int] = {}
        self._stored_ids = {frozenset(values.items()): id for id, values in (stored or {}).items()}
        self._baseline_key = None if space.baseline is None else self._key(space.baseline)
        self._taken = set(stored or ())
        self._free_ids = (id for n in count() if (id := f"c{n}") not in self._taken)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def points(self) -> Floats:
        return self._points[: len(self.ids)]

    def repair(self, points: Floats) -> Floats:
        return self.space.repair(points)

    def active(self, points: Floats) -> Bools:
        return self.space.active(points)

    def add(self, points: Floats) -> Ints:
        """The numbers of the candidates at these legal points, new or not."""
        found = self.space.decode_all(points)
        if self.is_open and self.space.defaults:
            found = [self._without_own_defaults(candidate) for candidate in found]
        numbers = [self.include(c, point=point) for c, point in zip(found, points, strict=True)]
        return np.array(numbers, dtype=np.int64)

    def subset(self, numbers: Iterable[int]) -> CandidateSet:
        """These candidates under the same ids, each once, numbered anew in this order."""
        chosen = CandidateSet(self.space)
        for number in dict.fromkeys(numbers):
            chosen.include(self.candidates[number], self.ids[number])
        return chosen

    def find(self, candidate: Candidate) -> int | None:
        if isinstance(candidate, TableCandidate) and candidate.id in self.numbers_by_id:
            return self.numbers_by_id[candidate.id]
        return self._numbers.get(self._key(candidate))

    def include(
        self, candidate: Candidate, id: str | None = None, point: Floats | None = None
    ) -> int:
        """The candidate's number. With an `id` it is new even if another has the same values."""
        if id is None and (known := self.find(candidate)) is not None:
            return known
        key = self._key(candidate)
        if id is None and key == self._baseline_key and self.space.baseline is not None:
            candidate = self.space.baseline
        number = len(self.ids)
        if number == len(self._points):
            self._points = np.concatenate([self._points, np.empty_like(self._points)])
        self._points[number] = self.space.encode(candidate) if point is None else point
        self._numbers.setdefault(key, number)
        stored_id = self._stored_ids.get(frozenset(candidate.items()))
        self.ids.append(id or stored_id or next(self._free_ids))
        self._taken.add(self.ids[-1])
        self.numbers_by_id[self.ids[-1]] = number
        self.candidates.append(candidate)
        return number

    def _key(self, candidate: Candidate) -> Key:
        return frozenset(self.space.effective(candidate).items())

    def _without_own_defaults(self, candidate: Candidate) -> Candidate:
        """What the baseline leaves to the solver stays so until it is changed."""
        space, baseline = self.space, self.space.baseline or {}
        return {
            name: value
            for name, value in candidate.items()
            if value != space.defaults.get(name)
            or name in baseline
            or space.by_name[name].passes_default
        }
