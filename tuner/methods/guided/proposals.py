"""New points of an open field."""

import numpy as np

from tuner.methods.guided.kernel import Embedding
from tuner.methods.guided.model import Model
from tuner.methods.protocol import EncodedCandidates
from tuner.stats.arrays import Floats

PARENTS = 24
GENERATIONS = 5
BROOD = 150
KEPT = 20  # of each generation
SCATTERED = 40


def space_filling(field: EncodedCandidates, count: int, rng: np.random.Generator) -> Floats:
    """A Latin hypercube of legal points; fewer than `count` if nearly everything is forbidden."""
    for size in (count, 10 * count, 300 * count):
        strata = rng.permuted(np.tile(np.arange(size), (len(field.levels), 1)), axis=1).T
        points = field.repair((strata + rng.random(strata.shape)) / size)
        if len(points) >= count:
            break
    return points[:count]


def propose(
    field: EncodedCandidates, model: Model, embedding: Embedding, rng: np.random.Generator
) -> Floats:
    """Untried points: some anywhere, and the best of a short evolution on the model."""
    known = field.points[model.runs.candidates]
    functions = model.posterior.plausible_functions(PARENTS, rng)
    found = [space_filling(field, SCATTERED, rng)]
    parents = np.vstack([known[np.argsort(model.posterior.tried.means)[:BROOD]], found[0]])
    parents = parents[functions(embedding(parents)).argmin(axis=0)]
    for _ in range(GENERATIONS):
        brood = np.vstack([parents, field.repair(_offspring(parents, field, rng))])
        parents = brood[functions(embedding(brood)).argmin(axis=0)]
        found += [parents, brood[PARENTS : PARENTS + KEPT]]
    return _unknown(np.vstack(found), known)


def _offspring(parents: Floats, field: EncodedCandidates, rng: np.random.Generator) -> Floats:
    """Cross two parents, then change a few parameters or many, by small moves or large."""
    shape = (BROOD, parents.shape[1])
    mothers, fathers = parents[rng.integers(len(parents), size=(2, BROOD))]
    points = np.where(rng.random(shape) < 0.25, fathers, mothers)
    rates = shape[1] ** -rng.random((BROOD, 1)) * 0.7
    reach = np.maximum(
        0.5 * 0.06 ** rng.random((BROOD, 1)), 0.7 / np.where(field.levels, field.levels, np.inf)
    )
    moved = np.where(field.ordered, points + reach * rng.standard_normal(shape), np.nan)
    points = np.where(rng.random(shape) < rates, moved, points)
    return np.where(np.isnan(points), rng.random(shape), np.clip(points, 0.0, 1 - 1e-9))


def _unknown(points: Floats, known: Floats) -> Floats:
    distinct = {row.tobytes(): index for index, row in enumerate(np.nan_to_num(points, nan=-1.0))}
    for row in np.nan_to_num(known, nan=-1.0):
        distinct.pop(row.tobytes(), None)
    return points[list(distinct.values())]
