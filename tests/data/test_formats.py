"""One data set gives one result, in every format, orientation and form of labels."""

import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from helpers import cli, clusters, dataset, loaded, slow, write
from hypothesis import given
from hypothesis import strategies as st

from hashbench.core.errors import InputError
from hashbench.data.files.file_loader import File
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.experiment.config import yamlfile

(A, B), Y = clusters(size=40)
B = B * (B > 2)
EXPECTED = dataset([A, B], Y).digest
NAMES = np.array(["ant", "blue whale", "café", "dog, big"])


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
LABELS = [Y + 1, Y + 1.0, NAMES[Y], np.eye(4, dtype=np.uint8)[Y], 2 * np.eye(4)[Y] - 1]


@given(
    st.lists(ways, min_size=3, max_size=3), st.lists(st.booleans(), min_size=3, max_size=3), st.integers(0, 4)
)
def test_one_data_set_in_every_form(hows, turned, form):
    arrays = [X.T if turn else X for X, turn in zip((A, B, LABELS[form]), turned, strict=True)]
    first, second, labels = (save(stem, X, *how) for stem, X, how in zip("aby", arrays, hows, strict=True))
    assert loaded(views=[first, second], labels=labels).digest == EXPECTED


def test_an_empty_row_is_a_missing_view_as_pandas_writes_it():
    np.save("a.npy", A), np.save("y.npy", Y)
    write("b.csv", "".join(",,\n" if i in (5, 39) else f"{i % 3},{i * i},1\n" for i in range(40)))
    assert np.flatnonzero(~loaded(views=["a.npy", "b.csv"], labels="y.npy").observed[:, 1]).tolist() == [
        5,
        39,
    ]


@slow
def test_a_text_table_loads_within_a_few_times_its_memory():
    rng = np.random.default_rng(0)
    write("a.txt", (" ".join(f"{x:.3f}" for x in rng.normal(size=500)) + "\n") * 20_000)
    np.save("b.npy", rng.normal(size=(20_000, 2))), np.save("y.npy", np.arange(20_000) % 2)
    tracemalloc.start()
    File(views=[{"path": "a.txt"}, {"path": "b.npy"}], labels={"path": "y.npy"}).load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * 20_000 * 500 * 4


def test_a_square_view_lies_as_the_other_matrices_do():
    square, flags = np.hstack([A, A, A, A[:, :4]]), np.eye(4)[Y]
    np.savez("d.npz", A=square.T, B=B.T, Y=flags.T)
    data = loaded(path="d.npz", views=["A", "B"], labels="Y")
    assert np.array_equal(data.views[0], square)


def test_the_three_ways_to_mark_a_missing_view_agree():
    mask = np.arange(40)[:, None] % 7 != [0, 1]
    views = [A, B + 1]
    np.savez("nan.npz", Y=Y, **{n: np.where(mask[:, [t]], views[t], np.nan) for t, n in enumerate("AB")})
    np.savez("zero.npz", Y=Y, A=A * mask[:, [0]], B=views[1] * mask[:, [1]])
    np.savez("mask.npz", Y=Y, A=A, B=views[1], M=mask.T)
    names = {"views": ["A", "B"], "labels": "Y"}
    marked = [
        {"path": "nan.npz"},
        {"path": "zero.npz", "zero_is_missing": True},
        {"path": "mask.npz", "observed": "M"},
    ]
    assert len({loaded(**names, **way).digest for way in marked}) == 1


@pytest.mark.parametrize("column", [np.where(Y == 3, np.nan, Y), np.array(["a", "b", "c", ""])[Y]])
def test_an_example_with_no_class_has_no_label(column):
    np.savez("d.npz", A=A, B=B, Y=column)
    assert np.array_equal(loaded(path="d.npz", views=["A", "B"], labels="Y").labels, np.eye(4, 3)[Y])


@pytest.mark.parametrize("suffix", ["mat", "h5"])
def test_an_export_reads_back_through_the_entry_that_info_gives(suffix):
    tags = (B > 6).astype(float)
    tags[:, 0], tags[:5] = tags[:, 0] * 0, np.nan
    np.savez("d.npz", XAll=A, YAll=np.pad(tags, ((0, 0), (0, 30)), "edge") * np.r_[[1] * 9, [0] * 30], LAll=Y)
    original = loaded(path="d.npz")
    assert scipy.sparse.issparse(original.views[1]) and not original.observed.all()
    cli("export", "c.yaml", "--out", "x", "--format", suffix)
    said = cli("data", "info", f"x/d.{suffix}").stdout
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    assert loaded(**entry).digest == original.digest


@pytest.mark.parametrize("pattern", ["{role}_{name}", "{name}_{role}"])
def test_info_proposes_the_parts_of_a_fixed_split(pattern):
    halves, arrays = {"Train": slice(20), "test": slice(20, 40)}, {"x1": A, "x2": B, "y": Y}
    np.savez(
        "d.npz",
        **{pattern.format(role=r, name=n): X[rows] for r, rows in halves.items() for n, X in arrays.items()},
    )
    said = cli("data", "info", "d.npz").stdout
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    found = loaded(**entry)
    assert found.views[0] == pytest.approx(A) and found.views[1] == pytest.approx(B)
    assert entry["parts"]["query"]["labels"] == pattern.format(role="test", name="y")


def test_info_names_what_cannot_be_read():
    np.savez("d.npz", A=A, objects=np.array([{}]), names=NAMES)
    said = cli("data", "info", "d.npz").stdout
    assert "It holds: A (40 x 12), names (4, names). Not readable: objects is pickled" in said
    write("o.mat", "# Created by Octave 8\n# name: A\n")
    assert "save -v7" in cli("data", "info", "o.mat", status=2).stderr


def test_a_lack_of_memory_is_not_called_damage(monkeypatch):
    def exhausted(*arguments, **options):
        raise MemoryError

    np.save("a.npy", A)
    monkeypatch.setattr(np.lib.format, "read_array", exhausted)
    with pytest.raises(InputError, match="not enough memory"):
        ArrayFile(Source(Path("a.npy")))[None]
