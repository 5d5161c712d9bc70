"""Place numbers on a chart. Places are percentages, so that charts stretch and their text not."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, log10


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float], padding: float = 0.04) -> Axis:
        """Always holds zero, which is what each chart compares with."""
        ends = [0.0, *values]
        room = (max(ends) - min(ends)) * padding or 1.0
        return cls(min(ends) - room, max(ends) + room)

    def at(self, value: float) -> float:
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0), 100), 2)

    def span(self, a: float, b: float) -> tuple[float, float]:
        """Where the stretch between two values starts, and its length."""
        start, end = sorted((self.at(a), self.at(b)))
        return start, round(end - start, 2)

    def ticks(self, most: int = 5, least_step: float = 0) -> list[float]:
        rough = max((self.high - self.low) / most, least_step)
        unit = 10.0 ** floor(log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        return [i * step for i in range(ceil(self.low / step), floor(self.high / step) + 1)]
