"""From a config to stored runs: planning, tuning, and where runs execute."""

from hashbench.experiment.fitting import Hasher, fit

__all__ = ["Hasher", "fit"]
