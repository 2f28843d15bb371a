"""`hashbench encode`."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.cli import new_items
from hashbench.cli.arrays import named_array
from hashbench.cli.messages import tell
from hashbench.core.errors import InputError
from hashbench.core.files import writing
from hashbench.core.options import explaining
from hashbench.data.files.array import Array
from hashbench.data.files.formats.ids import are_counting_numbers
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.reading import Reader, with_chosen_columns
from hashbench.data.modalities import view_named
from hashbench.evaluation.codes import Bits, Codes, UnitVectors
from hashbench.experiment.protocol.export import write_arrays
from hashbench.experiment.storage.models import chosen_model
from hashbench.hashing.hasher import Hasher

_SUFFIXES = (".mat", ".h5", ".hdf5", ".npz", ".npy", ".csv", ".tsv", ".txt")
_MAX_AMBIGUOUS_COLUMNS = 4


@dataclass(frozen=True)
class _SourceList:
    """A CSV file of one column, which says what each code was made from."""

    path: Path
    heading: str
    cells: list[str]


def encode(
    model: Path,
    features: str | None,
    modality: str | None,
    images: Sequence[str],
    texts: str | None,
    out: Path,
    packed: bool,
    device: str,
    code: str | None,
    **wanted: Any,
) -> None:
    """Write the codes of some features, photographs or texts, and say what was written."""
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out {out} is not of a known type. End it in one of {', '.join(_SUFFIXES)}.")
    hasher, run = chosen_model(model, wanted, code)
    if isinstance(hasher.codes, UnitVectors):
        raise InputError(f"{hasher.about['method']} makes no codes. Name a method that hashes.")
    if packed and not isinstance(hasher.codes, Bits):
        raise InputError(
            f"{model} gives {hasher.codes.describe()}, and only bits can be packed. Remove --packed."
        )
    if run:
        tell(f"Hashing with {run}.")

    paths = new_items.image_paths(images)
    source_list = None
    with new_items.showing_progress():
        if paths:
            codes = hasher.encode_images(paths, device)
            source_list = _list_of_files(out, paths)
        elif texts:
            rows, strings = new_items.texts_in(texts)
            codes = hasher.encode_texts(strings, device)
            if rows != list(range(1, len(rows) + 1)):
                source_list = _SourceList(out.with_suffix(".rows.csv"), "row", list(map(str, rows)))
        else:
            codes = _codes_of_features(hasher, str(features), str(modality))

    values = np.asarray(codes)
    if isinstance(codes, Bits):
        values = codes.packed() if packed else values.astype(np.uint8)
    if source_list:
        _write_with_list(out, values, source_list)
    else:
        _write(out, values)
    tell(f"Wrote {len(codes):,} codes ({codes.describe()}{', packed' if packed else ''}) to {out}")
    if paths:
        tell(f"The photograph of each row is listed in {out.with_suffix('.files.csv')}")
    elif source_list:
        tell(
            f"Some rows of {texts} have no text or several, so the row of each code is listed in "
            f"{source_list.path}"
        )


def _list_of_files(out: Path, paths: Sequence[str]) -> _SourceList:
    # A spreadsheet would run a name such as =1+1.jpg as a formula.
    names = [f"./{path}" if path.startswith(("=", "+", "-", "@")) else path for path in paths]
    return _SourceList(out.with_suffix(".files.csv"), "file", names)


def _write_with_list(out: Path, codes: np.ndarray, source_list: _SourceList) -> None:
    """Write the codes and their list. If the list would replace another file, neither is written."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([cell] for cell in [source_list.heading, *source_list.cells])
    content = text.getvalue().encode(errors="surrogateescape")

    path = source_list.path
    if path.exists() and (not path.is_file() or path.read_bytes() != content):
        raise InputError(
            f"{path} exists with other content, which would be lost. Move or delete it, or choose another "
            "place with --out."
        )
    _write(out, codes)
    with writing(path) as temporary:
        temporary.write_bytes(content)


def _codes_of_features(hasher: Hasher, features: str, modality: str) -> Codes:
    numbers = [str(t + 1) for t in range(len(hasher.preprocessors))]
    with explaining("--modality"):
        view = view_named(modality, hasher.modalities or numbers)
    array = _read_features(features, hasher.headings[view] if hasher.headings else [])
    with explaining(array.name):
        values = hasher.in_trained_order(array.values, array.column_names, view)
        return hasher.encode(values, view)


def _read_features(reference: str, trained_headings: Sequence[str]) -> Array:
    how = named_array(reference)
    source = Source(Path(str(how.path)))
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
