"""The racing methods, by name."""

from collections.abc import Callable

from tuner.methods.classic import rules
from tuner.methods.classic.race import ClassicRace
from tuner.methods.protocol import Method, Setup
from tuner.stats.means import bonferroni, holm

_RULES: dict[str, Callable[[Setup, int], rules.Rule]] = {
    "f-race": lambda setup, _: rules.Friedman(setup),
    "t-race": lambda setup, _: rules.PairedT(setup),
    "t-race-bonferroni": lambda setup, _: rules.PairedT(setup, bonferroni),
    "t-race-holm": lambda setup, _: rules.PairedT(setup, holm),
    "hoeffding": lambda setup, _: rules.Hoeffding(setup),
    "quantile-race": lambda setup, _: rules.Quantile(setup),
    "halving": rules.Halving,
    "brute": lambda setup, _: rules.Rule(setup),
}


def create(name: str, setup: Setup) -> Method:
    if name == "guided":
        from tuner.methods.guided import GuidedRace  # loads scipy.linalg

        return GuidedRace(setup)
    make_rule = _RULES[name]
    return ClassicRace(setup, lambda starters: make_rule(setup, starters), name != "brute")
