"""Codes that another program made from an exported split."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.digests import array_digest
from hashbench.core.errors import InputError
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.missingness import Missingness
from hashbench.evaluation.codes import Bits, Codes, placed
from hashbench.evaluation.files import checked_bits
from hashbench.experiment.protocol.tasks import Items
from hashbench.experiment.protocol.trial import Trial
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Described


def split_id(trial: Trial) -> int:
    """Return a number, exact as a double, that differs between any two data sets, splits or masks."""
    dataset = trial.seen
    split = trial.split
    arrays = {"data": np.array(dataset.digest, "S"), "queries": split.queries, "observed": split.observed}
    if not np.array_equal(split.train, split.database):
        arrays |= {"train": split.train, "database": split.database}
    return int(array_digest(arrays)[:12], 16)


class External(Described):
    """External Codes.

    This entry trains nothing, and scores codes that another program has made from the files of
    `hashbench export`.

    It is this project's own way to compare with a method in another language, such as MATLAB.
    """

    many_modalities = True
    needs_pairs = False
    pace = Pace(digits_seconds=0.01, nus_wide_seconds=0.1)

    codes: str
    """The path of the file that holds each run's codes. In the path, `{dataset}`, `{pdr}`, `{seed}`,
    `{bits}`, `{missing}`, `{train}`, `{label_noise}`, `{pair_noise}` and `{hidden_labels}` stand for the
    run's values."""
    supervised: bool = False  # type: ignore[misc]
    """Whether the other program used labels. Tables mark the methods that did."""

    def source(self, values: dict[str, str]) -> Source:
        path = Path(re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), self.codes))
        if not path.is_file():
            placeholders = ", ".join(f"{{{name}}}" for name in values)
            raise InputError(
                f"{path} does not exist. `codes` must name one file for each run. In that name, these "
                f"placeholders stand for the run's values: {placeholders}. To make the files, write the "
                "splits with `hashbench export`, and run your program on them."
            )
        return Source(path)


class CodeFile:
    """One run's codes, checked against its split."""

    def __init__(self, source: Source, trial: Trial, bits: int):
        self._file = ArrayFile(source)
        self._trial = trial
        self._bits = bits
        if np.ravel(self._file["split_id"]).tolist() != [split_id(trial)]:
            raise InputError(
                f"{source} has the split_id of another data set, seed, PDR, noise or training set. Check the "
                "file name in `codes`, or export the splits again and make new codes from them."
            )
        self.separate = any(name.startswith("database_codes_for_") for name in self._file.shapes)

    def read(self, items: Items) -> Codes:
        """An item that loses views takes its code from the array for the views that it has left."""
        unhidden = replace(items, hiding=Missingness())
        loses_a_view = (self._trial.sources(items) != self._trial.sources(unhidden)).any(axis=1)
        parts: list[tuple[Any, Codes]] = [(slice(None), self._array(unhidden))]
        for places, views in self._trial.by_views(items):
            changed = places[loses_a_view[places]]
            if len(changed):
                with_views_left = Items("query" if items.side == "query" else "database", views)
                parts.append((changed, self._array(with_views_left)[changed]))
        return placed(parts, len(loses_a_view))

    def _array(self, items: Items) -> Bits:
        rows = len(self._trial.rows(items))
        codes = checked_bits(self._file.describe(items.name), self._file[items.name])
        if (len(codes), codes.bits) != (rows, self._bits):
            transposed = (codes.bits, len(codes)) == (rows, self._bits)
            raise InputError(
                f"{self._file.describe(items.name)} is {len(codes)} x {codes.bits}, where {rows} x "
                f"{self._bits} is needed. {'Transpose the array. Give' if transposed else 'Give'} one row "
                "for each exported row, in the same order, and one column for each bit. An image that is "
                "exported once for each of its captions needs a row for each caption."
            )
        return codes
