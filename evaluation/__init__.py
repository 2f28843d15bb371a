"""Codes and labels to metrics. Nothing here knows a method."""

from hashbench.evaluation.bits import Bits
from hashbench.evaluation.codesets import Codesets
from hashbench.evaluation.score import evaluate

__all__ = ["Bits", "Codesets", "evaluate"]
