"""The contract that a method fulfils, and the methods that take partial data as it is."""

from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.hashing.kpm2h import KPM2H
from hashbench.hashing.method import Method, Model, SeparateCodes, linear_model
from hashbench.hashing.pm2h import PM2H
from hashbench.hashing.sm2h import SM2H

__all__ = [
    "KPM2H",
    "PM2H",
    "SM2H",
    "Method",
    "Model",
    "Preprocessing",
    "SeparateCodes",
    "TrainingSet",
    "linear_model",
]
