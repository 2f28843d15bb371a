"""Streams of random numbers. Each purpose has its own stream, so a new draw changes no other draw."""

import zlib

import numpy as np


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Return a generator whose numbers depend on the seed and the purpose, and on nothing else."""
    purpose_number = zlib.crc32(purpose.encode())
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose_number,)))
