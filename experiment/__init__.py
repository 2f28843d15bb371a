"""From a config to stored fits and scores. From Python, `fit` and `load` each give a `Hasher`."""

from hashbench.experiment.arrays import fit
from hashbench.experiment.storage.models import load
from hashbench.hashing.hasher import Hasher

__all__ = ["Hasher", "fit", "load"]
