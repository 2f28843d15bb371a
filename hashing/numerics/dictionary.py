"""Least squares with rows of length at most 1, as dictionary learning needs it."""

import numpy as np


def update_atoms(D: np.ndarray, AA: np.ndarray, AX: np.ndarray) -> None:
    """One sweep on |X - A D|^2, in place, given A' A and A' X.

    Each atom in turn gets its least-squares value within the unit ball (Mairal et al., JMLR 2010).
    """
    for j in np.flatnonzero(np.diag(AA)):
        atom = D[j] + (AX[j] - AA[j] @ D) / AA[j, j]
        D[j] = atom / max(1.0, np.sqrt(atom @ atom))
