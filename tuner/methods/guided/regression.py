"""Bayesian linear regression of scores on candidates' inputs, with a free level for each step."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from tuner.runs import RunTable
from tuner.stats.arrays import Floats

ROWS_AT_ONCE = 1024


class Evidence:
    """All that the runs say about the weights. Its cost is linear in the runs.

    `inputs` has a row for each column of the runs, and `precisions` an entry for each run.
    """

    def __init__(self, runs: RunTable, inputs: Floats, scores: Floats, precisions: Floats) -> None:
        weighted = np.sqrt(runs.column_sums(precisions))[:, None] * inputs
        self.information = weighted.T @ weighted
        del weighted  # as large as the inputs
        shares = precisions / np.sqrt(runs.row_sums(precisions))[runs.rows]
        by_step = csr_array((shares, runs.columns, np.append(runs.row_starts, len(shares))))
        for start in range(0, len(runs.row_steps), ROWS_AT_ONCE):
            levels = by_step[start : start + ROWS_AT_ONCE] @ inputs
            self.information -= levels.T @ levels
        self.information[np.diag_indices(inputs.shape[1])] += 1e-12 * precisions.sum()
        self.pull = runs.column_sums(precisions * runs.contrasts(scores, precisions)) @ inputs


class Weights:
    """The normal posterior, given each weight's prior variance."""

    def __init__(self, evidence: Evidence, variances: Floats, pulls: Floats) -> None:
        self._sd = sd = np.sqrt(variances)
        precision = evidence.information * sd * sd[:, None]
        precision[np.diag_indices_from(precision)] += 1
        self._root = inverse_root(precision)
        self.means: Floats = sd * ((self._root @ (sd * (evidence.pull + pulls))) @ self._root)

    @cached_property
    def learned(self) -> Floats:
        """The share of each weight's prior variance that the runs have removed."""
        return np.clip(1 - np.einsum("ij,ij->j", self._root, self._root), 0, 1)

    def deviations(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws less the means: a column for each, in opposite pairs."""
        normals = rng.standard_normal((len(self._sd), count // 2), np.float32)
        half = (self._root * self._sd).astype(np.float32).T @ normals
        return np.hstack([half, -half])


def inverse_root(matrix: Floats) -> Floats:
    """The inverse of the lower Cholesky factor, since products are faster than solves."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("a covariance of the guided race is not positive definite")
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
