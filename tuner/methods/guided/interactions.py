"""How parameters act together: a Gaussian process, exact at some *anchor* candidates."""

import numpy as np

from tuner.methods.guided.regression import inverse_root
from tuner.stats.arrays import Floats


class Interactions:
    """Two candidates are alike as far as they agree in the features that matter.

    Their correlation is 1 / (1 + squared distance), which unlike a Gaussian has no single scale.
    `stretch` has the weight of each feature in that distance.
    """

    def __init__(self, anchors: Floats, stretch: Floats) -> None:
        self._stretch = stretch.astype(np.float32)
        self._anchors = anchors * self._stretch
        correlations = self._correlations(self._anchors.astype(float))
        root = inverse_root(correlations + 1e-4 * np.eye(len(anchors)))
        self._whiten = root.T.astype(np.float32)

    def inputs(self, features: Floats) -> tuple[Floats, Floats]:
        """Inputs for independent weights, and the share of the variance that they leave out."""
        inputs = self._correlations(features * self._stretch) @ self._whiten
        return inputs, np.maximum(1 - np.einsum("ij,ij->i", inputs, inputs), 0)

    def _correlations(self, places: Floats) -> Floats:
        anchors = self._anchors.astype(places.dtype)
        squares = places @ (-2 * anchors.T)
        squares += np.einsum("ij,ij->i", places, places)[:, None]
        squares += np.einsum("ij,ij->i", anchors, anchors)
        return 1 / (1 + np.maximum(squares, 0))
