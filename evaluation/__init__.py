"""Computing retrieval metrics from codes and labels. This package knows nothing about hashing methods."""

from hashbench.evaluation.arrays import evaluate
from hashbench.evaluation.codes import Bits, Codesets
from hashbench.evaluation.searching import nearest

__all__ = ["Bits", "Codesets", "evaluate", "nearest"]
