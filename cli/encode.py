"""`hashbench encode`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hashbench.cli.arrays import with_options
from hashbench.core.errors import InputError
from hashbench.core.files import writing
from hashbench.core.options import explaining
from hashbench.data.files.array import Array
from hashbench.data.files.formats.arrays import split_reference
from hashbench.data.files.formats.ids import are_counting_numbers
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Reader, with_chosen_columns
from hashbench.data.modalities import view_named
from hashbench.evaluation import Bits
from hashbench.experiment import load
from hashbench.experiment.protocol.export import write_arrays

_SUFFIXES = (".mat", ".h5", ".hdf5", ".npz", ".npy", ".csv", ".tsv", ".txt")
_MAX_AMBIGUOUS_COLUMNS = 4


def encode(model: Path, features: str, modality: str, out: Path, packed: bool) -> str:
    """Write the codes of a file's items, and say what was written."""
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out {out} is not of a known type. End it in one of {', '.join(_SUFFIXES)}.")
    hasher = load(model)
    if packed and not isinstance(hasher.codes, Bits):
        raise InputError(
            f"{model} gives {hasher.codes.describe()}, and only bits can be packed. Remove --packed."
        )
    numbers = [str(t + 1) for t in range(len(hasher.preprocessors))]
    with explaining("--modality"):
        view = view_named(modality, hasher.modalities or numbers)
    array = _read_features(features, hasher.headings[view] if hasher.headings else [])
    with explaining(array.name):
        values = hasher.in_trained_order(array.values, array.column_names, view)
        codes = hasher.encode(values, view)

    if isinstance(codes, Bits):
        _write(out, codes.packed() if packed else np.asarray(codes, np.uint8))
    else:
        _write(out, np.asarray(codes))
    return f"Wrote {len(codes):,} codes ({codes.describe()}{', packed' if packed else ''}) to {out}"


def _read_features(reference: str, trained_headings: Sequence[str]) -> Array:
    how = with_options(reference)
    if isinstance(how, str):
        path, variable = split_reference(how)
        how = Variable(path=path, variable=variable)
    if not how.path:
        raise InputError(f"{reference} names no file. Add its `path`.")
    source = Source(Path(how.path))
    array = Reader().read(source, how)
    if how.header is None and not how.examples and _begins_with_headings(array, trained_headings):
        array = Reader().read(source, how.model_copy(update={"header": True}))
    elif how.header is None and _may_have_lost_a_row(array, trained_headings):
        raise InputError(
            f"the first row of {source} may number the columns or may be an item. Say which, by giving the "
            f"file as '{array.with_option('header: true')}' or as '{array.with_option('header: false')}'."
        )
    return with_chosen_columns(array.with_examples_in_rows())


def _may_have_lost_a_row(array: Array, trained_headings: Sequence[str]) -> bool:
    """Return whether a first row such as 0, 1, 2, 3, 4 was taken for a header, above other whole numbers.

    A config's other files would show that by their row counts, but `encode` has only one file.
    """
    headings = array.column_names
    if not headings or array.ids or headings == list(trained_headings) or not are_counting_numbers(headings):
        return False
    return bool((array.values == np.round(array.values)).all())


def _begins_with_headings(array: Array, trained_headings: Sequence[str]) -> bool:
    """Return whether a table's first row of numbers is really the header that the model was trained with.

    Headings such as the wavelengths 400, 410, 420 look like data to the reader.
    """
    is_table_with_no_header = array.headings and not array.has_header
    if not (is_table_with_no_header and trained_headings):
        return False
    if len(trained_headings) <= _MAX_AMBIGUOUS_COLUMNS and are_counting_numbers(trained_headings):
        return False  # A row such as 0, 1, 2 may well be an item.
    try:
        headings = np.array(trained_headings, np.float32)
    except ValueError:
        return False
    return bool(np.isin(headings, np.asarray(array.values[0], np.float32)).all())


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
