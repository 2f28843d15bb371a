"""Random streams. Each purpose has its own, so adding a draw changes no other number."""

import zlib

import numpy as np


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers that depend on the seed and the purpose, and on nothing else."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()),)))
