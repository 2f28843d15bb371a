"""Codes and labels to metrics. Nothing here knows a method."""

from hashbench.evaluation.arrays import evaluate
from hashbench.evaluation.codes import Bits, Codesets

__all__ = ["Bits", "Codesets", "evaluate"]
