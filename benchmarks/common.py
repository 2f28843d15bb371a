"""Generated data of NUS-WIDE's shape, and timing. Scores on this data mean nothing."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from hashbench.data.dataset import Dataset
from hashbench.data.sparse import compact
from hashbench.data.view import blocks
from hashbench.experiment.protocol.trial import Setting, Trial

T = TypeVar("T")
LABELS = 81
WORDS = 500
TAGS = 2000
TAGS_A_ROW = 13
LATENT = 48


@lru_cache(maxsize=1)
def generated(rows: int) -> Dataset:
    """500 dense word counts and 2,000 sparse tags, both driven by up to three of 81 labels."""
    rng = np.random.default_rng(0)
    frequency = 1 / np.arange(2, LABELS + 2)
    topics = rng.choice(LABELS, (rows, 3), p=frequency / frequency.sum())
    topics = np.where(rng.random((rows, 3)) < 0.45, topics, topics[:, :1])
    labels = np.zeros((rows, LABELS), bool)
    np.put_along_axis(labels, topics, True, 1)

    centres = rng.normal(size=(LABELS, LATENT))
    basis = rng.normal(size=(LATENT, WORDS)) / LATENT**0.5
    words = np.empty((rows, WORDS), np.float32)
    for block in blocks(rows):
        z = centres[topics[block]].mean(axis=1) + 1.5 * rng.normal(size=(block.stop - block.start, LATENT))
        words[block] = rng.poisson(0.7 * np.exp(0.4 * z @ basis))

    taste = np.exp(1.5 * rng.normal(size=(LABELS, TAGS))) / (np.arange(TAGS) + 30)
    cumulative = (taste / taste.sum(axis=1, keepdims=True)).cumsum()
    source = np.take_along_axis(topics, rng.integers(3, size=(rows, TAGS_A_ROW)), 1)
    columns = np.searchsorted(cumulative, source + rng.random(source.shape)).ravel() % TAGS
    tags = compact(
        csr_array((np.ones(len(columns)), columns, TAGS_A_ROW * np.arange(rows + 1)), (rows, TAGS))
    )
    return Dataset(
        (words, tags.sign()), labels, np.ones((rows, 2), bool), np.zeros(rows, bool), np.zeros(rows, bool)
    )


def trial(rows: int, pdr: float) -> Trial:
    """A split on which nothing has been shared yet."""
    return Setting(0.1, 0, pdr).trial(generated(rows))


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The shortest time, and the result."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def agree(what: str, difference: float, allowed: float) -> str:
    if not abs(difference) <= allowed:
        raise SystemExit(f"The answers differ: {what} by {difference:.3g}, where {allowed:g} is allowed.")
    return f"{what} differs by {abs(difference):.1g}"


def show(part: str, ours: float, peer: str, theirs: float, check: str) -> None:
    print(f"{part}: {ours:.3g} s | {peer}: {theirs:.4g} s | {theirs / ours:.2f}x | {check}", flush=True)
