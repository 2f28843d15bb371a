"""The file of a fit's codes, under the names that external codes have. Bits are packed eight to a byte."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from hashbench.core.archive import read_archive, read_header, write_archive
from hashbench.core.digests import Arrays, files_digest
from hashbench.core.errors import Damaged
from hashbench.core.files import replacing
from hashbench.evaluation.codes import Codes, from_stored, kind_of
from hashbench.experiment.storage.records import FORMAT_VERSION

Timed = dict[str, tuple[Codes, float]]
"""Codes, and the seconds that hashing them took, by the name of their items."""


def write_codes(path: Path, outcome: str, timed: Timed, masks: Arrays) -> str:
    """`masks` say which rows of the data set the codes are of. Returns the file's digest."""
    described = {name: [kind_of(codes), seconds] for name, (codes, seconds) in timed.items()}
    arrays = {name: codes.stored for name, (codes, _) in timed.items()}
    arrays |= {name: mask.astype(np.uint8) for name, mask in masks.items()}
    write_archive(
        replacing(path), FORMAT_VERSION, {"about": {"outcome": outcome}, "codes": described}, arrays
    )
    return files_digest([path])


def read_codes(path: Path, outcome: str) -> Timed:
    """None are given from a damaged file, or one of another outcome."""
    with suppress(Damaged):
        if path.exists() and read_header(path, FORMAT_VERSION)["about"]["outcome"] == outcome:
            header, arrays = read_archive(path)
            return {
                name: (from_stored(arrays[name], kind), time)
                for name, (kind, time) in header["codes"].items()
            }
    return {}
