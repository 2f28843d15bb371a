"""Whether SM2H and CMSSH are weak on the products because of our choices, or by their nature.

Each is compared with a plain form that shares no code with it. The queries are validation rows.
"""

import os
from pathlib import Path

import numpy as np
from sklearn.decomposition import MiniBatchDictionaryLearning, sparse_encode

from hashbench.baselines import CMSSH
from hashbench.data.files.file_loader import File
from hashbench.evaluation import Codesets, evaluate
from hashbench.experiment.protocol.trial import Setting
from hashbench.hashing import SM2H

BITS = 32
BOOSTED_ROWS = 10_000


def run(rows: int) -> None:
    path = Path(os.environ.get("HASHBENCH_DATA", ""), "large", "fashion41k.npz")
    if not path.exists():
        print("plain_forms is left out: HASHBENCH_DATA has no large/fashion41k.npz.")
        return
    whole = File(path=str(path), views=["image", "text"], labels="labels").load()
    training_rows = whole.take(Setting(2000, 0, 0).split(whole).train)
    trial = Setting(2000, 0, 0.5).trial(training_rows)
    train = trial.training_set()
    queries = trial.split.queries
    labels = training_rows.labels[queries]
    raw = [view[queries] for view in training_rows.views]
    new = [np.asarray(prepare(X), float) for prepare, X in zip(train.preprocessors, raw, strict=True)]
    pairs = [np.asarray(X, float) for X in train.pairs]

    def image_map(codes: list) -> float:
        return evaluate(codes[0], codes[1], labels, labels, "map")["map"]

    for method, plain_codes in (SM2H(), _joint_dictionary(pairs, new)), (CMSSH(), _boosting(pairs, new)):
        hasher = trial.fit(method, BITS)
        ours = image_map([hasher.encode(X, view) for view, X in enumerate(raw)])
        print(f"{method.title}: mAP {ours:.3f} | plain form: {image_map(plain_codes):.3f}", flush=True)


def _joint_dictionary(pairs: list[np.ndarray], new: list[np.ndarray]) -> list[Codesets]:
    """Learn one dictionary for both views side by side. Its weights were the best of four tries."""
    atoms, size = SM2H().sizes(BITS)
    learner = MiniBatchDictionaryLearning(atoms, alpha=0.3, max_iter=3, batch_size=512, random_state=0)
    halves = np.hsplit(learner.fit(np.hstack(pairs)).components_, [pairs[0].shape[1]])
    return [
        Codesets(sparse_encode(X, D, algorithm="lasso_cd", alpha=0.1), size)
        for X, D in zip(new, halves, strict=True)
    ]


def _boosting(pairs: list[np.ndarray], new: list[np.ndarray]) -> list[np.ndarray]:
    """Run AdaBoost with an exact singular value decomposition, and try every pair of thresholds."""
    X, Y = (view[:BOOSTED_ROWS] for view in pairs)
    own = np.arange(BOOSTED_ROWS)
    i = np.tile(own, 4)
    j = np.concatenate([own, np.random.default_rng(0).integers(0, BOOSTED_ROWS, 3 * BOOSTED_ROWS)])
    s = np.repeat([1, -1, -1, -1], BOOSTED_ROWS)
    w = np.where(s > 0, 3.0, 1.0)
    quantiles = np.arange(1, 16) / 16
    x_bits = []
    y_bits = []
    for _ in range(BITS):
        w /= w.sum()
        U, _, Vt = np.linalg.svd(X[i].T @ ((w * s)[:, None] * Y[j]))
        p = U[:, 0]
        q = Vt[0]
        x_thresholds = np.quantile(X @ p, quantiles)
        y_thresholds = np.quantile(Y @ q, quantiles)
        x_signs = np.sign((X @ p)[i, None] - x_thresholds)
        y_signs = np.sign((Y @ q)[j, None] - y_thresholds)
        edges = x_signs.T @ ((w * s)[:, None] * y_signs)
        a, b = np.unravel_index(edges.argmax(), edges.shape)
        w *= np.exp(-np.arctanh(edges[a, b]) * s * x_signs[:, a] * y_signs[:, b])
        x_bits.append(new[0] @ p > x_thresholds[a])
        y_bits.append(new[1] @ q > y_thresholds[b])
    return [np.transpose(x_bits), np.transpose(y_bits)]
