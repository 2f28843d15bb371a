"""The orthogonal rotation that brings real codes closest to their signs (Gong et al., TPAMI 2013)."""

from typing import Any

import numpy as np

from hashbench.core.compiled import kernel
from hashbench.data.view import blocks
from hashbench.hashing.numerics.linalg import signs

_ROUNDS = 50
_BLOCK = 1024
_MANY_ROWS = 10_000
"""Few signs flip in a round. From this many rows on, it is faster to update V' Y by the flips alone."""


def random_rotation(rank: int, bits: int, rng: np.random.Generator) -> np.ndarray:
    """Draw an orthogonal matrix uniformly, and return its first `rank` rows.

    To multiply by these rows is to pad `rank` columns with zeros up to `bits`, and then to rotate.
    """
    Q, R = np.linalg.qr(rng.standard_normal((bits, rank)))
    return (Q * np.sign(np.diag(R))).T.astype(np.float32)


def quantising_rotation(V: np.ndarray, Q: np.ndarray, rounds: int = _ROUNDS) -> np.ndarray:
    """Minimise the quantisation error |Y - V Q|^2 by turns, from the start Q (Eq. 11 of the PM2H paper).

    For a fixed Q, the best codes are Y = sign(V Q) (Eq. 12). For fixed codes, the best Q is U W, where U S W
    is the singular value decomposition of V' Y (Eq. 13 and Theorem 2). The error falls as the sum of the
    singular values rises, so the rounds end once that sum stops rising.
    """
    Y = np.empty((len(V), Q.shape[1]), bool)
    VY = np.zeros(Q.shape)
    best_sum = 0.0
    for done in range(rounds):
        if done == 0 or len(V) < _MANY_ROWS:
            VY = _with_signs(V, Q, Y)
        else:
            VY += _change_with_signs(V, Q, Y)
        U, singular_values, W = np.linalg.svd(VY, full_matrices=False)
        Q = (U @ W).astype(np.float32)
        if singular_values.sum() <= best_sum:
            break
        best_sum = singular_values.sum()
    return Q


def _with_signs(V: np.ndarray, Q: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Compute V' sign(V Q), and set Y to true where the sign is +1."""
    VY = np.zeros(Q.shape)
    for rows in blocks(len(V), _BLOCK):
        rotated = V[rows] @ Q
        Y[rows] = rotated > 0
        VY += V[rows].T @ signs(rotated)
    return VY


def _change_with_signs(V: np.ndarray, Q: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Compute how V' sign(V Q) differs from its value for the signs in Y, and bring Y up to date."""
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
