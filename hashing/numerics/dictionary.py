"""Least squares with rows of length at most 1, as dictionary learning needs it."""

import numpy as np


def update_atoms(D: np.ndarray, AA: np.ndarray, AX: np.ndarray) -> None:
    """Take one sweep on |X - A D|^2, given A' A and A' X. D is changed in place.

    Each atom in turn gets its least-squares value within the unit ball (Mairal et al., JMLR 2010).
    """
    for j in np.flatnonzero(np.diag(AA)):
        atom = D[j] + (AX[j] - AA[j] @ D) / AA[j, j]
        D[j] = atom / max(1.0, np.sqrt(atom @ atom))


def reconstruction_error(energy: float, D: np.ndarray, AA: np.ndarray, AX: np.ndarray) -> float:
    """Compute |X - A D|^2 without forming A D, given `energy` = |X|^2, A' A and A' X.

    The square expands to |X|^2 + tr(D' A' A D) - 2 tr(D' A' X).
    """
    return energy + np.vdot(D, AA @ D - 2 * AX)
