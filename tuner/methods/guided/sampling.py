"""Which candidates to run: weights from the model, and random draws by those weights."""

import numpy as np
from scipy.special import log_ndtr

from tuner.methods.guided.contenders import chances_of_best
from tuner.methods.guided.protocol import Estimates
from tuner.methods.guided.settings import GuidedSettings
from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Floats, Ints

UNADDED = -1


class SamplingWeights:
    """What the blocks of one round are drawn from.

    `log_odds` has an entry for each of the `known` candidates, and then for each proposal. A
    proposal becomes a candidate when it is first drawn.
    """

    def __init__(
        self, everyone: EncodedCandidates, known: Ints, proposals: Floats, log_odds: Floats
    ) -> None:
        self._everyone, self.proposals, self.log_odds = everyone, proposals, log_odds
        self.candidates = np.append(known, np.full(len(proposals), UNADDED))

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
            self.candidates[new] = self._everyone.add(self.proposals[new - len(self.candidates)])
        # A proposal may turn out to be a known candidate.
        distinct = np.array(list(dict.fromkeys(self.candidates[entries].tolist())), dtype=np.int64)
        return distinct[~np.isin(distinct, barred)]


def thompson_odds(
    estimates: Estimates,
    leader: int,
    width: float,
    settings: GuidedSettings,
    rng: np.random.Generator,
) -> Floats:
    """The logarithm of each one's chance of being best, in draws stretched by `width`."""
    gaps_in_sd = estimates.gaps_in_sd(leader) / width
    chances = chances_of_best(estimates, gaps_in_sd, width, settings, rng)
    # Those that won no draw are ranked by their chance against the leader alone.
    return np.logaddexp(np.log(chances + 1e-300), log_ndtr(-gaps_in_sd) - np.log(settings.draws))


def block_size(log_odds: Floats, settings: GuidedSettings) -> int:
    """Larger when the odds are spread over many."""
    odds = np.exp(log_odds - log_odds.max())
    runs = settings.runs_per_contender * (odds.sum() ** 2 / (odds @ odds))
    return int(np.clip(runs, settings.smallest_block, settings.largest_block))
