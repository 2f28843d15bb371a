"""Codes and labels to metrics. Nothing here knows a method."""

from hashbench.evaluation.codes import Bits, Codesets
from hashbench.evaluation.score import evaluate

__all__ = ["Bits", "Codesets", "evaluate"]
