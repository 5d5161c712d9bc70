"""Each candidate's odds of being run in a round: its chance of being best (Thompson sampling)."""

import numpy as np

from tuner.methods.guided.belief import Belief
from tuner.methods.guided.contenders import Contenders
from tuner.methods.guided.features import Features
from tuner.methods.guided.proposals import Proposer, unknown
from tuner.methods.guided.sampling import BLOCK_SIZES, Pool
from tuner.methods.protocol import Setup
from tuner.stats.arrays import Ints

SURELY = 1e30
PLAY_OFF = 0.1  # of the budget
FIRM_FROM = 0.6  # of the budget: changes pay their full toll
# They stretch the draws, at the start and at the end. A model knows less of an open space.
LISTED_WIDTHS, OPEN_WIDTHS = (1.6, 0.3), (2.3, 0.9)


class Odds:
    def __init__(self, setup: Setup, features: Features, rng: np.random.Generator) -> None:
        self._setup, self._everyone, self._rng = setup, setup.candidates, rng
        self._proposer = Proposer(setup.candidates, features, rng)

    def is_play_off(self, runs_left: int, expected_runs: int) -> bool:
        """A search ends with one, so that its winner has runs of its own."""
        most = BLOCK_SIZES[0] * (self._setup.steps or expected_runs)
        return self._everyone.is_open and runs_left <= min(PLAY_OFF * expected_runs, most)

    def blind(self, allowed: Ints, is_first: bool) -> Pool:
        """Without a model. The baseline and listed candidates come first; then any new points."""
        proposals = self._everyone.points[:0]
        if self._everyone.is_open:
            proposals = self._proposer.blind(4 * BLOCK_SIZES[1])
        favoured = np.full(len(allowed), 1 / SURELY)
        if is_first:
            favoured = SURELY ** (1.0 + (allowed == self._setup.baseline))
        odds = np.append(favoured, np.ones(len(proposals)))
        return Pool(self._everyone, allowed, proposals, odds, self._rng, BLOCK_SIZES[1])

    def play_off(self, contenders: Contenders) -> Pool:
        """The finalists meet on every step. They are chosen anew in each round."""
        finalists = contenders.candidates[contenders.finalists(BLOCK_SIZES[0])]
        odds = 1 + (finalists == contenders.candidates[contenders.leader]) * 1.0
        return Pool(
            self._everyone, finalists, self._everyone.points[:0], odds, self._rng, len(odds)
        )

    def guided(self, belief: Belief, contenders: Contenders, progress: float) -> Pool:
        """Late in the budget a long shot can no longer be confirmed, so the draws narrow.

        Early on, changes that seem idle are free: each run then tells about many parameters.
        """
        points, is_open = self._everyone.points, self._everyone.is_open
        first, last = OPEN_WIDTHS if is_open else LISTED_WIDTHS
        width = first ** (1 - progress) * last**progress
        firmness = min(progress / FIRM_FROM, 1) ** 2
        estimates, proposals = contenders.estimates.plus(firmness * contenders.tolls), points[:0]
        if is_open:
            leaders = points[contenders.candidates[np.argsort(estimates.means)[: BLOCK_SIZES[1]]]]
            proposals = unknown(self._proposer.propose(belief, leaders, width, firmness), points)
            new = belief.at(proposals).plus(firmness * belief.tolls(proposals))
            estimates = estimates.joined(new)
        odds = estimates.chances(int(estimates.means.argmin()), width, self._rng)
        size = int(np.clip(2 / (odds @ odds), *BLOCK_SIZES))  # larger if the odds are spread
        return Pool(self._everyone, contenders.candidates, proposals, odds, self._rng, size)
