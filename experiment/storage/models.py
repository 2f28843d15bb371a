"""Loading a saved model of any built-in method."""

import os
from pathlib import Path

import hashbench.baselines  # Each method's module registers the steps of its hash functions.
import hashbench.hashing.stored_steps  # noqa: F401
from hashbench.hashing.hasher import Hasher, read_hasher


def load(path: str | os.PathLike[str]) -> Hasher:
    """Return the model that `Hasher.save`, or an experiment with `keep: models`, wrote to this file.

    No code is run from the file. A file that is damaged, or from a newer hashbench, raises ValueError.
    """
    return read_hasher(Path(path))
