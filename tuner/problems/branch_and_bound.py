"""What the branch-and-bound solvers share: their cost is the number of nodes expanded."""

from typing import Any, NamedTuple

import numpy as np

from tuner.problems.parameters import Parameter

MAX_NODES = Parameter(1e9, "give up after expanding this many nodes, which is then the cost")


class Search(NamedTuple):
    nodes: int
    optimum: int | None  # None if the search gave up
    solution: np.ndarray  # the best found

    def facts(self) -> dict[str, Any]:
        """With the optimum as the answer, the tuner checks that all formulas agree on it."""
        return {"cost": self.nodes} | ({} if self.optimum is None else {"answer": self.optimum})
