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

FIT_DIGEST = "outcome"
"""Files of codes and of models carry their fit's digest under this name, in the `about` of their header."""

TimedCodes = dict[str, tuple[Codes, float]]
"""Codes, and the seconds that hashing them took, by the name of their items."""


def write_codes(path: Path, fit_digest: str, timed_codes: TimedCodes, masks: Arrays) -> str:
    """Write the file, and return its digest. `masks` say which rows of the data set the codes are of."""
    descriptions = {}
    arrays = {}
    for name, (codes, seconds) in timed_codes.items():
        descriptions[name] = [kind_of(codes), seconds]
        arrays[name] = codes.stored
    for name, mask in masks.items():
        arrays[name] = mask.astype(np.uint8)
    header = {"about": {FIT_DIGEST: fit_digest}, "codes": descriptions}
    write_archive(replacing(path), FORMAT_VERSION, header, arrays)
    return files_digest([path])


def read_codes(path: Path, fit_digest: str) -> TimedCodes:
    """A file that is absent, damaged or of another fit gives no codes."""
    with suppress(Damaged):
        if path.exists() and read_header(path, FORMAT_VERSION)["about"][FIT_DIGEST] == fit_digest:
            header, arrays = read_archive(path)
            return {
                name: (from_stored(arrays[name], kind), seconds)
                for name, (kind, seconds) in header["codes"].items()
            }
    return {}
