"""The order of (instance, seed) pairs.

By the thesis' theorem (4.1), one run on each of many instances tells the most, so an instance gets
a second seed only when all of its subdomain have had one.
"""

import hashlib
import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from tuner.scenario.instances import Instance

InstanceAndSeed = tuple[Instance, int]


class Stream:
    """Steps given by name and seed come `first`, so that adding instances only extends a race."""

    def __init__(
        self,
        instances: Sequence[Instance],
        seed: int,
        one_pass: bool,
        shuffle: bool = True,
        weights: Mapping[str, float] | None = None,
        first: Iterable[tuple[str, int]] = (),
    ) -> None:
        self._seed, self._one_pass, self._shuffle = seed, one_pass, shuffle
        by_name = {instance.name: instance for instance in instances}
        earlier = {
            name if one_pass else (name, run_seed): (by_name[name], run_seed)
            for name, run_seed in first
            if name in by_name
        }
        self._steps = list(earlier.values())
        self.first_length = len(earlier)
        groups: dict[str, list[Instance]] = {}
        for instance in instances:
            groups.setdefault(instance.subdomain, []).append(instance)
        turns = [
            self._turns(group, (weights or {}).get(name, 1.0)) for name, group in groups.items()
        ]
        self._fresh = (
            (instance, run_seed)
            for _, (instance, run_seed) in heapq.merge(*turns, key=lambda turn: turn[0])
            if (instance.name if one_pass else (instance.name, run_seed)) not in earlier
        )

    def __getitem__(self, position: int) -> InstanceAndSeed:
        while position >= len(self._steps):
            self._steps.append(next(self._fresh))
        return self._steps[position]

    def _turns(
        self, group: list[Instance], weight: float
    ) -> Iterator[tuple[float, InstanceAndSeed]]:
        """A subdomain's steps, each with its time: a heavier subdomain's turns come sooner."""
        times = count(0.5 / weight, 1 / weight)
        for number in [0] if self._one_pass else count():
            drawn = [(self._draw(instance, number), instance) for instance in group]
            for draw, instance in sorted(drawn) if self._shuffle else drawn:
                yield next(times), (instance, draw % 10**9 + 1)

    def _draw(self, instance: Instance, pass_number: int) -> int:
        key = ascii((self._seed, instance.name, pass_number)).encode()
        return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest())
