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
_MOST_STEPS = 100


class Quadratic:
    """min tr(V' A(V)) - 2 tr(V' C), where A(V) = P V + (V_t G_t, added to the rows that have view t)."""

    def __init__(self, train: TrainingSet, P: csr_array, G: Sequence[np.ndarray], C: np.ndarray):
        self.P, self.C = P, C
        self.groups = [(rows, np.sum([G[t] for t in views], axis=0)) for rows, views in train.groups]

    def apply(self, V: np.ndarray, out: np.ndarray) -> np.ndarray:
        for rows, G in self.groups:
            np.matmul(V[rows], G.astype(np.float32), out=out[rows])
        return product(self.P, V, add_to=out)

    def preconditioner(self) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Solves the problem that is left when the edges between examples are ignored."""
        diagonal = self.P.diagonal()[:, None]
        spectra = []
        for rows, G in self.groups:
            values, vectors = (part.astype(np.float32) for part in np.linalg.eigh(G))
            spectra.append((rows, np.maximum(values, 0), vectors))

        def solve(R: np.ndarray, out: np.ndarray) -> np.ndarray:
            for rows, values, vectors in spectra:
                for block in blocks(rows.stop - rows.start, 1024):
                    turned = R[rows][block] @ vectors
                    turned /= diagonal[rows][block] + values
                    np.matmul(turned, vectors.T, out=out[rows][block])
            return out

        return solve


def conjugate_gradients(problem: Quadratic, start: np.ndarray) -> np.ndarray:
    """Preconditioned conjugate gradients on A(V) = C. Every step lowers the objective.

    To save memory, it overwrites `start` and the problem's C.
    """
    precondition = problem.preconditioner()
    V, residual, work = start, problem.C, np.empty_like(start)
    residual -= problem.apply(V, work)
    goal = _REDUCTION**2 * inner(residual, residual)
    direction = precondition(residual, np.empty_like(V))
    progress = inner(residual, direction)
    for _ in range(_MOST_STEPS):
        curvature = inner(direction, problem.apply(direction, work))
        if curvature <= 0:
            break
        saxpy(direction.ravel(), V.ravel(), a=progress / curvature)
        saxpy(work.ravel(), residual.ravel(), a=-progress / curvature)
        if inner(residual, residual) <= goal:
            break
        previous, progress = progress, inner(residual, precondition(residual, work))
        direction *= progress / previous
        direction += work
    return V


def lbfgs(problem: Quadratic, start: np.ndarray) -> np.ndarray:
    """The paper's optimiser, on the same problem and with the same stopping rule."""
    work = np.empty_like(start)
    initial = problem.apply(start, work) - problem.C
    goal = _REDUCTION**2 * inner(initial, initial)
    latest = np.inf

    def change(flat: np.ndarray) -> tuple[float, np.ndarray]:
        # Measured from the start, so that a small fall is not lost in single precision.
        nonlocal latest
        step = flat.reshape(start.shape).astype(np.float32)
        gradient = initial + problem.apply(step, work)
        latest = inner(gradient, gradient)
        return inner(step, initial + gradient), 2 * gradient.ravel().astype(np.float64)

    def stop(intermediate_result: object) -> None:
        if latest <= goal:
            raise StopIteration

    options = {"maxiter": 10 * _MOST_STEPS, "ftol": 0, "gtol": 0}
    found = scipy.optimize.minimize(
        change, np.zeros(start.size), jac=True, method="L-BFGS-B", callback=stop, options=options
    )
    return start + found.x.reshape(start.shape).astype(np.float32)
