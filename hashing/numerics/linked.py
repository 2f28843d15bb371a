"""CCA in which neighbours count as pairs too, so that partial examples help to choose the directions.

With Z_t the rows of view t, S_t their neighbour graph (scaled by its degrees) and m views:

    max  sum_{s != t} w_s' C_st w_t / (m - 1)  +  links sum_t w_t' Z_t' S_t Z_t w_t
    subject to  sum_t w_t' D_t w_t = 1

C_st is Z_s' Z_t over the examples that have both views, scaled up to the number that have each. The
columns of Z_t are uncorrelated, and the diagonal D_t holds their variances with a ridge. The solutions
are the leading eigenvectors of one symmetric matrix.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import diags_array

from hashbench.data.sparse import compact, product
from hashbench.data.training import TrainingSet
from hashbench.hashing.numerics.graphs import view_graph
from hashbench.hashing.numerics.linalg import moment, spectrum


def linked_directions(
    train: TrainingSet, variances: Sequence[np.ndarray], links: float, k: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each view's directions (columns) and their eigenvalues, largest first. `variances[t]` is D_t."""
    views = range(len(train.views))
    table = [[np.zeros(0) for _ in views] for _ in views]
    for t in views:
        table[t][t] = links * _neighbour_moment(train, t, k)
    for s, t in combinations(views, 2):
        table[s][t] = _pair_moment(train, s, t) / (len(views) - 1)
        table[t][s] = table[s][t].T
    whitening = np.concatenate(variances)[:, None] ** -0.5
    values, vectors = spectrum(whitening * np.block(table) * whitening.T, 1e-5)
    return np.split(whitening * vectors, np.cumsum([len(D) for D in variances])[:-1]), values


def _neighbour_moment(train: TrainingSet, view: int, k: int) -> np.ndarray:
    S, Z = view_graph(train, view, k), train.views[view].stored
    scale = diags_array(np.maximum(S.sum(axis=1), 1e-12) ** -0.5)
    return moment(Z, product(compact(scale @ S @ scale), Z))


def _pair_moment(train: TrainingSet, s: int, t: int) -> np.ndarray:
    Zs, Zt = train.views[s].stored, train.views[t].stored
    both = [rows for rows, has in train.groups if s in has and t in has]
    total = sum(moment(Zs[train.within(s, rows)], Zt[train.within(t, rows)]) for rows in both)
    return total * (len(Zs) * len(Zt)) ** 0.5 / sum(rows.stop - rows.start for rows in both)
