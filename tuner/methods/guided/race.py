"""The guided race as a `Method`: rounds of fitting the model and drawing blocks from it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from tuner.methods.guided.kernel import Embedding
from tuner.methods.guided.model import Model, fit_afresh, fit_again
from tuner.methods.guided.proposals import propose, space_filling
from tuner.methods.guided.runs import RunLog
from tuner.methods.guided.schedule import Schedule
from tuner.methods.guided.verdict import (
    Rivals,
    chances_of_best,
    find_rivals,
    reason_to_stop,
    standing_of,
)
from tuner.methods.protocol import Block, History, Outcome, Setup, Standing, no_candidates
from tuner.stats.arrays import Floats, Ints

ROUND_GROWTH = 1.15  # the model is fitted again when the runs have grown by this factor
LARGEST_BLOCK = 16
SMALLEST_BLOCK = 4
MOST_UNTRIED = 600
PLAUSIBLE = 256
FINAL_DRAWS = 2048
WIDTH = 1.0
POWER = 1.0
UNADDED = -1


@dataclass(frozen=True)
class Menu:
    """What the blocks of a round are drawn from."""

    candidates: Ints  # proposals come last, and are UNADDED until they are first drawn
    log_odds: Floats
    proposals: Floats
    block_size: int


class GuidedRace:
    adaptive = True

    def __init__(self, setup: Setup) -> None:
        self.stop_reason: str | None = None
        self._setup = setup
        self._field = setup.field
        self._rng = np.random.default_rng(setup.seed)
        self._embedding = Embedding(setup.field)
        self._log = RunLog()
        self._schedule = Schedule(setup.steps)
        self._excluded = no_candidates()
        self._blocks = 0
        self._pending_runs = 0
        self._model: Model | None = None
        self._next_round = 1  # in runs told
        self._menu: Menu | None = None
        self._standing: Standing | None = None
        self._final: tuple[Model, Rivals | None] | None = None
        self._seems_over = False

    def restore(self, history: History) -> None:
        if len(history.costs):
            self._log.add(history)
            self._rng = np.random.default_rng([self._setup.seed, self._log.count])
            self._schedule.restore(self._log.table())
            self._start_round(self._final_fit()[0])
            self._seems_over = True

    def ask(self, runs_left: int) -> Block | None:
        self.stop_reason = None
        if runs_left <= 0:
            self.stop_reason = "budget"
            return None
        if self._seems_over and (self._pending_runs or self._is_over()):
            return None
        block = self._draw_block(runs_left)
        if block is None and not self._pending_runs:
            self._menu = self._plain_menu()
            block = self._draw_block(runs_left)
            self.stop_reason = None if block else "instances"
        return block

    def wanted(self, block: Block) -> Ints:
        if not len(self._excluded):
            return block.candidates
        return block.candidates[~np.isin(block.candidates, self._excluded)]

    def tell(self, block: Block, outcome: Outcome) -> None:
        self._pending_runs -= len(block.candidates)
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
            seemed_over = self._seems_over
            self._start_round(self._model)
            self._seems_over |= seemed_over

    def standing(self, final: bool = False) -> Standing:
        standing = self._standing
        if final and self._log.count and (rivals := self._final_fit()[1]):
            rng = np.random.default_rng(self._setup.seed)
            everyone = len(rivals.candidates)
            chances = chances_of_best(
                rivals.estimates, rivals.gaps_in_sd, everyone, FINAL_DRAWS, rng
            )
            standing = standing_of(rivals, chances, self._setup.confidence)
        standing = standing or Standing(self._allowed())
        if not len(self._excluded):
            return standing
        exits = standing.exits | dict.fromkeys(self._excluded.tolist(), "excluded")
        return replace(standing, exits=exits)

    def _allowed(self) -> Ints:
        return np.setdiff1d(np.arange(len(self._field.points)), self._excluded, assume_unique=True)

    def _is_over(self) -> bool:
        """Ask the final fit, which a resumed race will repeat exactly, whether to stop."""
        rivals = self._final_fit()[1]
        self.stop_reason = reason_to_stop(rivals, self._setup) if rivals else None
        self._seems_over = self.stop_reason is not None
        return self._seems_over

    def _final_fit(self) -> tuple[Model, Rivals | None]:
        if self._final is None:
            model = fit_afresh(self._log.table(), self._setup, self._embedding)
            self._final = model, self._rivals(model, self._untried(model))
        return self._final

    def _untried(self, model: Model) -> Ints:
        return np.setdiff1d(self._allowed(), model.runs.candidates, assume_unique=True)

    def _rivals(self, model: Model, untried: Ints) -> Rivals | None:
        estimates = model.posterior.untried(self._embedding(self._field.points[untried]))
        barred = np.isin(model.runs.candidates, self._excluded)
        return find_rivals(model, self._setup, barred, untried, estimates)

    def _shortlist(self, model: Model) -> Ints:
        """The untried candidates to weigh in this round: the most promising, and some others."""
        untried = self._untried(model)
        if len(untried) <= 1.5 * MOST_UNTRIED:
            return untried
        means = model.posterior.untried_means(self._embedding(self._field.points[untried]))
        promising, others = np.split(untried[np.argsort(means)], [MOST_UNTRIED * 2 // 3])
        return np.append(promising, self._rng.choice(others, MOST_UNTRIED // 3, replace=False))

    def _start_round(self, model: Model) -> None:
        self._model = model
        self._next_round = int(ROUND_GROWTH * self._log.count) + 1
        rivals = self._rivals(model, self._shortlist(model))
        if rivals is None:
            self._menu = self._standing = None
            return
        self._seems_over = reason_to_stop(rivals, self._setup) is not None
        estimates, gaps = rivals.estimates, rivals.gaps_in_sd
        chances = chances_of_best(estimates, gaps, PLAUSIBLE, 256, self._rng, WIDTH)
        self._standing = standing_of(rivals, chances, self._setup.confidence)
        proposals = self._field.points[:0]
        if self._field.is_open:
            proposals = propose(self._field, model, self._embedding, self._rng)
            estimates = estimates.joined(model.posterior.untried(self._embedding(proposals)))
            gaps = estimates.gaps_in_sd(rivals.leader)
            chances = chances_of_best(estimates, gaps, PLAUSIBLE, 256, self._rng, WIDTH)
        log_odds = POWER * np.logaddexp(np.log(chances + 1e-300), log_ndtr(-gaps) - np.log(256))
        size = int(np.clip(2 / (chances @ chances), SMALLEST_BLOCK, LARGEST_BLOCK))
        candidates = np.append(rivals.candidates, np.full(len(proposals), UNADDED))
        self._menu = Menu(candidates, log_odds, proposals, size)

    def _plain_menu(self) -> Menu:
        """Everyone alike, and the listed candidates of an open field first."""
        listed = self._allowed()
        proposals = self._field.points[:0]
        if self._field.is_open:
            count = max(LARGEST_BLOCK, 5 * self._setup.workers)
            proposals = space_filling(self._field, count, self._rng)
        candidates = np.append(listed, np.full(len(proposals), UNADDED))
        log_odds = np.where(candidates == UNADDED, 0.0, 0.0 if self._blocks else 50.0)
        return Menu(candidates, log_odds, proposals, LARGEST_BLOCK)

    def _draw_block(self, runs_left: int) -> Block | None:
        menu = self._menu = self._menu or self._plain_menu()
        # Adding Gumbel noise and taking the largest draws by the odds, without repeats.
        keys = menu.log_odds + self._rng.gumbel(size=len(menu.log_odds))
        if not self._blocks and not self._log.count and self._setup.baseline is not None:
            keys[menu.candidates == self._setup.baseline] = np.inf
        order = np.argsort(-keys)
        for step in self._schedule.next_steps():
            asked = self._schedule.asked(step)
            free = order[~np.isin(menu.candidates[order], asked)] if len(asked) else order
            candidates = self._admit(menu, free[: min(menu.block_size, runs_left)], asked)
            if len(candidates):
                self._schedule.book(step, candidates)
                self._pending_runs += len(candidates)
                self._blocks += 1
                return Block(self._blocks - 1, step, candidates)
        return None

    def _admit(self, menu: Menu, drawn: Ints, asked: Ints) -> Ints:
        """The candidates for entries of the menu, adding the proposals among them to the field."""
        if not len(menu.proposals):
            return menu.candidates[drawn]
        new = drawn[menu.candidates[drawn] == UNADDED]
        if len(new):
            menu.candidates[new] = self._field.add(menu.proposals[new - len(menu.candidates)])
        # A proposal may turn out to be a known candidate.
        return np.setdiff1d(menu.candidates[drawn], np.append(asked, self._excluded))
