"""How much work goes into the model, and how widely the race looks."""

from dataclasses import dataclass

from tuner.methods.protocol import EncodedCandidates


@dataclass(frozen=True)
class Care:
    round_growth: float  # a round lasts for this share of the runs so far
    anchors: int
    kernel_growth: float  # the kernel is fitted again when the runs have grown by this factor
    kernel_sample: int  # candidates
    kernel_effort: int  # evaluations of the likelihood
    first_width: float  # draws from the model are stretched by this at the start of the budget
    last_width: float
    knee: float  # where scores turn logarithmic, see `scores`


# Late in the budget, a long shot can no longer be confirmed, so the draws narrow.
LISTED = Care(0.3, 180, 2.0, 180, 6, first_width=1.6, last_width=0.3, knee=0.1)
# A model of an open field knows little of what it has not seen, and is too sure of that little.
# A low knee would turn the smooth bottom that it searches for into a spike.
OPEN = Care(0.17, 300, 1.4, 360, 10, first_width=4.0, last_width=1.0, knee=1.0)


def care_for(field: EncodedCandidates) -> Care:
    return OPEN if field.is_open else LISTED
