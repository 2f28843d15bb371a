"""What supervised methods share: label similarities as factors, and codes with uncorrelated bits."""

from typing import Annotated

import numpy as np
import scipy.linalg
from pydantic import Field

from hashbench.data.training import TrainingSet

MIN_SIMILAR_SHARE = 0.08
"""Below this share, similar pairs are rarer than in any data set of the baselines' own papers."""

SimilarWeight = Annotated[
    float | None,
    Field(
        ge=1,
        description="How much a pair of examples counts in the loss if the two share a label. Let p be "
        "the probability that two examples share a label. The default is the authors' 1 if p is at least 8%, "
        "and otherwise 1 / p. With many classes and a weight of 1, the dissimilar pairs would dominate the "
        "loss, which would then favour codes that put every image far from every text.",
    ),
]

LabelWeight = Annotated[
    float | None,
    Field(
        gt=0,
        description="How much each shared label raises the similarity that two examples' codes should have. "
        "The authors use 1, on data with 3.7 labels for each example. By default it is 3.7 / the mean number "
        "of labels of an example, but at least 1. If each example has one label, a weight of 1 would ask "
        "for only weakly similar codes, even within one class.",
    ),
]

_MIRFLICKR_LABELS_FOR_EACH_EXAMPLE = 3.7
_SAMPLE = 2000


def label_flags(train: TrainingSet) -> np.ndarray:
    """Return the 0/1 label matrix Y, examples x labels."""
    assert train.labels is not None
    return train.labels.astype(np.float64)


def distinct_label_rows(Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of a 0/1 matrix, and which of those each row equals."""
    # Packed into bytes, the rows are sorted many times as fast.
    _, first_rows, places = np.unique(
        np.packbits(Y > 0, axis=1), axis=0, return_index=True, return_inverse=True
    )
    return Y[first_rows], places


def unit_rows(Y: np.ndarray) -> np.ndarray:
    """Scale the rows to length 1, so that the result G has the cosines in G G'. A zero row stays zero."""
    lengths = np.linalg.norm(Y, axis=1, keepdims=True)
    return Y / np.where(lengths > 0, lengths, 1)


def similar_share(train: TrainingSet) -> float:
    """Estimate the share of pairs of labelled examples that share a label. Ten equal classes give 0.1."""
    assert train.labels is not None
    labelled = np.flatnonzero(train.labels.any(axis=1))
    if len(labelled) == 0:
        return 1.0
    sample = np.random.default_rng(0).permutation(labelled)[:_SAMPLE]
    Y = train.labels[sample].astype(np.float32)
    return float(np.mean(Y @ Y.T > 0))


def similar_pairs_weight(train: TrainingSet) -> float:
    """Weigh a similar pair in a likelihood: by 1 or, if similar pairs are rare, so as to balance the rest.

    With many classes nearly all pairs are dissimilar. Unweighted, the likeliest codes then put every image
    opposite every text, and tell no class from another.
    """
    share = similar_share(train)
    return 1 / share if share < MIN_SIMILAR_SHARE else 1.0


def default_label_weight(train: TrainingSet) -> float:
    """Return the factor that makes a sum over an example's labels as large as it is on MIRFLICKR."""
    labels_for_each_example = float(label_flags(train).sum(axis=1).mean())
    return max(1.0, _MIRFLICKR_LABELS_FOR_EACH_EXAMPLE / labels_for_each_example)


def random_signs(rng: np.random.Generator, rows: int, bits: int) -> np.ndarray:
    return rng.choice([-1.0, 1.0], (rows, bits))


def orthogonal_codes(Z: np.ndarray, floor: float, rng: np.random.Generator) -> np.ndarray:
    """Find the V that maximises tr(Z' V) subject to V' V = n I and columns of mean 0.

    Directions in which Z' Z is below `floor` are free, and are filled at random.
    """
    n, bits = Z.shape
    P, singular, Qt = scipy.linalg.svd(Z - Z.mean(axis=0), full_matrices=False, overwrite_a=True)
    free = (singular**2 <= floor) | (singular <= 1e-13 * singular[0])
    if free.any() and n > bits:
        fixed = np.column_stack([np.ones(n), P[:, ~free]])
        completed, _ = np.linalg.qr(np.column_stack([fixed, rng.standard_normal((n, free.sum()))]))
        P[:, free] = completed[:, fixed.shape[1] :]
    return np.sqrt(n) * P @ Qt
