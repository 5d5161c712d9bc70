"""Every setting of the guided race, with what it is for.

The values were chosen on the cost tables and spaces in `benchmarks/`: measure there after a change.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class GuidedSettings:
    """The defaults suit a listed space. `OPEN_SPACE` has those for one that is searched."""

    # Rounds. A fit costs far more than a block, and a few more runs hardly change it.
    round_growth: float = 0.3  # a round lasts for this share of the runs so far
    longest_round: float = 0.1  # of the budget, so that its end is not spent on a stale fit
    most_pending: float = 0.25  # of a budget in runs: better idle workers than blind spending
    always_pending: int = 32  # runs, so that a tiny budget can still use a few workers
    most_untried: int = 600  # weighed in a round, a third at random; this bounds a round's time
    audit_runs_per_candidate: int = 20  # from such a budget, the audit costs a few percent at most
    audit_from: float = 1 / 3  # of the budget; before that, the leader changes too often

    # Sampling. Late in the budget a long shot can no longer be confirmed, so the draws narrow.
    widths: tuple[float, float] = (1.6, 0.3)  # they stretch draws, at the start and at the end
    final_from: float = 0.8  # of the budget: no more proposals, so the winner has runs of its own
    final_widths: tuple[float, float] = (1.6, 0.3)  # with no proposals, any space is a listed one
    smallest_block: int = 4  # a step's level is unknown, which costs one run of each block
    largest_block: int = 8  # larger ones would see too few instances
    runs_per_contender: float = 2.0  # in a block, so that outsiders get runs too

    # Chances of being best
    plausible: int = 256  # candidates in the draws of a round; the final look takes all
    draws: int = 256  # in a round: enough for sampling weights
    final_draws: int = 2048  # for chances that are shown, good to about 1%
    no_chance_sd: float = 4.0  # this far behind the leader, a candidate would win no draw
    doubt: float = 1.2  # real costs stray from the model further than it expects
    settled_share: float = 0.01  # of 1 - confidence: looks are many, and tails may be heavy

    # Scores
    knee: float = 0.1  # where scores turn logarithmic, so that bad runs do not drown the good
    step_weight_power: float = 0.75  # lower is steadier, but overlooks rare disasters
    least_scale: float = 0.1  # of the usual one, or a step of near ties would be blown up
    scale_window: tuple[float, int] = (0.3, 5)  # near steps had like candidates; see `nearby_sums`
    size_floor: float = 0.05  # of the typical cost or spread, to keep their logarithms finite
    size_slope_gain: float = 1.3  # noisy costs flatten the fitted slope of spread on size
    size_trust: float = 2.0  # a size that explains half of the spreads is believed in full
    hopeless_gap: float = 100.0  # costs this far beyond all others stand for "infeasible"
    hopeless_evidence: tuple[float, int] = (0.25, 25)  # the others' share and runs; few may be luck
    finalists: int = 8  # the most-run candidates, whose order the step weights must get right

    # The Gaussian process
    anchors: int = 180  # candidates at which it is exact; a fit is cubic in these
    kernel_growth: float = 2.0  # the kernel is slow to fit: again when the runs have grown so much
    kernel_sample: int = 180  # candidates; that fit is cubic in these
    kernel_effort: int = 6  # evaluations of the likelihood; the next fit goes on from there
    frequencies: tuple[float, float] = (2.5, 6.0)  # radians over a range: a trend and a bend
    frequency_shares: tuple[float, float] = (0.85, 0.15)  # most effects are trends
    most_named_numbers: int = 24  # a list of numbers up to this long may really be one of names
    named_number_share: float = 0.15  # but it seldom is
    most_code_columns: int = 72  # more values get random codes, which bounds the embedding
    prior_own: float = 0.03  # a candidate's variance that its parameters do not explain
    prior_total_relevance: float = 2.0  # split among parameters: of many, most matter little
    prior_most_relevance: float = 0.4  # for each, so that few parameters still share evidence
    prior_log_sd: float = 1.3  # of the two variances: wide, since the data soon tell them
    log_bounds: tuple[float, float] = (-7, 5)  # around the prior, to keep matrices well-conditioned
    first_noise: float = 0.6  # of a score's variance, before any fit has told
    least_noise: float = 1e-6  # a deterministic solver would give a singular matrix
    noise_window: tuple[float, int] = (0.5, 8)  # candidates about as good are about as noisy
    noise_prior_runs: tuple[int, int, int] = (3, 5, 20)  # to move all, such peers, and one of them
    noise_trust: float = 0.7  # a candidate that has been steady so far may only have been lucky

    # Proposals, by a short evolution on the model: it costs no runs, but time in every round.
    parents: int = 24  # each is the best under a draw of its own, which keeps them varied
    widest_draw: float = 2.0  # these draws range from the mean to this many standard deviations
    generations: int = 5  # few, since the model's own optimum is only a guess
    brood: int = 150  # in each generation: several for each parent
    kept: int = 20  # of each brood besides its best, in case the model ranks them wrongly
    scattered: int = 40  # anywhere, in case it is wrong about a whole region
    crossover: float = 0.25  # of parameters from the second parent; a child stays near the first
    most_changed: float = 0.7  # of parameters; the least is about one, and all between occur
    moves: tuple[float, float] = (0.03, 0.5)  # of a range: small ones refine, large ones explore
    least_move: float = 0.7  # of the gap between listed values, or a move would round to none

    # Capping
    best_time_factor: float = 2.0  # a winner is seldom so much slower than its step's best
    slack: float = 0.05  # of the mean best time, so that a quick step caps nothing that matters
    least_cap: float = 0.001  # of the time limit; shorter times are mostly noise
    patience_runs: float = 30.0  # so many runs double a candidate's caps: it has earned them
    raised_survivors: int = 3  # leaders that repeat their capped runs, so their means are true
    raise_factor: float = 5.0  # large, so that the repeats waste a small share of the time
    unseen_slowness: float = 2.0  # times the slowest run: a bound that nothing passed is not tight
    cheapness_power: float = 0.25  # quick steps get larger blocks, gently: they decide little
    cheapness_bounds: tuple[float, float] = (0.3, 3.0)  # no step is skipped or takes all the runs


# A model of an open space knows little of what it has not seen, and is too sure of that little.
# A low knee would turn the smooth bottom that it searches for into a spike.
OPEN_SPACE = GuidedSettings(
    round_growth=0.17,
    widths=(4.0, 1.0),
    knee=1.0,
    anchors=300,
    kernel_growth=1.4,
    kernel_sample=360,
    kernel_effort=10,
)
