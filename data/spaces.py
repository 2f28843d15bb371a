"""Whether views lie in one space, so that column j means the same in each, as in the two halves of CLIP."""

from itertools import combinations

import numpy as np
from scipy.sparse import issparse

from hashbench.data.dataset import Dataset
from hashbench.data.view import Matrix

SAMPLE_ROWS = 500
MIN_PAIRS = 10
MIN_AGREEMENT = 3.0
"""In standard deviations of what unrelated columns give."""
MAX_COLUMNS = 20_000


def why_spaces_differ(dataset: Dataset) -> str:
    """What shows that views of one width lie in different spaces. It is empty if nothing does."""
    encoders = list(dict.fromkeys((about["name"], about.get("revision")) for about in dataset.facts.encoders))
    if len(encoders) > 1:
        return f"they come from different encoders, {' and '.join(name for name, _ in encoders)}"
    widths = {view.shape[1] for view in dataset.views}
    if encoders or len(widths) > 1:
        return ""
    for first, second in combinations(range(len(dataset.views)), 2):
        pairs = np.flatnonzero(dataset.observed[:, first] & dataset.observed[:, second])
        sample = pairs[:: 1 + len(pairs) // SAMPLE_ROWS]
        if len(sample) >= MIN_PAIRS and not _agree(
            dataset.views[first][sample], dataset.views[second][sample]
        ):
            return (
                "the matching columns of two modalities do not vary together over the examples that have both"
            )
    return ""


def _agree(first: Matrix, second: Matrix) -> bool:
    """Whether the trace of the cross-covariance C = X' Y is larger than unrelated columns would make it.

    If Y's d columns were turned at random, tr(C) would have the mean 0 and the standard deviation
    |C| / sqrt(d). It cannot exceed d such deviations, so narrow views are asked for only half of that.
    """
    X = _centred(first)
    Y = _centred(second)
    width = X.shape[1]
    # |X' Y|^2 comes from the rows' products, so that no matrix of columns x columns is needed.
    deviation = np.sqrt(np.vdot(X @ X.T, Y @ Y.T) / width)
    return bool(np.vdot(X, Y) >= min(MIN_AGREEMENT, width / 2) * deviation)


def _centred(matrix: Matrix) -> np.ndarray:
    matrix = matrix[:, :MAX_COLUMNS]
    dense = (matrix.toarray() if issparse(matrix) else matrix).astype(np.float64)
    return np.asarray(dense - dense.mean(axis=0))
