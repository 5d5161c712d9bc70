"""Which candidates to run: random draws, by odds that the model gives for a round."""

import numpy as np

from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Floats, Ints

UNADDED = -1
# A step's level is unknown, which costs one run of each block. Large blocks see too few instances.
BLOCK_SIZES = 4, 8


class Pool:
    """What the blocks of one round are drawn from.

    `odds` has an entry for each of the `known` candidates, and then for each proposal. A proposal
    becomes a candidate when it is first drawn.
    """

    def __init__(
        self,
        everyone: EncodedCandidates,
        known: Ints,
        proposals: Floats,
        odds: Floats,
        rng: np.random.Generator,
        block_size: int,
    ) -> None:
        self._everyone, self._proposals, self._rng = everyone, proposals, rng
        self._candidates = np.append(known, np.full(len(proposals), UNADDED))
        self._log_odds = np.log(odds)
        self._entries = np.arange(len(odds))
        self.block_size = block_size

    def draw(self, count: int, barred: Ints) -> Ints:
        """As if drawn one by one by their odds (the Gumbel trick); the likeliest first."""
        entries = self._allowed(barred)
        keys = self._log_odds[entries] + self._rng.gumbel(size=len(entries))
        entries = entries[np.argsort(-keys)[:count]]
        return self._take(entries[np.argsort(-self._log_odds[entries], kind="stable")], barred)

    def likeliest(self, barred: Ints) -> Ints:
        entries = self._allowed(barred)
        return self._take(entries[np.argsort(-self._log_odds[entries], kind="stable")[:1]], barred)

    def remove(self, candidates: Ints) -> None:
        self._entries = self._allowed(candidates)

    def pick(self, odds: Floats) -> int:
        """A random position."""
        return int(self._rng.choice(len(odds), p=odds / odds.sum()))

    def _allowed(self, barred: Ints) -> Ints:
        if not len(barred):
            return self._entries
        return self._entries[~np.isin(self._candidates[self._entries], barred)]

    def _take(self, entries: Ints, barred: Ints) -> Ints:
        new = entries[self._candidates[entries] == UNADDED]
        if not len(new):
            return np.array(list(dict.fromkeys(self._candidates[entries].tolist())), dtype=np.int64)
        known = len(self._candidates) - len(self._proposals)
        self._candidates[new] = self._everyone.add(self._proposals[new - known])
        # A proposal may turn out to be a known candidate.
        return self._take(entries[~np.isin(self._candidates[entries], barred)], barred)
