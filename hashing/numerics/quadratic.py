"""PM2H's problem in V for fixed bases, and two solvers for it."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy
from scipy.linalg.blas import saxpy
from scipy.sparse import csr_array

from hashbench.data.sparse import product
from hashbench.data.training import TrainingSet
from hashbench.data.view import blocks
from hashbench.hashing.numerics.linalg import inner

_REDUCTION = 0.2
"""Both solvers stop once the gradient has shrunk by this factor: the bases are about to change anyway."""
_MAX_STEPS = 100


class Quadratic:
    """The problem min tr(V' A(V)) - 2 tr(V' C), whose solution satisfies A(V) = C.

    A(V) is P V plus, for each view t, V_t G_t on the rows that have view t. The examples of one group have
    the same views, and so share one sum of the G_t.
    """

    def __init__(self, train: TrainingSet, P: csr_array, G: Sequence[np.ndarray], C: np.ndarray):
        self.P = P
        self.C = C
        self.groups = []
        for rows, views in train.groups:
            self.groups.append((rows, np.sum([G[t] for t in views], axis=0)))

    def apply(self, V: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Compute A(V), into `out`."""
        for rows, G in self.groups:
            np.matmul(V[rows], G.astype(np.float32), out=out[rows])
        return product(self.P, V, add_to=out)

    def preconditioner(self) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Return a function that solves A(V) = R as if there were no edges between the examples.

        P is then diagonal. Along the eigenvectors of a group's G, each entry of V takes one division.
        """
        diagonal = self.P.diagonal()[:, None]
        spectra = []
        for rows, G in self.groups:
            values, vectors = np.linalg.eigh(G)
            spectra.append((rows, np.maximum(values.astype(np.float32), 0), vectors.astype(np.float32)))

        def solve(R: np.ndarray, out: np.ndarray) -> np.ndarray:
            for rows, values, vectors in spectra:
                for block in blocks(rows.stop - rows.start, 1024):
                    rotated = R[rows][block] @ vectors
                    rotated /= diagonal[rows][block] + values
                    np.matmul(rotated, vectors.T, out=out[rows][block])
            return out

        return solve


def conjugate_gradients(problem: Quadratic, start: np.ndarray) -> np.ndarray:
    """Improve V by preconditioned conjugate gradients on A(V) = C. Every step lowers the objective.

    To save memory, the solver overwrites `start` and the problem's C.
    """
    precondition = problem.preconditioner()
    V = start
    work = np.empty_like(start)
    residual = problem.C
    residual -= problem.apply(V, work)
    goal = _REDUCTION**2 * inner(residual, residual)
    direction = precondition(residual, np.empty_like(V))
    progress = inner(residual, direction)
    for _ in range(_MAX_STEPS):
        curvature = inner(direction, problem.apply(direction, work))
        if curvature <= 0:
            break
        # saxpy(x, y, a) adds a x to y in place. `work` holds A(direction).
        saxpy(direction.ravel(), V.ravel(), a=progress / curvature)
        saxpy(work.ravel(), residual.ravel(), a=-progress / curvature)
        if inner(residual, residual) <= goal:
            break
        previous = progress
        progress = inner(residual, precondition(residual, work))  # `work` is now the preconditioned residual.
        direction *= progress / previous
        direction += work
    return V


def lbfgs(problem: Quadratic, start: np.ndarray) -> np.ndarray:
    """Improve V by the paper's optimiser, L-BFGS, with the same stopping rule."""
    work = np.empty_like(start)
    initial = problem.apply(start, work) - problem.C
    goal = _REDUCTION**2 * inner(initial, initial)
    latest = np.inf

    def change(flat: np.ndarray) -> tuple[float, np.ndarray]:
        # The objective is measured from the start, so that a small fall is not lost in single precision.
        nonlocal latest
        step = flat.reshape(start.shape).astype(np.float32)
        gradient = initial + problem.apply(step, work)
        latest = inner(gradient, gradient)
        return inner(step, initial + gradient), 2 * gradient.ravel().astype(np.float64)

    def stop(intermediate_result: object) -> None:
        if latest <= goal:
            raise StopIteration

    options = {"maxiter": 10 * _MAX_STEPS, "ftol": 0, "gtol": 0}
    found = scipy.optimize.minimize(
        change, np.zeros(start.size), jac=True, method="L-BFGS-B", callback=stop, options=options
    )
    return start + found.x.reshape(start.shape).astype(np.float32)
