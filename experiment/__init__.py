"""From a config to stored runs: planning, tuning, and where runs execute."""

from hashbench.experiment.protocol.fitting import Hasher, fit

__all__ = ["Hasher", "fit"]
