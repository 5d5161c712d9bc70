"""The default `Proposer`: points anywhere, and the best of a short evolution on the model."""

import numpy as np

from tuner.methods.guided.protocol import Posterior
from tuner.methods.guided.settings import GuidedSettings
from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Floats


class EvolutionProposer:
    def __init__(self, candidates: EncodedCandidates, settings: GuidedSettings) -> None:
        self._candidates, self._settings = candidates, settings

    def propose(self, posterior: Posterior | None, rng: np.random.Generator) -> Floats:
        settings = self._settings
        if posterior is None:
            return self._space_filling(settings.largest_block, rng)
        known = self._candidates.points[posterior.runs.column_candidates]
        widths = np.linspace(0, settings.widest_draw, settings.parents)
        functions = posterior.plausible_functions(widths, rng)
        found = [self._space_filling(settings.scattered, rng)]
        parents = np.vstack([known[np.argsort(posterior.tried.means)[: settings.brood]], found[0]])
        parents = parents[functions(parents).argmin(axis=0)]
        for _ in range(settings.generations):
            brood = np.vstack([parents, self._candidates.repair(self._offspring(parents, rng))])
            parents = brood[functions(brood).argmin(axis=0)]
            found += [parents, brood[len(parents) :][: settings.kept]]
        return _unknown(np.vstack(found), known)

    def _space_filling(self, count: int, rng: np.random.Generator) -> Floats:
        """A Latin hypercube of legal points; fewer if nearly everything is forbidden."""
        axes = len(self._candidates.levels)
        for size in (count, 10 * count, 300 * count):
            strata = rng.permuted(np.tile(np.arange(size), (axes, 1)), axis=1).T
            points = self._candidates.repair((strata + rng.random(strata.shape)) / size)
            if len(points) >= count:
                break
        return points[:count]

    def _offspring(self, parents: Floats, rng: np.random.Generator) -> Floats:
        """Cross two parents, then change a few parameters or many, by small moves or large."""
        settings, levels = self._settings, self._candidates.levels
        shape, (small, large) = (settings.brood, parents.shape[1]), settings.moves
        mothers, fathers = parents[rng.integers(len(parents), size=(2, settings.brood))]
        points = np.where(rng.random(shape) < settings.crossover, fathers, mothers)
        rates = shape[1] ** -rng.random((settings.brood, 1)) * settings.most_changed
        reach = large * (small / large) ** rng.random((settings.brood, 1))
        reach = np.maximum(reach, settings.least_move / np.where(levels, levels, np.inf))
        moved = points + reach * rng.standard_normal(shape)
        moved = np.where(self._candidates.ordered, moved, np.nan)  # a name is drawn anew
        points = np.where(rng.random(shape) < rates, moved, points)
        return np.where(np.isnan(points), rng.random(shape), np.clip(points, 0.0, 1 - 1e-9))


def _unknown(points: Floats, known: Floats) -> Floats:
    distinct = {row.tobytes(): index for index, row in enumerate(np.nan_to_num(points, nan=-1.0))}
    for row in np.nan_to_num(known, nan=-1.0):
        distinct.pop(row.tobytes(), None)
    return points[list(distinct.values())]
