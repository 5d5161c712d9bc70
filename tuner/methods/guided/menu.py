"""Which candidates to run: odds from the model, and random draws by those odds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from tuner.methods.guided.care import LISTED, care_for
from tuner.methods.guided.kernel import Embedding
from tuner.methods.guided.model import Model
from tuner.methods.guided.proposals import propose, space_filling
from tuner.methods.guided.verdict import DRAWS_AT_ONCE, PLAUSIBLE, Rivals, chances_of_best
from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Floats, Ints

LARGEST_BLOCK = 8
SMALLEST_BLOCK = 4
UNADDED = -1
FINAL_FROM = 0.8  # of the budget: no more proposals, so that the winner has runs of its own


@dataclass(frozen=True)
class Menu:
    """What the blocks of one round are drawn from."""

    field: EncodedCandidates
    candidates: Ints  # the proposals come last, and are UNADDED until they are first drawn
    log_odds: Floats
    proposals: Floats
    block_size: int

    def shuffled(self, rng: np.random.Generator) -> Ints:
        """All entries, as if drawn one by one by their odds (the Gumbel trick)."""
        return np.argsort(-self.log_odds - rng.gumbel(size=len(self.log_odds)))

    def take(self, entries: Ints, count: int, barred: Ints) -> Ints:
        """The first `count` entries that are not barred, as candidates, the likeliest first."""
        if len(barred):
            entries = entries[~np.isin(self.candidates[entries], barred)]
        entries = entries[:count]
        entries = entries[np.argsort(-self.log_odds[entries], kind="stable")]
        if not len(self.proposals):
            return self.candidates[entries]
        new = entries[self.candidates[entries] == UNADDED]
        if len(new):
            self.candidates[new] = self.field.add(self.proposals[new - len(self.candidates)])
        # A proposal may turn out to be a known candidate.
        distinct = np.array(list(dict.fromkeys(self.candidates[entries].tolist())), dtype=np.int64)
        return distinct[~np.isin(distinct, barred)]


def blind_menu(
    field: EncodedCandidates, listed: Ints, favoured: Floats, rng: np.random.Generator
) -> Menu:
    """For when there is no model. `favoured` has the log odds of the listed candidates."""
    proposals = field.points[:0]
    if field.is_open:
        proposals = space_filling(field, LARGEST_BLOCK, rng)
    candidates = np.append(listed, np.full(len(proposals), UNADDED))
    log_odds = np.append(favoured, np.zeros(len(proposals)))
    return Menu(field, candidates, log_odds, proposals, LARGEST_BLOCK)


def guided_menu(
    field: EncodedCandidates,
    embedding: Embedding,
    model: Model,
    rivals: Rivals,
    progress: float,
    rng: np.random.Generator,
) -> Menu:
    """Thompson sampling: a candidate's odds are its chance of being best."""
    estimates, gaps_in_sd, proposals = rivals.estimates, rivals.gaps_in_sd, field.points[:0]
    care = care_for(field) if progress < FINAL_FROM else LISTED
    if field.is_open and progress < FINAL_FROM:
        proposals = propose(field, model, embedding, rng)
        estimates = estimates.joined(model.posterior.untried(embedding(proposals)))
        gaps_in_sd = estimates.gaps_in_sd(rivals.leader)
    width = care.first_width ** (1 - progress) * care.last_width**progress
    chances = chances_of_best(estimates, gaps_in_sd / width, PLAUSIBLE, DRAWS_AT_ONCE, rng, width)
    # Those that won no draw are ranked by their chance against the leader alone.
    outside = log_ndtr(-gaps_in_sd / width) - np.log(DRAWS_AT_ONCE)
    log_odds = np.logaddexp(np.log(chances + 1e-300), outside)
    odds = np.exp(log_odds - log_odds.max())
    contenders = odds.sum() ** 2 / (odds @ odds)
    size = int(np.clip(2 * contenders, SMALLEST_BLOCK, LARGEST_BLOCK))
    candidates = np.append(rivals.candidates, np.full(len(proposals), UNADDED))
    return Menu(field, candidates, log_odds, proposals, size)
