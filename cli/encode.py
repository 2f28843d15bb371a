"""`hashbench encode`."""

from pathlib import Path

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.files import writing
from hashbench.core.options import explaining
from hashbench.data.files.formats.arrays import split_reference
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Reader
from hashbench.data.modalities import view_named
from hashbench.evaluation import Bits
from hashbench.experiment import load
from hashbench.experiment.protocol.export import write_arrays

_SUFFIXES = (".mat", ".h5", ".hdf5", ".npz", ".npy", ".csv", ".tsv", ".txt")


def encode(model: Path, features: str, modality: str, out: Path, packed: bool) -> str:
    """Write the codes of a file's items, and say what was written."""
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out {out} is not of a known type. End it in one of {', '.join(_SUFFIXES)}.")
    hasher = load(model)
    if packed and not isinstance(hasher.codes, Bits):
        raise InputError(
            f"{model} gives {hasher.codes.describe()}, and only bits can be packed. Remove --packed."
        )
    with explaining("--modality"):
        view = view_named(modality, hasher.modalities or [str(t + 1) for t in range(len(hasher.normalize))])
    path, variable = split_reference(features)
    array = Reader().read(Source(Path(path)), Variable(variable=variable))
    with explaining(array.name):
        codes = hasher.encode(hasher.in_trained_order(array.values, array.column_names, view), view)

    if isinstance(codes, Bits):
        _write(out, codes.packed() if packed else np.asarray(codes, np.uint8))
    else:
        _write(out, np.asarray(codes))
    return f"Wrote {len(codes):,} codes ({codes.describe()}{', packed' if packed else ''}) to {out}"


def _write(path: Path, codes: np.ndarray) -> None:
    suffix = path.suffix.lower()
    if suffix in (".mat", ".h5", ".hdf5"):
        write_arrays(path, {"codes": codes})
        return
    with writing(path) as temporary, temporary.open("wb") as stream:
        if suffix == ".npy":
            np.save(stream, codes)
        elif suffix == ".npz":
            np.savez(stream, codes=codes)
        else:
            np.savetxt(stream, codes, "%d", {".csv": ",", ".tsv": "\t", ".txt": " "}[suffix])
