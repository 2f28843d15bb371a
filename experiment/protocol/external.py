"""Codes that another program made from an exported split."""

import re
from pathlib import Path

import numpy as np
from pydantic import Field

from hashbench.core.cache import array_digest
from hashbench.core.errors import InputError
from hashbench.core.files import slug
from hashbench.data.dataset import Dataset
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.formats.sources import Source
from hashbench.data.split import Split
from hashbench.data.training import TrainingSet
from hashbench.evaluation import Bits
from hashbench.evaluation.files import read_bits
from hashbench.hashing import Method, Model


def split_id(dataset: Dataset, split: Split) -> int:
    """A number, exact as a double, that differs between any two data sets, splits or masks."""
    arrays = {"data": np.array(dataset.digest, "S"), "queries": split.queries, "observed": split.observed}
    return int(array_digest(arrays)[:12], 16)


class External(Method):
    """Codes made in another language from the files of `hashbench export`."""

    codes: str
    uses_labels: bool = Field(False, alias="supervised")

    @property
    def supervised(self) -> bool:
        return self.uses_labels

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        raise InputError("external codes are read from files, so they cannot be fitted or tuned.")

    def source(self, dataset: str, pdr: float, seed: int, bits: int) -> Source:
        values = {"dataset": slug(dataset), "pdr": f"{pdr:.9g}", "seed": str(seed), "bits": str(bits)}
        path = Path(re.sub(r"\{(dataset|pdr|seed|bits)\}", lambda match: values[match[1]], self.codes))
        if not path.is_file():
            raise InputError(
                f"{path} does not exist. `codes` must name one file for each run, with {{dataset}}, {{pdr}}, "
                "{seed} and {bits} standing for the run's values. `hashbench export` writes the splits."
            )
        return Source(path)


class CodeFile:
    """One run's codes, checked against its split."""

    def __init__(self, source: Source, dataset: Dataset, split: Split, bits: int):
        self._file, self._split, self._bits = ArrayFile(source), split, bits
        if np.ravel(self._file["split_id"]).tolist() != [split_id(dataset, split)]:
            raise InputError(
                f"{source} has the split_id of another data set, seed or PDR. Check the pattern in `codes`, "
                "or export and make the codes again."
            )

    def unified(self) -> Bits:
        return self._read("database_codes", len(self._split.train))

    def encode(self, rows: np.ndarray, view: int) -> Bits:
        side, everyone = "query", self._split.queries
        if rows[0] not in everyone:
            side, everyone = "database", self._split.train
        return self._read(f"{side}_codes_{view + 1}", len(everyone))[np.searchsorted(everyone, rows)]

    def _read(self, name: str, rows: int) -> Bits:
        codes = read_bits(self._file, name)
        if (len(codes), codes.bits) != (rows, self._bits):
            raise InputError(
                f"{self._file.describe(name)} is {len(codes)} x {codes.bits}, where {rows} x {self._bits} is "
                "needed. Give one row an item, in the exported order, and one column a bit."
            )
        return codes
