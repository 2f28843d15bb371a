"""precision@100 and full mAP, against sorting each query and against faiss."""

from typing import Any

import faiss
import numpy as np

from benchmarks.common import agree, generated, show, timed
from hashbench.evaluation import Bits, evaluate
from hashbench.evaluation.curves import CURVES
from hashbench.evaluation.score import score

BITS = 64
SAMPLE = 1000


def run(rows: int) -> None:
    labels = generated(rows).labels
    rng = np.random.default_rng(0)
    codes = labels @ rng.normal(size=(labels.shape[1], BITS)) + 2 * rng.normal(size=(rows, BITS)) > 0
    count = rows // 10
    sample = min(SAMPLE, count)
    database = codes[count:]
    known = labels[count:]
    expected = evaluate(codes[:sample], database, labels[:sample], known)
    ours, everyone = timed(lambda: evaluate(codes[:count], database, labels[:count], known), 3)

    _extras(Bits(codes[:count]), Bits(database), labels[:count], known)

    signs = np.where(codes, np.float32(1), np.float32(-1))
    flags = labels.astype(np.float32)
    words = np.packbits(codes, axis=1).view(np.uint64)[:, 0]
    label_words = _words(labels)

    def usual(q: int) -> np.ndarray:
        return (flags[count:] @ flags[q] > 0)[np.argsort(0.5 * (BITS - signs[count:] @ signs[q]))]

    def packed(q: int) -> np.ndarray:
        relevant = np.any([word[count:] & word[q] for word in label_words], axis=0)
        return relevant[np.argsort(np.bitwise_count(words[count:] ^ words[q]), kind="stable")]

    for name, ranked in (
        ("usual argsort loop", usual),
        ("bit-packed radix-sort loop", packed),
    ):
        seconds, scores = timed(
            lambda ranked=ranked: np.mean([_scores(ranked(q)) for q in range(sample)], axis=0)
        )
        check = agree("each score", np.abs(scores - list(expected.values())).max(), 0.005)
        show(
            "Ranking",
            ours,
            f"{name}, scaled from {sample:,} queries",
            seconds * count / sample,
            check,
        )

    index = faiss.IndexBinaryFlat(BITS)
    index.add(np.packbits(database, axis=1))
    seconds, (_, found) = timed(lambda: index.search(np.packbits(codes[:count], axis=1), 100), 3)
    precision = (known[found] & labels[:count, None]).any(axis=2).mean()
    check = agree("precision@100", precision - everyone["precision@100"], 0.005)
    show("Ranking", ours, "faiss IndexBinaryFlat, top 100 only", seconds, check)


def _extras(*arguments: Any) -> None:
    """What the curves and NDCG add to mAP alone."""
    asked = {"alone": (["map"], []), "curves": (["map"], list(CURVES)), "ndcg": (["map", "ndcg@100"], [])}
    seconds = dict.fromkeys(asked, np.inf)
    for _ in range(5):  # By turns, so that a busy spell of the machine slows all three alike.
        for name, what in asked.items():
            seconds[name] = min(seconds[name], timed(lambda what=what: score(*arguments, *what))[0])
    for name in "curves", "ndcg":
        ratio = seconds[name] / seconds["alone"]
        print(f"mAP with {name}: {ratio:.2f}x its {seconds['alone']:.2f} s alone", flush=True)


def _words(labels: np.ndarray) -> np.ndarray:
    padded = np.pad(labels, ((0, 0), (0, -labels.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


def _scores(relevant: np.ndarray) -> tuple[float, float]:
    """With ties in whatever order the sort left them, which is why the check has a tolerance."""
    ranks = np.flatnonzero(relevant) + 1
    return relevant[:100].mean(), (np.arange(1, len(ranks) + 1) / ranks).sum() / max(len(ranks), 1)
