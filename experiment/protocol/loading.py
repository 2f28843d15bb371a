"""A saved model, as a `Hasher` again."""

import os
from pathlib import Path

import hashbench.baselines  # Each method's module registers the steps of its hash functions.
import hashbench.hashing.stored_steps  # noqa: F401
from hashbench.evaluation.codes import from_stored
from hashbench.experiment.protocol.hasher import Hasher
from hashbench.experiment.storage.models import read_model
from hashbench.hashing import Model


def load(path: str | os.PathLike[str]) -> Hasher:
    """The model that `Hasher.save`, or an experiment with `keep: models`, wrote to this file.

    No code is run from the file. One that is damaged, or from a newer hashbench, raises ValueError.
    """
    header, content = read_model(Path(path))
    codes, *separate = (from_stored(stored, header["kind"]) for stored in content["codes"])
    return Hasher(
        codes=codes,
        objective=content["objective"].tolist(),
        bits=content["bits"],
        modalities=header["modalities"],
        normalize=content["normalize"],
        preprocessors=content["preprocessors"],
        model=Model(None, content["functions"]),
        separate=separate,
        offsets=content.get("offsets", ()),  # Format 1 has none.
        headings=header.get("headings", ()),
        about=header["about"],
    )
