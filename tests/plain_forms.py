"""Steps of the later baselines as their authors' code has them.

Tests and benchmarks set ours beside these.
"""

import numpy as np
import scipy.linalg
from scipy.special import expit


def image_factor(targets, weights, A, B):
    """STMH: one b x b system for each row."""
    return np.array([np.linalg.solve(w * A + B, row) for row, w in zip(targets, weights, strict=True)])


def update_bits(U, VJ, S, lam):
    """DLFH: T is built again for each bit."""
    m, b = VJ.shape
    for j in range(b):
        pull = lam / b * (S - expit(lam / b * U @ VJ.T)) @ VJ[:, j] + m * lam**2 / (4 * b**2) * U[:, j]
        U[:, j] = np.where(pull >= 0, 1, -1)
    return U


def projected_step(A, B, G1, G2):
    """GSPH: with the n_1 x n_2 similarity."""
    S = G1 @ G2.T
    return np.clip(A - (A @ (B.T @ B) - A.shape[1] * (S @ B)) / np.linalg.eigvalsh(B.T @ B)[-1], -1, 1)


def regression_with_margins(K, B, gamma, rounds):
    """AMSH: the system is built and solved in every round."""
    K = np.asarray(K, float)
    M = 0
    for _ in range(rounds):
        W = np.linalg.solve(K.T @ K + gamma * np.eye(K.shape[1]), K.T @ (B * (1 + M)))
        M = np.maximum(0, B * (K @ W) - 1)
    return W


def scm_directions(train, bits):
    """SCM: with the n x n similarity, and one generalised eigenproblem for each bit."""
    X1, X2 = (np.asarray(X, float) for X in train.views)
    G = train.labels / np.linalg.norm(train.labels, axis=1, keepdims=True)
    C = X1.T @ (bits * (2 * G @ G.T - 1)) @ X2
    C1, C2 = (X.T @ X + 1e-6 * np.eye(X.shape[1]) for X in (X1, X2))
    pairs = []
    for _ in range(bits):
        w1 = scipy.linalg.eigh(C @ np.linalg.solve(C2, C.T), C1)[1][:, -1]
        pairs.append((w1, np.linalg.solve(C2, C.T @ w1)))
        C = C - np.outer(X1.T @ np.sign(X1 @ w1), X2.T @ np.sign(X2 @ pairs[-1][1]))
    return [np.column_stack(side) for side in zip(*pairs, strict=True)]


def label_network_loss(layers, Y):
    """GCIMH: with PyTorch's batch normalisation over every row, and the n x n matrices."""
    from torch.nn.functional import softplus

    r = layers[0](Y).relu()
    U = layers[2]((r + layers[1](r)).relu()).tanh()
    T = 18 / U.shape[1] * U @ U.detach().T
    return (softplus(T) - (Y @ Y.T > 0) * T).mean() - 1e-7 * ((1 + U.abs()) / 2).log().mean()


def stretched_copies(X, gains):
    """CICH: the text beside five smoothed copies, each as wide as it."""
    copies = [X]
    d = X.shape[1]
    for size, gain in zip((5, 10, 15, 30, 50), gains, strict=True):
        means = np.column_stack([X[:, j * size : (j + 1) * size].mean(axis=1) for j in range(d // size)])
        copies.append(np.maximum(gain * means, 0)[:, np.arange(d) * (d // size) // d])
    return np.hstack(copies)
