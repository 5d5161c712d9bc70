"""The guided race as a `Method`: rounds of fitting the model and drawing blocks from it."""

from dataclasses import replace

import numpy as np

from tuner.methods.guided.audit import AMPLE_RUNS_PER_CANDIDATE, unmatched
from tuner.methods.guided.care import care_for
from tuner.methods.guided.kernel import Embedding
from tuner.methods.guided.menu import Menu, blind_menu, guided_menu
from tuner.methods.guided.model import Model, fit_afresh, fit_again
from tuner.methods.guided.runs import RunLog
from tuner.methods.guided.schedule import Schedule
from tuner.methods.guided.verdict import Rivals, find_rivals, reason_to_stop, standing_of
from tuner.methods.protocol import Block, History, Outcome, Setup, Standing, no_candidates
from tuner.stats.arrays import Ints

LONGEST_ROUND = 0.1  # of the budget
FEWEST_WAVES = 4
ALWAYS_PENDING = 32  # runs
MOST_UNTRIED = 600
LIFTED_SURVIVORS = 3
SURELY = 100.0  # log odds


class GuidedRace:
    adaptive = True

    def __init__(self, setup: Setup) -> None:
        self.stop_reason: str | None = None
        self._setup = setup
        self._rng = np.random.default_rng(setup.seed)
        self._embedding = Embedding(setup.field)
        self._log = RunLog()
        self._schedule = Schedule(setup)
        self._excluded = no_candidates()
        self._runs_left = 0
        self._next_round = 1  # in runs told
        self._model: Model | None = None
        self._rivals: Rivals | None = None
        self._standing: Standing | None = None
        self._menu: Menu | None = None
        self._may_be_over = self._is_audit_due = False
        self._final: tuple[Model, Rivals | None] | None = None

    def restore(self, history: History) -> None:
        if len(history.costs):
            self._log.add(history)
            self._rng = np.random.default_rng([self._setup.seed, self._log.count])
            self._schedule.restore(self._log.table())
            self._start_round(self._final_fit()[0])
            self._may_be_over = True

    def ask(self, runs_left: int) -> Block | None:
        self._runs_left = runs_left
        self.stop_reason = None if runs_left > 0 else "budget"
        if self.stop_reason:
            return None
        if self._is_far_ahead():
            return None
        if self._may_be_over and (self._schedule.pending_runs or self._is_over()):
            if self._schedule.pending_runs or not (block := self._audit(*self._final_fit())):
                return None
            self.stop_reason = None
            return block
        block = self._audit_if_due() or self._lift_for_leaders() or self._draw_block()
        if block is None and not self._schedule.pending_runs:
            block = self._last_resort()
            self.stop_reason = None if block else "instances"
        return block

    def wanted(self, block: Block) -> Ints:
        if not len(self._excluded):
            return block.candidates
        return block.candidates[~np.isin(block.candidates, self._excluded)]

    def tell(self, block: Block, outcome: Outcome) -> None:
        self._schedule.close(block, outcome)
        if not len(outcome.candidates):
            return
        steps = np.full(len(outcome.candidates), block.step)
        self._log.add(History(steps, outcome.candidates, outcome.costs, outcome.capped))
        self._final = None
        if self._log.count >= self._next_round:
            runs = self._log.table()
            self._start_round(fit_again(runs, self._setup, self._embedding, self._model))

    def exclude(self, candidates: Ints) -> None:
        self._excluded = np.union1d(self._excluded, candidates).astype(np.int64)
        self._final = self._menu = None
        if self._model:
            self._start_round(self._model)
            self._may_be_over = True

    def standing(self, final: bool = False) -> Standing:
        standing = self._standing
        if final and self._log.count and (rivals := self._final_fit()[1]):
            rng = np.random.default_rng(self._setup.seed)
            standing = standing_of(rivals, self._setup.confidence, rng, final)
        standing = standing or Standing(self._allowed())
        if not len(self._excluded):
            return standing
        exits = standing.exits | dict.fromkeys(self._excluded.tolist(), "excluded")
        return replace(standing, exits=exits)

    def _expected_runs(self) -> int:
        return self._log.count + self._schedule.pending_runs + self._runs_left

    def _start_round(self, model: Model) -> None:
        told = self._log.count
        length = min(
            care_for(self._setup.field).round_growth * told, LONGEST_ROUND * self._expected_runs()
        )
        self._next_round = told + int(length) + 1
        self._model, self._menu, self._standing = model, None, None
        self._rivals = self._find_rivals(model, self._shortlist(model))
        field, runs = self._setup.field, self._expected_runs()
        is_ample = not field.is_open and runs >= AMPLE_RUNS_PER_CANDIDATE * len(field.points)
        self._is_audit_due = is_ample and 3 * told >= runs
        if self._rivals:
            self._may_be_over = reason_to_stop(self._rivals, self._setup) is not None
            self._standing = standing_of(self._rivals, self._setup.confidence, self._rng, False)

    def _is_far_ahead(self) -> bool:
        """Better idle workers than a budget that is spent before the model has seen any of it."""
        most = max((self._setup.runs or np.inf) / FEWEST_WAVES, ALWAYS_PENDING)
        return self._schedule.pending_runs >= most

    def _is_over(self) -> bool:
        """Only the final fit may stop the race, since a resumed race repeats it exactly."""
        rivals = self._final_fit()[1]
        self.stop_reason = reason_to_stop(rivals, self._setup) if rivals else None
        self._may_be_over = self.stop_reason is not None
        return self._may_be_over

    def _audit_if_due(self) -> Block | None:
        is_due, self._is_audit_due = self._is_audit_due, False
        return self._audit(self._model, self._rivals) if is_due and self._model else None

    def _audit(self, model: Model, rivals: Rivals | None) -> Block | None:
        if rivals is None:
            return None
        leader = int(rivals.candidates[rivals.leader])
        doubted, steps = unmatched(model.runs, leader, self._allowed())
        return self._schedule.joining_block(doubted, steps, self._runs_left)

    def _final_fit(self) -> tuple[Model, Rivals | None]:
        if self._final is None:
            model = fit_afresh(self._log.table(), self._setup, self._embedding)
            self._final = model, self._find_rivals(model, self._untried(model))
        return self._final

    def _find_rivals(self, model: Model, untried: Ints) -> Rivals | None:
        estimates = model.posterior.untried(self._embedding.of(untried))
        barred = np.isin(model.runs.candidates, self._excluded)
        return find_rivals(model, self._setup, barred, untried, estimates)

    def _allowed(self) -> Ints:
        everyone = np.arange(len(self._setup.field.points))
        return np.setdiff1d(everyone, self._excluded, assume_unique=True)

    def _untried(self, model: Model) -> Ints:
        return np.setdiff1d(self._allowed(), model.runs.candidates, assume_unique=True)

    def _shortlist(self, model: Model) -> Ints:
        """The untried candidates to weigh in this round: the most promising, and some others."""
        untried = self._untried(model)
        if len(untried) <= 1.5 * MOST_UNTRIED:
            return untried
        means = model.posterior.untried_means(self._embedding.of(untried))
        promising, others = np.split(untried[np.argsort(means)], [MOST_UNTRIED * 2 // 3])
        return np.append(promising, self._rng.choice(others, MOST_UNTRIED // 3, replace=False))

    def _draw_block(self) -> Block | None:
        self._menu = self._menu or self._guided_menu() or self._blind_menu()
        block = self._schedule.next_block(self._menu, self._excluded, self._runs_left, self._rng)
        if not self._rivals:
            self._menu = None  # the next block needs other points, and favours nobody
        return block

    def _guided_menu(self) -> Menu | None:
        if not (self._model and self._rivals):
            return None
        progress = self._log.count / self._expected_runs()
        field = self._setup.field
        return guided_menu(field, self._embedding, self._model, self._rivals, progress, self._rng)

    def _blind_menu(self) -> Menu:
        """The baseline and listed candidates come first; after that, any new points."""
        listed = self._allowed()
        favoured = np.full(len(listed), -SURELY)
        if self._schedule.is_new:
            favoured = SURELY * (1 + (listed == self._setup.baseline))
        return blind_menu(self._setup.field, listed, favoured, self._rng)

    def _lift_for_leaders(self) -> Block | None:
        if not (self._model and self._standing):
            return None
        leaders = self._standing.survivors[:LIFTED_SURVIVORS]
        return self._schedule.lifting_block(self._model.runs, leaders)

    def _last_resort(self) -> Block | None:
        """The round's menu is used up: take anyone with a step to join, or a cap to lift."""
        self._menu = self._blind_menu()
        return self._draw_block() or self._schedule.lifting_block(
            self._log.table(), self._allowed()
        )
