"""Two shortcuts for methods that factorise their views as X_t = V B_t by turns. No paper has them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from hashbench.data.sparse import product
from hashbench.hashing.numerics.linalg import spectrum

_COLLAPSED = 1e-6
"""A direction of V whose penalty is below this share of the largest has shrunk to nothing."""


def error_at_ridge_solution(
    energy: float, B: Sequence[np.ndarray], VX: Sequence[np.ndarray], lam: float
) -> float:
    """Compute sum_t |X_t - V_t B_t|^2 without forming V_t B_t, which is as large as the data.

    `energy` is sum_t |X_t|^2, and `VX[t]` is V_t' X_t. Each B_t must be the solution of the ridge
    regression (V_t' V_t + lam I) B_t = V_t' X_t.

    For one view, the error expands to |X|^2 - 2 tr(B' V' X) + tr(B' V' V B). The regression's equation turns
    the last term into tr(B' V' X) - lam |B|^2. That leaves |X|^2 - tr(B' V' X) - lam |B|^2.
    """
    explained = sum(np.vdot(Bt, VXt) + lam * np.vdot(Bt, Bt) for Bt, VXt in zip(B, VX, strict=True))
    return energy - explained


def rebalance(
    V: np.ndarray, B: Sequence[np.ndarray], P: csr_array, lam: float
) -> tuple[np.ndarray, list[np.ndarray], float]:
    """Move scale between V and the bases, so that the penalty tr(V' P V) + lam sum_t |B_t|^2 is least.

    For any invertible R, the factors V R and R^-1 B_t have the same products as V and B_t, and so the same
    error. Alternating updates take hundreds of rounds to drift to the best R. Three steps find it at once:

    1. Whiten V, so that V' P V = I. The bases take the inverse map.
    2. Rotate both, so that sum_t B_t B_t' is diagonal, with entries b_j. V' P V is still I.
    3. Multiply column j of V by s_j, and divide row j of the bases by s_j. That direction's penalty is then
       s_j^2 + lam b_j / s_j^2. The least value is 2 s_j^2, at s_j = (lam b_j)^(1/4).

    Returns the new V, the new bases and their penalty. Directions that have shrunk to nothing are dropped.
    """
    penalties, axes = spectrum(V.T @ product(P, V), _COLLAPSED)
    roots = np.sqrt(penalties)
    whitened_B = [(axes * roots).T @ Bt for Bt in B]

    b, rotation = spectrum(np.sum([Bt @ Bt.T for Bt in whitened_B], axis=0), _COLLAPSED**2)

    s = (lam * b) ** 0.25
    R = (axes / roots) @ rotation * s
    balanced_B = [(rotation / s).T @ Bt for Bt in whitened_B]
    return V @ R.astype(np.float32), balanced_B, float(2 * (s**2).sum())
