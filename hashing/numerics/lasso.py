"""Many small lasso problems that share one Gram matrix."""

from typing import Any

import numpy as np

from hashbench.core.compiled import inline, kernel

_TOLERANCE = 1e-4
_MAX_PASSES = 200
_MAX_SWEEPS_PER_PASS = 200
_ROWS_TOGETHER = 128


def lasso(G: np.ndarray, C: np.ndarray, lam: float) -> np.ndarray:
    """For each row c of C, find the a that minimises a' G a - 2 a' c + lam |a|_1.

    With G = D D' and c = D x, this objective is |x - a D|^2 + lam |a|_1, up to a constant.
    """
    A = np.zeros(C.shape, np.float32)
    _solve(np.ascontiguousarray(G, np.float64), np.ascontiguousarray(C, np.float32), lam / 2, A)
    return A


def lasso_sweep(G: np.ndarray, C: np.ndarray, lam: float, A: np.ndarray) -> None:
    """Take one sweep of coordinate descent on `lasso`'s problems, in place. No row's objective rises."""
    _sweep(np.ascontiguousarray(G, np.float32), C, lam / 2, A)


@inline
def _soft_threshold(correlation: Any, curvature: Any, threshold: Any) -> Any:
    """Find the a that minimises curvature a^2 - 2 correlation a + 2 threshold |a|."""
    excess = abs(correlation) - threshold
    if excess > 0 and curvature > 0:
        return np.copysign(excess, correlation) / curvature
    return 0.0


@inline
def _subtract(total: Any, amount: Any, M: Any, row: int) -> None:
    """Subtract `amount` times a row of M from `total`."""
    for k in range(len(total)):
        total[k] -= amount * M[row, k]


@kernel("f4[:, ::1], f4[:, ::1], f4, f4[:, ::1]", fastmath={"contract"})
def _sweep(G: Any, C: Any, threshold: float, A: Any) -> None:
    """Update each coefficient once.

    One row's updates must wait for each other, so many rows take each update together. `a` holds a block of
    rows, transposed.
    """
    atoms = len(G)
    a = np.zeros((atoms, _ROWS_TOGETHER), np.float32)
    correlation = np.zeros(_ROWS_TOGETHER, np.float32)
    for start in range(0, len(A), _ROWS_TOGETHER):
        count = min(_ROWS_TOGETHER, len(A) - start)
        for i in range(count):
            for j in range(atoms):
                a[j, i] = A[start + i, j]
        for j in range(atoms):
            for i in range(count):
                correlation[i] = C[start + i, j]
            for other in range(atoms):
                if other != j:
                    _subtract(correlation, G[j, other], a, other)
            for i in range(count):
                a[j, i] = _soft_threshold(correlation[i], G[j, j], threshold)
        for i in range(count):
            for j in range(atoms):
                A[start + i, j] = a[j, i]


@kernel("f8[:, ::1], f4[:, ::1], f8, f4[:, ::1]", fastmath={"contract"})
def _solve(G: Any, C: Any, threshold: float, A: Any) -> None:
    """Solve each row's problem by coordinate descent on a working set of atoms.

    `correlation[j]` is the product of atom j with the row's residual. An unused atom violates optimality
    if that exceeds the threshold. Each pass adds the worst violators to the atoms in use, and solves the
    problem on these alone. The `local` arrays are the parts that belong to the working set.
    """
    atoms = len(G)
    a = np.empty(atoms)
    correlation = np.empty(atoms)
    working = np.empty(atoms, np.int64)
    local_correlation = np.empty(atoms)
    local_G = np.empty((atoms, atoms))
    slack = _TOLERANCE * threshold
    for i in range(len(A)):
        a[:] = 0
        converged = True
        for _ in range(_MAX_PASSES):
            for j in range(atoms):
                correlation[j] = C[i, j]
            for j in range(atoms):
                if a[j] != 0:
                    _subtract(correlation, a[j], G, j)
            worst = 0.0
            for j in range(atoms):
                if a[j] == 0:
                    worst = max(worst, abs(correlation[j]) - threshold)
            if converged and worst <= slack:
                break
            size = 0
            for j in range(atoms):
                if a[j] != 0 or abs(correlation[j]) - threshold > 0.5 * worst:
                    working[size] = j
                    local_correlation[size] = correlation[j]
                    size += 1
            for p in range(size):
                for q in range(size):
                    local_G[p, q] = G[working[p], working[q]]
            # While atoms are still joining, a rough solution is enough.
            goal = max(slack, 0.1 * worst)
            for _ in range(_MAX_SWEEPS_PER_PASS):
                moved = 0.0
                for p in range(size):
                    j = working[p]
                    curvature = local_G[p, p]
                    step = (
                        _soft_threshold(local_correlation[p] + curvature * a[j], curvature, threshold) - a[j]
                    )
                    if step != 0:
                        a[j] += step
                        moved = max(moved, abs(step) * curvature)
                        for q in range(size):
                            local_correlation[q] -= step * local_G[p, q]
                if moved <= goal:
                    break
            converged = moved <= slack
        for j in range(atoms):
            A[i, j] = a[j]
