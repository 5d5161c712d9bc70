"""New points for a space that cannot be listed: a short evolution on draws from the model."""

import numpy as np

from tuner.methods.guided.belief import Belief
from tuner.methods.guided.features import Features
from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Bools, Floats

PARENTS = 32  # each is the best under a draw of its own, which keeps them varied
BROOD = 128
GENERATIONS = 5
SPARE = 12  # of each brood besides its best, in case the model ranks them wrongly
PROBES = 24  # values of each parameter that a draw is tried at
MOVES = 0.02, 0.5  # of an axis: small ones refine, large ones explore


class Proposer:
    """It prefers no distance from the defaults. The model's draws choose among all distances."""

    def __init__(
        self, everyone: EncodedCandidates, features: Features, rng: np.random.Generator
    ) -> None:
        self._everyone, self._rng = everyone, rng
        self._features, self._axes = features, features.axes

    def blind(self, count: int) -> Floats:
        """Before any result: from a few changes of the defaults to all."""
        places = self._evenly(count)
        kept = ~self._some(count, 6) & self._axes.has_default
        return self._legal(np.where(kept, self._axes.origin_place, places))

    def propose(self, belief: Belief, leaders: Floats, width: float, firmness: float) -> Floats:
        """Legal points, each of which is good under some draw. `firmness` scales the toll."""
        widths = np.linspace(0, width, PARENTS)
        found, parents = [self.blind(SPARE)], leaders
        for _ in range(GENERATIONS):
            places = self._axes.places(parents[self._rng.integers(len(parents), size=BROOD)])
            brood = np.vstack(
                [self._climbed(belief, places, widths, firmness), self._mutated(places)]
            )
            brood = np.vstack([parents, self._legal(brood)])
            estimates = belief.at(brood, PARENTS).plus(firmness * belief.tolls(brood))
            values = estimates.means[:, None] + widths * estimates.deviations
            parents = brood[values.argmin(axis=0)]
            found += [parents, brood[self._rng.integers(len(brood), size=SPARE)]]
        return np.vstack(found)

    def _climbed(self, belief: Belief, places: Floats, widths: Floats, firmness: float) -> Floats:
        """Make the best few changes, under a draw of the parameters' separate effects."""
        features, axes = self._features, self._axes
        places = places[: 2 * len(widths)]
        weights = belief.fit.effects(np.tile(widths, 2))

        def effects(values: Floats, at: Floats) -> Floats:
            tolls = firmness * belief.toll * (axes.distances(at) > 0)
            return features.by_parameter(weights * values) + tolls

        probes = np.vstack([axes.origin_place, self._evenly(PROBES)])
        options = np.array(
            [*map(effects, features.at_places(probes), probes[:, None], strict=True)]
        )
        options[0][:, ~axes.has_default] = np.inf
        best = probes[options.argmin(axis=0), np.arange(places.shape[1])]
        is_active = self._everyone.active(axes.points(places))
        gains = np.where(
            is_active, effects(features.at_places(places), places) - options.min(axis=0), 0
        )
        ranks = np.argsort(np.argsort(-gains, axis=1), axis=1)
        changed = (gains > 0) & (ranks < places.shape[1] ** self._rng.random((len(places), 1)))
        return np.where(changed | ~is_active, best, places)

    def _mutated(self, places: Floats) -> Floats:
        """Cross with another, undo some changes, and make some: small moves or large."""
        rng, axes, count = self._rng, self._axes, len(places)
        is_active = self._everyone.active(axes.points(places))
        anywhere = rng.random(places.shape)
        reach = MOVES[0] * (MOVES[1] / MOVES[0]) ** rng.random((count, 1))
        reach = np.maximum(reach, 0.7 / np.where(axes.levels, axes.levels, np.inf))
        moved = places + reach * rng.standard_normal(places.shape)
        moved = np.where(axes.is_smooth & ~np.isnan(moved), np.clip(moved, 0, 1), anywhere)
        # Each way is used for only a part of the brood, so that there are pure children of each.
        crossed, undone, made = (
            self._some(count) & (rng.random((count, 1)) < p) for p in (0.3, 0.5, 0.75)
        )
        mixed = np.where(crossed, rng.permutation(places), places)
        mixed = np.where(made, moved, np.where(undone & axes.has_default, axes.origin_place, mixed))
        fresh = ~is_active & (~axes.has_default | (rng.random(places.shape) < 0.5))
        return np.where(fresh, anywhere, mixed)

    def _some(self, count: int, least: float = 1) -> Bools:
        """For each row a random subset of the parameters, of any size from about `least` to all."""
        axes = len(self._axes.levels)
        rates = max(axes / least, 1) ** -self._rng.random((count, 1))
        return self._rng.random((count, axes)) < rates

    def _evenly(self, count: int) -> Floats:
        """A Latin hypercube."""
        strata = self._rng.permuted(np.tile(np.arange(count), (len(self._axes.levels), 1)), axis=1)
        return (strata.T + self._rng.random(strata.T.shape)) / count

    def _legal(self, places: Floats) -> Floats:
        return self._everyone.repair(self._axes.points(places))


def unknown(points: Floats, known: Floats) -> Floats:
    """The distinct points that are not among the known."""
    distinct = {row.tobytes(): index for index, row in enumerate(np.nan_to_num(points, nan=-1.0))}
    for row in np.nan_to_num(known, nan=-1.0):
        distinct.pop(row.tobytes(), None)
    return points[list(distinct.values())]
