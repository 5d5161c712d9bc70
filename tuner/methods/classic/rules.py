"""The elimination rules of the classic races.

A rule sees a matrix of costs, one row for each step and one column for each survivor. Between two
calls of `forget` the matrix only gains rows, so a rule may keep running sums.
"""

from math import ceil, log2

import numpy as np

from tuner.methods.protocol import ExitReason, Setup
from tuner.stats import means, ranks
from tuner.stats.arrays import Bools, Floats

# Past this many steps, tests that read every row come only after 1% more rows, so that the work
# for each run stays flat.
DENSE_TESTS_UP_TO = 1000


class Rule:
    """Drops nobody, and orders by the mean or the quantile."""

    reason: ExitReason
    stops_at_one = True
    stage_end: int | None = None  # a step at which many are sure to leave, so none should run ahead

    def __init__(self, setup: Setup, starters: int) -> None:
        self.setup = setup
        self.alpha = 1 - setup.confidence
        self.forget()

    def forget(self) -> None:
        """The columns have changed."""
        self.rows_summed = 0
        self.next_full_read = 0

    def is_due(self, rows: int) -> bool:
        """Whether to test after this many steps."""
        after_first = rows - self.setup.first_test
        return after_first >= 0 and after_first % self.setup.block_size == 0

    def losers(self, costs: Floats) -> Bools | None:
        return None

    def scores(self, costs: Floats) -> Floats:
        """Lower is better."""
        if self.setup.quantile is not None:
            return np.quantile(costs, self.setup.quantile, axis=0)
        return costs.mean(axis=0)

    def _may_read_all(self, rows: int) -> bool:
        if rows > DENSE_TESTS_UP_TO and rows < self.next_full_read:
            return False
        self.next_full_read = rows + rows // 100
        return True


class BruteForce(Rule):
    stops_at_one = False


class RankRule(Rule):
    """Orders by the sum of ranks."""

    def scores(self, costs: Floats) -> Floats:
        return ranks.rank_rows(costs).sum(axis=0)


class Friedman(RankRule):
    """Friedman's test with Conover's post-test; for the last two, Wilcoxon's."""

    def losers(self, costs: Floats) -> Bools | None:
        rows, width = costs.shape
        if width == 2:
            return self._loser_of_two(costs)
        if not self.rows_summed:
            self.rank_sums, self.squares = np.zeros(width), 0.0
        new = ranks.rank_rows(costs[self.rows_summed :])
        self.rank_sums += new.sum(axis=0)
        self.squares += float(np.vdot(new, new))
        self.rows_summed = rows
        if ranks.friedman(self.rank_sums, self.squares, rows)[1] >= self.alpha:
            return None
        self.reason = "friedman"
        difference = ranks.conover_difference(self.rank_sums, self.squares, rows, self.alpha)
        return self.rank_sums - self.rank_sums.min() > difference

    def _loser_of_two(self, costs: Floats) -> Bools | None:
        if not self._may_read_all(len(costs)):
            return None
        differences = costs[:, 0] - costs[:, 1]
        if ranks.wilcoxon(differences) >= self.alpha:
            return None
        self.reason = "wilcoxon"
        first_wins = ranks.signed_rank_sum(differences) < 0
        return np.array([not first_wins, first_wins])


class PairedT(Rule):
    """Tests each survivor against the one with the best mean."""

    reason = "t_test"

    @staticmethod
    def correct(p_values: Floats) -> Floats:
        return p_values

    def losers(self, costs: Floats) -> Bools | None:
        if not self.rows_summed:
            self._sum_against(int(costs.mean(axis=0).argmin()), costs)
        else:
            self._add(costs)
            if self.sums.min() < 0:
                self._sum_against(int(self.sums.argmin()), costs)
        return self.correct(means.paired_t(self.sums, self.squares, len(costs))) < self.alpha

    def _sum_against(self, leader: int, costs: Floats) -> None:
        self.leader, self.rows_summed = leader, 0
        self.sums, self.squares = np.zeros((2, costs.shape[1]))
        self._add(costs)

    def _add(self, costs: Floats) -> None:
        new = costs[self.rows_summed :]
        differences = new - new[:, self.leader, None]
        self.sums += differences.sum(axis=0)
        self.squares += (differences * differences).sum(axis=0)
        self.rows_summed = len(costs)


class BonferroniT(PairedT):
    correct = staticmethod(means.bonferroni)


class HolmT(PairedT):
    correct = staticmethod(means.holm)


class Hoeffding(Rule):
    reason = "hoeffding"

    def losers(self, costs: Floats) -> Bools | None:
        assert self.setup.cost_range is not None
        if not self._may_read_all(len(costs)):
            return None
        margin = means.hoeffding_margin(self.setup.cost_range, len(costs), self.alpha)
        mean = costs.mean(axis=0)
        return mean - margin > mean.min() + margin


class Quantile(Rule):
    """A candidate with a worse quantile than the leader's exceeds that value more often."""

    reason = "sign_test"

    def losers(self, costs: Floats) -> Bools | None:
        if not self._may_read_all(len(costs)):
            return None
        quantiles = self.scores(costs)
        leader = int(quantiles.argmin())
        above = costs > quantiles[leader]
        losses = (above & ~above[:, leader, None]).sum(axis=0)
        wins = (~above & above[:, leader, None]).sum(axis=0)
        is_worse = (losses > wins) & (quantiles > quantiles[leader])
        return is_worse & (means.sign_test(wins, losses) < self.alpha)


class Halving(RankRule):
    """Gives each stage an equal share of the budget, then drops the worse half by rank."""

    reason = "worse_half"

    def __init__(self, setup: Setup, starters: int) -> None:
        super().__init__(setup, starters)
        assert setup.runs is not None
        self.runs_left = setup.runs
        self._plan_stage(0, starters)

    def is_due(self, rows: int) -> bool:
        return rows == self.stage_end

    def losers(self, costs: Floats) -> Bools | None:
        scores, mean = self.scores(costs), costs.mean(axis=0)
        order = np.lexsort((mean, scores))
        losing = np.zeros(len(order), dtype=bool)
        losing[order[ceil(len(order) / 2) :]] = True
        losing &= (scores != scores[order[0]]) | (mean != mean[order[0]])  # a tie is no loss
        self._plan_stage(len(costs), int((~losing).sum()))
        return losing

    def _plan_stage(self, rows: int, survivors: int) -> None:
        stages = max(ceil(log2(max(survivors, 1))), 1)
        length = self.runs_left // (stages * max(survivors, 1))
        if self.setup.steps is not None:  # leave the later stages their share of the instances
            length = min(length, (self.setup.steps - rows) // stages)
        self.stage_end = rows + max(length, 1)
        self.runs_left -= max(length, 1) * survivors
