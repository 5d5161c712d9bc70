"""Ranks inputs by Gram-Schmidt orthogonalisation, to give a race somewhere to start."""

import numpy as np

RIDGE = 1e-9


def gram_schmidt(inputs: np.ndarray, outputs: np.ndarray, count: int, degree: int) -> list[int]:
    """`count` inputs, each the one whose polynomial explains most of what the earlier ones left."""
    centred = inputs - inputs.mean(axis=1, keepdims=True)
    terms = np.cumprod(np.repeat(centred[:, None], degree, axis=1), axis=1)
    terms -= terms.mean(axis=2, keepdims=True)
    # Without a ridge, the rounding errors left of a chosen input's copy would seem to explain much.
    ridge = RIDGE * np.eye(degree) * (terms @ terms.transpose(0, 2, 1))
    ranked: list[int] = []
    for _ in range(min(count, len(inputs))):
        shares = terms @ outputs
        inverses = np.linalg.pinv(terms @ terms.transpose(0, 2, 1) + ridge, hermitian=True)
        explained = np.einsum("it,itu,iu->i", shares, inverses, shares)
        explained[ranked] = -np.inf
        ranked.append(int(explained.argmax()))
        best, flat = terms[ranked[-1]], terms.reshape(-1, len(outputs))
        flat -= flat @ best.T @ inverses[ranked[-1]] @ best
    return ranked
