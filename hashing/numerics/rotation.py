"""The orthogonal rotation that brings real codes closest to their signs (Gong et al., TPAMI 2012)."""

import numpy as np

from hashbench.data.view import blocks
from hashbench.hashing.numerics.linalg import signs

_ROUNDS = 50


def random_rotation(rank: int, bits: int, rng: np.random.Generator) -> np.ndarray:
    """The first `rank` rows of a uniformly drawn orthogonal matrix.

    Multiplying by them equals padding `rank` columns with zeros up to `bits`, then rotating.
    """
    Q, R = np.linalg.qr(rng.standard_normal((bits, rank)))
    return (Q * np.sign(np.diag(R))).T.astype(np.float32)


def quantising_rotation(V: np.ndarray, Q: np.ndarray, rounds: int = _ROUNDS) -> np.ndarray:
    """Improve Q in |Y - V Q|^2 by turns: Y = sign(V Q), then the orthogonal Procrustes solution for Q."""
    reached = 0.0
    for _ in range(rounds):
        VY = np.zeros(Q.shape)
        for rows in blocks(len(V), 1024):
            VY += V[rows].T @ signs(V[rows] @ Q)
        U, agreement, W = np.linalg.svd(VY, full_matrices=False)
        Q = (U @ W).astype(np.float32)
        if agreement.sum() <= reached:
            break
        reached = agreement.sum()
    return Q
