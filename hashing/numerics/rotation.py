"""The orthogonal rotation that brings real codes closest to their signs (Gong et al., TPAMI 2012)."""

from typing import Any

import numpy as np

from hashbench.core.compiled import kernel
from hashbench.data.view import blocks
from hashbench.hashing.numerics.linalg import signs

_ROUNDS = 50
_BLOCK = 1024
_MANY_ROWS = 10_000
"""Few signs flip in a round. From this many rows on, it pays to follow those alone."""


def random_rotation(rank: int, bits: int, rng: np.random.Generator) -> np.ndarray:
    """The first `rank` rows of a uniformly drawn orthogonal matrix.

    Multiplying by them equals padding `rank` columns with zeros up to `bits`, then rotating.
    """
    Q, R = np.linalg.qr(rng.standard_normal((bits, rank)))
    return (Q * np.sign(np.diag(R))).T.astype(np.float32)


def quantising_rotation(V: np.ndarray, Q: np.ndarray, rounds: int = _ROUNDS) -> np.ndarray:
    """Improve Q in |Y - V Q|^2 by turns: Y = sign(V Q), then the orthogonal Procrustes solution for Q."""
    Y, VY = np.empty((len(V), Q.shape[1]), bool), np.zeros(Q.shape)
    reached = 0.0
    for done in range(rounds):
        if done == 0 or len(V) < _MANY_ROWS:
            VY = _with_signs(V, Q, Y)
        else:
            VY += _change_with_signs(V, Q, Y)
        U, agreement, W = np.linalg.svd(VY, full_matrices=False)
        Q = (U @ W).astype(np.float32)
        if agreement.sum() <= reached:
            break
        reached = agreement.sum()
    return Q


def _with_signs(V: np.ndarray, Q: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """V' sign(V Q). Y is set to true where that sign is +1."""
    VY = np.zeros(Q.shape)
    for rows in blocks(len(V), _BLOCK):
        rotated = V[rows] @ Q
        Y[rows] = rotated > 0
        VY += V[rows].T @ signs(rotated)
    return VY


def _change_with_signs(V: np.ndarray, Q: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """How V' sign(V Q) differs from what it was for the signs in Y, which are brought up to date."""
    change = np.zeros(Q.shape[::-1], np.float32)
    for rows in blocks(len(V), _BLOCK):
        block = np.ascontiguousarray(V[rows], np.float32)
        now = block @ Q > 0
        _add_flips(block, now, np.flatnonzero(now != Y[rows]), change)
        Y[rows] = now
    return change.T


@kernel("f4[:, ::1], b1[:, ::1], i8[::1], f4[:, ::1]")
def _add_flips(V: Any, now: Any, flips: Any, change: Any) -> None:
    """A sign that flips adds its row of V twice, or takes it away twice."""
    for place in flips:
        row, bit = divmod(place, now.shape[1])
        step = np.float32(2 if now[row, bit] else -2)
        for k in range(V.shape[1]):
            change[bit, k] += step * V[row, k]
