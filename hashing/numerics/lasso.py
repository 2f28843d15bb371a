"""Many small lasso problems that share one Gram matrix."""

from typing import Any

import numpy as np

from hashbench.core.compiled import inline, kernel

_TOLERANCE = 1e-4
_MOST_PASSES = 200
_SWEEPS_A_PASS = 200
_ROWS_TOGETHER = 128


def lasso(G: np.ndarray, C: np.ndarray, lam: float) -> np.ndarray:
    """For each row c of C, the a that minimises a' G a - 2 a' c + lam |a|_1.

    With G = D D' and c = D x, that is |x - a D|^2 + lam |a|_1.
    """
    A = np.zeros(C.shape, np.float32)
    _solve(np.ascontiguousarray(G, np.float64), np.ascontiguousarray(C, np.float32), lam / 2, A)
    return A


def improve(G: np.ndarray, C: np.ndarray, lam: float, A: np.ndarray) -> None:
    """One sweep of coordinate descent on the same problems, in place. It never raises their objective."""
    _sweep(np.ascontiguousarray(G, np.float32), C, lam / 2, A)


@inline
def _shrunk(pull: Any, curvature: Any, threshold: Any) -> Any:
    """The minimiser of curvature a^2 - 2 pull a + 2 threshold |a|."""
    excess = abs(pull) - threshold
    return np.copysign(excess, pull) / curvature if excess > 0 and curvature > 0 else 0.0


@inline
def _subtract(total: Any, amount: Any, M: Any, row: int) -> None:
    for k in range(len(total)):
        total[k] -= amount * M[row, k]


@kernel("f4[:, ::1], f4[:, ::1], f4, f4[:, ::1]", fastmath={"contract"})
def _sweep(G: Any, C: Any, threshold: float, A: Any) -> None:
    """A row's steps must wait for each other, so many rows take each step together."""
    atoms = len(G)
    a, pull = np.zeros((atoms, _ROWS_TOGETHER), np.float32), np.zeros(_ROWS_TOGETHER, np.float32)
    for start in range(0, len(A), _ROWS_TOGETHER):
        count = min(_ROWS_TOGETHER, len(A) - start)
        for i in range(count):
            for j in range(atoms):
                a[j, i] = A[start + i, j]
        for j in range(atoms):
            for i in range(count):
                pull[i] = C[start + i, j]
            for other in range(atoms):
                if other != j:
                    _subtract(pull, G[j, other], a, other)
            for i in range(count):
                a[j, i] = _shrunk(pull[i], G[j, j], threshold)
        for i in range(count):
            for j in range(atoms):
                A[start + i, j] = a[j, i]


@kernel("f8[:, ::1], f4[:, ::1], f8, f4[:, ::1]", fastmath={"contract"})
def _solve(G: Any, C: Any, threshold: float, A: Any) -> None:
    """Coordinate descent on a working set, which takes in the atoms that most violate optimality."""
    atoms = len(G)
    a, pull, local_pull = np.empty(atoms), np.empty(atoms), np.empty(atoms)
    working, local = np.empty(atoms, np.int64), np.empty((atoms, atoms))
    slack = _TOLERANCE * threshold
    for i in range(len(A)):
        a[:] = 0
        settled = True
        for _ in range(_MOST_PASSES):
            for j in range(atoms):
                pull[j] = C[i, j]
            for j in range(atoms):
                if a[j] != 0:
                    _subtract(pull, a[j], G, j)
            worst = 0.0
            for j in range(atoms):
                if a[j] == 0:
                    worst = max(worst, abs(pull[j]) - threshold)
            if settled and worst <= slack:
                break
            size = 0
            for j in range(atoms):
                if a[j] != 0 or abs(pull[j]) - threshold > 0.5 * worst:
                    working[size], local_pull[size] = j, pull[j]
                    size += 1
            for p in range(size):
                for q in range(size):
                    local[p, q] = G[working[p], working[q]]
            # While atoms are still joining, a rough solution is enough.
            goal = max(slack, 0.1 * worst)
            for _ in range(_SWEEPS_A_PASS):
                moved = 0.0
                for p in range(size):
                    j, curvature = working[p], local[p, p]
                    step = _shrunk(local_pull[p] + curvature * a[j], curvature, threshold) - a[j]
                    if step != 0:
                        a[j] += step
                        moved = max(moved, abs(step) * curvature)
                        for q in range(size):
                            local_pull[q] -= step * local[p, q]
                if moved <= goal:
                    break
            settled = moved <= slack
        for j in range(atoms):
            A[i, j] = a[j]
