"""Random graphs, knapsacks and channels, for the applications of Wah et al."""

import numpy as np

MAX_WEIGHT = 1000
# From channels whose main tap outweighs the other three together, to those with equal taps.
CHANNEL_ECHOES = {"easy": (0.0, 0.33), "medium": (0.33, 0.67), "hard": (0.67, 1.0), "equal": (1, 1)}


def graph_text(rng: np.random.Generator, size: int, connectivity: float) -> str:
    edges = np.argwhere(np.triu(rng.random((size, size)) < connectivity, 1)) + 1
    return f"p edge {size} {len(edges)}\n" + "".join(f"e {u} {v}\n" for u, v in edges.tolist())


def knapsack_text(rng: np.random.Generator, size: int, spread: int | None) -> str:
    """A profit lies within `spread` of its weight, or is unrelated. Half the weight fits."""
    weights, profits = rng.integers(1, MAX_WEIGHT, (2, size), endpoint=True)
    if spread is not None:
        profits = np.maximum(weights + rng.integers(-spread, spread, size, endpoint=True), 1)
    rows = zip(profits.tolist(), weights.tolist(), strict=True)
    return f"{size} {weights.sum() // 2}\n" + "".join(f"{p} {w}\n" for p, w in rows)


def channel_text(rng: np.random.Generator, size: int, echoes: tuple[float, float]) -> str:
    """One tap is 1, and the sizes of the others lie in the range `echoes`."""
    taps = rng.uniform(*echoes, size) * rng.choice([-1, 1], size)
    taps[rng.integers(size)] = 1
    return " ".join(f"{tap:.4f}" for tap in taps) + "\n"
