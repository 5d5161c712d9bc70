"""The guided race as a `Method`: rounds of fitting the model and drawing blocks from it."""

import numpy as np

from tuner.methods.guided.belief import Belief
from tuner.methods.guided.contenders import Contenders
from tuner.methods.guided.features import Features
from tuner.methods.guided.odds import Odds
from tuner.methods.guided.sampling import Pool
from tuner.methods.guided.schedule import Schedule
from tuner.methods.protocol import Block, Method, Setup, Standing, no_candidates
from tuner.runs import RunLog, RunTable
from tuner.stats.arrays import Ints

# A fit costs far more than a block, so a round lasts for a share of the runs so far, but at most
# for a share of the budget.
ROUND_GROWTH, LONGEST_ROUND = 0.17, 0.04
MOST_PENDING, ALWAYS_PENDING = 0.25, 32  # of the budget, and runs: better idle than blind workers
MOST_UNTRIED = 600  # listed candidates that a round weighs, which bounds its time
AUDIT_RUNS = 8  # for each candidate: from such a budget, the audit costs about an eighth at most
RAISE_FROM = 0.8  # of the budget: the leader repeats its capped runs, so that its mean is true


class GuidedRace(Method):
    def __init__(self, setup: Setup) -> None:
        self._setup, self._everyone = setup, setup.candidates
        self._features = Features(setup.candidates)
        self._rng = np.random.default_rng(setup.seed)
        self._log = RunLog()
        self._schedule = Schedule(setup)
        self._excluded = no_candidates()
        self._listed = setup.listed  # until they have been asked
        self._runs_left = 0
        self._next_round = 1  # in runs told
        self._belief: Belief | None = None  # this and the next four are the round's
        self._contenders: Contenders | None = None
        self._standing: Standing | None = None
        self._pool: Pool | None = None
        self._may_be_over = self._is_audit_due = False
        self._final: tuple[RunTable, Belief] | None = None

    def restore(self, runs: RunTable) -> None:
        if len(runs):
            self._log.add(runs)
            self._rng = np.random.default_rng([self._setup.seed, self._log.count])
            self._schedule.restore(self._log.table())
            self._start_round(self._final_belief(self._log.table()))
            self._may_be_over = True

    def ask(self, runs_left: int) -> Block | None:
        self._runs_left = runs_left
        self._schedule.progress = self._log.count / max(self._expected_runs(), 1)
        self.stop_reason = None if runs_left > 0 else "budget"
        if self.stop_reason or self._is_far_ahead():
            return None
        if self._listed and not self._schedule.is_new:
            self._enter_listed()
        if block := self._schedule.planned_block(self._excluded, runs_left):
            return block
        if self._may_be_over and not self._everyone.is_open:
            if self._schedule.pending_runs:
                return None
            # Only the final fit may stop the race, since a resumed race repeats it exactly.
            final = self._final_contenders(self._log.table())
            if reason := final and final.reason_to_stop():
                block = self._audit(final)
                self.stop_reason = None if block else reason
                return block
            self._may_be_over = False
        block = self._audit_if_due() or self._raise_leaders_cap() or self._draw_block()
        if block is None and not self._schedule.pending_runs:
            block = self._last_resort()
            self.stop_reason = None if block else "instances"
        return block

    def wanted(self, block: Block) -> Ints:
        if not len(self._excluded):
            return block.candidates
        return block.candidates[~np.isin(block.candidates, self._excluded)]

    def tell(self, block: Block, runs: RunTable) -> None:
        self._schedule.close(block, runs)
        if len(runs):
            self._log.add(runs)
            if self._log.count >= self._next_round:
                belief = Belief(self._setup, self._features, self._log.table(), self._belief)
                self._start_round(belief)

    def exclude(self, candidates: Ints) -> None:
        self._excluded = np.union1d(self._excluded, candidates).astype(np.int64)
        self._pool = None
        if self._belief:
            self._weigh(self._belief)
            self._may_be_over = True

    def standing(self) -> Standing:
        return self._standing or Standing(self._allowed())

    def final_standing(self, runs: RunTable) -> Standing:
        if len(runs) and (final := self._final_contenders(runs)):
            return final.standing(np.random.default_rng(self._setup.seed))
        return Standing(self._allowed())

    def _expected_runs(self) -> int:
        return self._log.count + self._schedule.pending_runs + self._runs_left

    def _start_round(self, belief: Belief) -> None:
        told, expected = self._log.count, self._expected_runs()
        self._next_round = told + int(min(ROUND_GROWTH * told, LONGEST_ROUND * expected)) + 1
        self._belief, self._pool = belief, None
        self._schedule.allocation.spreads = belief.spreads
        is_ample = expected >= AUDIT_RUNS * len(self._everyone.points)
        # Early on, the leader changes too often.
        self._is_audit_due = is_ample and not self._everyone.is_open and 3 * told >= expected
        self._weigh(belief)

    def _weigh(self, belief: Belief) -> None:
        self._contenders = self._find_contenders(belief, self._shortlist(belief))
        self._standing = self._contenders.standing(self._rng) if self._contenders else None
        self._may_be_over = bool(self._contenders and self._contenders.reason_to_stop())

    def _is_far_ahead(self) -> bool:
        most = MOST_PENDING * (self._setup.runs or np.inf)
        return self._schedule.pending_runs >= max(most, ALWAYS_PENDING)

    def _enter_listed(self) -> None:
        """The model would pass over a candidate that it thinks little of."""
        listed, self._listed = np.setdiff1d(self._listed, self._excluded), ()
        leader = self.standing().survivors[:1]
        self._schedule.plan_entering(listed.astype(np.int64), leader)

    def _audit_if_due(self) -> Block | None:
        is_due, self._is_audit_due = self._is_audit_due, False
        return self._audit(self._contenders) if is_due else None

    def _audit(self, contenders: Contenders | None) -> Block | None:
        if contenders is None:
            return None
        self._schedule.plan_joining(*contenders.unmatched(self._allowed()))
        self._schedule.plan_joining(*contenders.untested(self._allowed(), self._expected_runs()))
        return self._schedule.planned_block(self._excluded, self._runs_left)

    def _final_belief(self, runs: RunTable) -> Belief:
        if self._final is None or self._final[0] != runs:
            self._final = runs, Belief.afresh(self._setup, self._features, runs)
        return self._final[1]

    def _final_contenders(self, runs: RunTable) -> Contenders | None:
        belief = self._final_belief(runs)
        return self._find_contenders(belief, self._untried(belief))

    def _find_contenders(self, belief: Belief, untried: Ints) -> Contenders | None:
        """None if no candidate that may win has been run."""
        barred = np.isin(belief.runs.column_candidates, self._excluded)
        return None if barred.all() else Contenders(belief, self._setup, barred, untried)

    def _allowed(self) -> Ints:
        everyone = np.arange(len(self._everyone.points))
        return np.setdiff1d(everyone, self._excluded, assume_unique=True)

    def _untried(self, belief: Belief) -> Ints:
        """In an open space, proposals take their place, unless the user has named them."""
        allowed = self._allowed()
        if self._everyone.is_open:
            allowed = allowed[np.isin(allowed, self._setup.named)]
        return np.setdiff1d(allowed, belief.runs.column_candidates, assume_unique=True)

    def _shortlist(self, belief: Belief) -> Ints:
        """The untried candidates to weigh in this round: the most promising, and some others."""
        untried = self._untried(belief)
        if len(untried) <= 1.5 * MOST_UNTRIED:  # ranking them would take longer than it saves
            return untried
        ranked = untried[np.argsort(belief.untried(untried, draws=0).means)]
        promising, others = np.split(ranked, [MOST_UNTRIED * 2 // 3])
        return np.append(promising, self._rng.choice(others, MOST_UNTRIED // 3, replace=False))

    def _draw_block(self) -> Block | None:
        odds = Odds(self._setup, self._features, self._rng)
        if not (self._belief and self._contenders):
            return self._next_block(odds.blind(self._allowed(), self._schedule.is_new))
        is_play_off = odds.is_play_off(self._runs_left, self._expected_runs())
        if is_play_off and (block := self._next_block(odds.play_off(self._contenders))):
            return block
        # A pool is used up when all in it have run on every step.
        if self._pool and (block := self._next_block(self._pool)):
            return block
        if self._pool and not self._everyone.is_open:
            return None
        self._pool = odds.guided(self._belief, self._contenders, self._schedule.progress)
        return self._next_block(self._pool)

    def _next_block(self, pool: Pool) -> Block | None:
        return self._schedule.next_block(pool, self._excluded, self._runs_left)

    def _raise_leaders_cap(self) -> Block | None:
        if not (self._belief and self._standing) or self._schedule.progress < RAISE_FROM:
            return None
        return self._schedule.raising_block(self._belief.runs, self._standing.survivors[:1])

    def _last_resort(self) -> Block | None:
        """The round's candidates are used up: take anyone with a step to join or a cap to raise."""
        self._pool = Odds(self._setup, self._features, self._rng).blind(self._allowed(), False)
        block = self._next_block(self._pool)
        return block or self._schedule.raising_block(self._log.table(), self._allowed())
