"""The file of a fit's codes, under the names that external codes have. Bits are packed eight to a byte."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from hashbench.core.archive import read_archive, read_header, write_archive
from hashbench.core.digests import Arrays
from hashbench.core.errors import Damaged
from hashbench.core.files import replacing
from hashbench.evaluation.codes import Codes, from_stored, kind_of
from hashbench.experiment.protocol.cells import Part
from hashbench.experiment.storage.records import FORMAT_VERSION


def write_codes(path: Path, outcome: str, codes: dict[Part, Codes], seconds: float, masks: Arrays) -> None:
    """`seconds` is the time that hashing took, and `masks` say which rows of the data set the codes
    are of."""
    parts = [[*part, kind_of(codes[part])] for part in sorted(codes)]
    header = {"about": {"outcome": outcome}, "parts": parts, "seconds": seconds}
    arrays = {part.name: codes[part].stored for part in codes}
    write_archive(
        replacing(path),
        FORMAT_VERSION,
        header,
        arrays | {name: m.astype(np.uint8) for name, m in masks.items()},
    )


def read_codes(path: Path, outcome: str) -> tuple[dict[Part, Codes], float]:
    """The codes and their `seconds`. None are given from a damaged file, or one of another outcome."""
    with suppress(Damaged):
        if path.exists() and read_header(path, FORMAT_VERSION)["about"]["outcome"] == outcome:
            header, arrays = read_archive(path)
            kinds = {Part(side, tuple(views)): kind for side, views, kind in header["parts"]}
            return {part: from_stored(arrays[part.name], kind) for part, kind in kinds.items()}, header[
                "seconds"
            ]
    return {}, 0.0
