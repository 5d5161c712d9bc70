"""What the model says: who leads, who may still be best, and whether that is settled."""

import numpy as np
from scipy.special import ndtr

from tuner.methods.guided.belief import Belief
from tuner.methods.guided.estimates import NO_CHANCE_SD
from tuner.methods.guided.leader import find_leader
from tuner.methods.protocol import Exit, Setup, Standing, StopReason
from tuner.stats.arrays import Bools, Ints

DOUBT = 1.4  # real costs stray from the model further than it expects
MOST_RIVALS = 8
SETTLED_SHARE = 0.01  # of 1 - confidence: looks are many, and tails may be heavy
UNSEEN = 3  # the rule of three: what n runs have not shown may still happen in 3 of n


class Contenders:
    """The candidates that may win: the tried ones that are not `barred`, and some `untried`.

    `barred` follows the columns of the runs, and must leave one. `leader` is a position in
    `candidates`, and `tied` marks those that cost the same wherever both were run.
    """

    def __init__(self, belief: Belief, setup: Setup, barred: Bools, untried: Ints) -> None:
        self._setup, self._runs, self._spreads = setup, belief.runs, belief.spreads.of_rows
        runs, columns = belief.runs, np.flatnonzero(~barred)
        tried, points = belief.tried(), setup.candidates.points
        tolls = belief.tolls(points[runs.column_candidates])
        column, tied = find_leader(runs, tried, tolls, barred, setup)
        self.candidates = np.concatenate([runs.column_candidates[columns], untried])
        self.estimates = tried[columns].joined(belief.untried(untried))
        self.tolls = belief.tolls(points[self.candidates])
        self.leader = int(np.searchsorted(columns, column))
        self.tied = np.concatenate([tied[columns], np.zeros(len(untried), bool)])
        self._gaps_in_sd = self.estimates.gaps_in_sd(self.leader)
        self._leader_runs = int(runs.column_counts[column])

    def finalists(self, count: int) -> Ints:
        """The positions of the most promising, and of the baseline unless it is beaten for sure."""
        merits = self.estimates.means + self.tolls
        is_baseline = self.candidates == self._setup.baseline
        merits[is_baseline & (self._gaps_in_sd < NO_CHANCE_SD)] = -np.inf
        return np.argsort(merits, kind="stable")[:count]

    def standing(self, rng: np.random.Generator) -> Standing:
        """The leader, those tied, and the fewest others that hold the best with confidence."""
        tied = int(self.tied.sum())
        estimates, rivals = self.estimates.plus(self.tolls), np.arange(len(self.candidates))
        if self._setup.candidates.is_open:  # the best of all was never tried, so only they count
            rivals = np.union1d(self.finalists(MOST_RIVALS), np.flatnonzero(self.tied))
        chances = np.zeros(len(self.candidates))
        chances[rivals] = estimates[rivals].chances(
            int(rivals.searchsorted(self.leader)), DOUBT, rng
        )
        chances = np.where(self.tied, chances[self.tied].mean(), chances)
        behind = np.arange(len(chances)) != self.leader
        order = np.lexsort((self.estimates.means, -chances, ~self.tied, behind))
        enough = int(np.searchsorted(np.cumsum(chances[order]), self._setup.confidence)) + 1
        staying, leaving = np.split(order, [max(tied, enough)])
        exits = dict.fromkeys(self.candidates[leaving].tolist(), Exit("unlikely"))
        chances = np.minimum(chances, self._most_certainty())
        return Standing(self.candidates[staying], chances[staying], tied, exits)

    def reason_to_stop(self) -> StopReason | None:
        """None while more runs may well change the winner."""
        if self._setup.candidates.is_open:
            return None
        if len(self.candidates) == 1:
            return "one_survivor"
        setup, risk = self._setup, 1 - self._setup.confidence
        instances = len(setup.instances.shares) if setup.instances else setup.steps or 0
        # A disaster may wait on any instance, and on any seed.
        if self._leader_runs < min(max(round(UNSEEN / risk), instances), setup.steps or np.inf):
            return None
        if ndtr(-self._gaps_in_sd[~self.tied]).sum() > SETTLED_SHARE * risk:
            return None
        return "tie" if self.tied.sum() > 1 else "settled"

    def unmatched(self, allowed: Ints) -> tuple[Ints, Ints]:
        """The candidates that the leader has never beaten or tied, and the steps to meet it on.

        This audit needs no model. A smooth one cannot foresee a lone good candidate among bad
        neighbours, and takes one good run of it for noise. Only steps that decide the mean count.
        The latest come first, which are nearest in time and in effort.
        """
        runs = self._runs
        leaders = runs.beside(self.candidates[self.leader], runs.cost)
        spreads = np.where(np.isnan(leaders[runs.row_starts]), 0, self._spreads)
        is_deciding = 2 * spreads > np.average(spreads, weights=spreads + 1e-12)
        matched = runs.candidates[(runs.cost >= leaders) & is_deciding[runs.rows]]
        return np.setdiff1d(allowed, matched), runs.row_steps[is_deciding][::-1]

    def untested(self, allowed: Ints, expected_runs: int) -> tuple[Ints, Ints]:
        """Those that never had the whole time limit where the leader timed out, and such steps.

        One of them may be the only one to finish there. Such runs get a third of a time budget.
        """
        runs, setup = self._runs, self._setup
        leaders = runs.beside(self.candidates[self.leader], runs.cost)
        is_unsolved = leaders >= (setup.timeout_cost or np.inf)
        tested = np.unique(runs.candidates[is_unsolved & ~runs.capped])
        untested = np.setdiff1d(allowed, tested)
        if setup.cap_limit_s and not setup.runs:
            affordable = expected_runs * np.minimum(runs.cost / setup.cap_limit_s, 1).mean() / 3
            untested = untested[: max(int(affordable) - len(tested), 0)]
        return untested, runs.row_steps[is_unsolved[runs.row_starts]][::-1]

    def _most_certainty(self) -> float:
        """The model knows nothing of disasters that no run has met."""
        if self._leader_runs == self._setup.steps or len(self.candidates) == 1:
            return 1.0
        return max(1 - UNSEEN / self._leader_runs, self._setup.confidence)
