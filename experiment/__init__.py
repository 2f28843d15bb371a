"""From a config to stored fits and scores. From Python: `fit`, which gives a `Hasher`, and `load`."""

from hashbench.experiment.protocol.fitting import fit
from hashbench.experiment.protocol.hasher import Hasher
from hashbench.experiment.protocol.loading import load

__all__ = ["Hasher", "fit", "load"]
