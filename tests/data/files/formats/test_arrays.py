from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from helpers import clusters, dataset, loaded
from hypothesis import given
from hypothesis import strategies as st

from hashbench.core.errors import InputError
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source

(A, B), Y = clusters(size=40)
B = B * (B > 2)
EXPECTED = dataset([A, B], Y).digest


def text(array, separator, style):
    """As a spreadsheet or pandas would save it."""
    rows = [
        [f'"{x}"' if isinstance(x, str) else repr(x) for x in row]
        for row in array.reshape(len(array), -1).tolist()
    ]
    width = len(rows[0])
    if style == "header":
        rows.insert(0, [f"c{j}" for j in range(width)])
    elif style == "pandas":
        rows.insert(0, [str(j) for j in range(width)])
    elif style == "index" and separator != " ":
        rows = [["", *map(str, range(width))]] + [[str(i), *row] for i, row in enumerate(rows)]
    elif style == "spaced":
        rows = [row for line in rows for row in (line, [])]
    content = "".join(separator.join(row) + "\r\n" for row in rows)
    return (content.replace(".", ",") if separator == ";" else content).encode("utf-8-sig")


def save(stem, array, kind, separator, style):
    sparse = (
        scipy.sparse.csr_array(array.reshape(len(array), -1))
        if kind.startswith("sparse") and array.dtype.kind != "U"
        else None
    )
    if kind == "text":
        Path(f"{stem}.csv").write_bytes(text(array, separator, style))
        return f"{stem}.csv"
    if kind.endswith("mat"):
        scipy.io.savemat(
            f"{stem}.mat",
            {
                "V": sparse.astype(float)
                if sparse is not None
                else array.astype(object)
                if array.dtype.kind == "U"
                else array
            },
        )
        return f"{stem}.mat:V"
    if kind == "h5":
        with h5py.File(f"{stem}.h5", "w") as file:
            file["g/V"] = array.tolist()
        return f"{stem}.h5"
    if sparse is not None:
        scipy.sparse.save_npz(f"{stem}.npz", sparse)
        return f"{stem}.npz"
    np.save(f"{stem}.npy", array)
    return f"{stem}.npy"


ways = st.tuples(
    st.sampled_from(["text", "text", "mat", "sparse mat", "h5", "npy", "sparse npz"]),
    st.sampled_from([",", ";", "\t", " "]),
    st.sampled_from(["plain", "header", "pandas", "index", "spaced"]),
)


NAMES = np.array(["ant", "blue whale", "café", "dog, big"])
LABELS = [Y + 1, Y + 1.0, NAMES[Y], np.eye(4, dtype=np.uint8)[Y], 2 * np.eye(4)[Y] - 1]


@given(
    st.lists(ways, min_size=3, max_size=3), st.lists(st.booleans(), min_size=3, max_size=3), st.integers(0, 4)
)
def test_one_data_set_in_every_form(hows, turned, form):
    arrays = [X.T if turn else X for X, turn in zip((A, B, LABELS[form]), turned, strict=True)]
    first, second, labels = (save(stem, X, *how) for stem, X, how in zip("aby", arrays, hows, strict=True))
    assert loaded(views=[first, second], labels=labels).digest == EXPECTED


def test_a_lack_of_memory_is_not_called_damage(monkeypatch):
    def exhausted(*arguments, **options):
        raise MemoryError

    np.save("a.npy", A)
    monkeypatch.setattr(np.lib.format, "read_array", exhausted)
    with pytest.raises(InputError, match="not enough memory"):
        ArrayFile(Source(Path("a.npy")))[None]
