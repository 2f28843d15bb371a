import fcntl
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from helpers import cli, clusters, config, dataset, real
from scipy.sparse import csc_array, issparse

from hashbench.core.errors import InputError
from hashbench.data.files.file_loader import File
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.mfeat import Mfeat
from hashbench.data.loaders.wiki import Wiki
from hashbench.data.missingness import Missingness
from hashbench.data.split import draw_split

(A, B), Y = clusters(size=40)
B = B * (B > 4)
ONE_HOT = np.eye(4, dtype=np.uint8)[Y]
EXPECTED = dataset([A, B], Y).digest


def load(path, views=("A", "B"), labels="Y", **options):
    return File(path=str(path), views=views and list(views), labels=labels, **options).load()


def save_v73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            if issparse(array):
                group = file.create_group(name)
                group.attrs["MATLAB_sparse"] = array.shape[0]
                group.update(
                    {"jc": array.indptr} | ({"data": array.data, "ir": array.indices} if array.nnz else {})
                )
            else:
                file[name] = np.atleast_2d(array).T
                file[name].attrs["MATLAB_class"] = np.bytes_("double")


@pytest.mark.parametrize("save", [scipy.io.savemat, save_v73])
@pytest.mark.parametrize(
    "arrays",
    [
        {"A": A, "B": B, "Y": Y + 1},
        {"A": A.T, "B": csc_array(B, dtype=float), "Y": ONE_HOT},
        {"A": A, "B": csc_array(B.T, dtype=float), "Y": csc_array(ONE_HOT.T, dtype=float)},
        {"A": A.astype(float), "B": B, "Y": 2.0 * ONE_HOT.T - 1},
    ],
)
def test_one_data_set_in_many_forms(save, arrays):
    save("d.mat", arrays)
    assert load("d.mat").digest == EXPECTED


def test_cells_structs_groups_and_files_of_their_own():
    cell = np.empty(2, object)
    cell[:] = A, B
    scipy.io.savemat("d.mat", {"X": cell, "data": {"Y": Y}})
    np.savez("d.npz", b=B)
    with h5py.File("d.h5", "w") as file:
        file["g/a"] = A
    assert load("d.mat", ["X[0]", "X[1]"], "data.Y").digest == EXPECTED
    views = [{"path": "d.h5", "variable": "g/a"}, {"path": "d.npz", "variable": "b"}]
    with open("d.h5", "rb") as held:  # Where HDF5 cannot get its lock, it must not need one.
        fcntl.flock(held, fcntl.LOCK_EX)
        assert load("d.mat", views, "data.Y").digest == EXPECTED


def test_an_all_zero_sparse_matrix():
    save_v73("d.mat", {"Z": csc_array((5, 3))})
    assert ArrayFile(Source(Path("d.mat")))["Z"].shape == (5, 3)


COMMON = {
    f"{name}_{part}": M[cut]
    for name, M in zip("ITL", (A, B, Y), strict=True)
    for part, cut in (("tr", slice(30)), ("te", slice(30, 40)))
}


def test_the_common_layout_needs_no_names():
    scipy.io.savemat("common.mat", COMMON)
    np.savez("d.npz", A=A, B=B, Y=Y)
    assert load("common.mat", None, None).digest == load("d.npz", queries={"last": 10}).digest


def test_a_database_part_is_searched_under_either_name():
    extra = {"I": A[5:25], "T": B[5:25], "L": Y[5:25]}
    np.savez("db.npz", **COMMON, **{f"{name}_db": M for name, M in extra.items()})
    np.savez("re.npz", **COMMON, **{f"{name}_re": M for name, M in extra.items()})
    guessed = load("db.npz", None, None)
    split = draw_split(guessed, 0.2, 0, Missingness())
    for rows, expected in (split.train, A[:30]), (split.database, A[5:25]), (split.queries, A[30:]):
        assert np.array_equal(guessed.views[0][rows], expected)
    endings = {"query": "te", "database": "re", "train": "tr"}
    parts = {role: {"views": [f"I_{end}", f"T_{end}"], "labels": f"L_{end}"} for role, end in endings.items()}
    assert load("re.npz", None, None, parts=parts).digest == guessed.digest
    assert load("re.npz", None, None).digest == guessed.digest
    np.savez("other.npz", **COMMON, I_all=A, P_tr=A[:30])
    with pytest.raises(InputError, match="I_all, which may be the database"):
        load("other.npz", None, None)


@pytest.mark.parametrize("views", [["I_tr", "T_tr", "P_tr"], ["I", "T", "P"]])
def test_naming_a_third_view_keeps_the_fixed_split(views):
    np.savez("d.npz", **COMMON, P_tr=A[:30, :5], P_te=A[30:, :5])
    data = load("d.npz", views, "L_tr")
    assert data.fixed_queries.sum() == 10 and np.array_equal(data.views[2], A[:, :5])
    assert load("d.npz", views[:2], "L_tr").digest == load("d.npz", None, None).digest
    assert len(load("d.npz", views, "L_tr", queries=0.2)) == (30 if "I_tr" in views else 40)


@pytest.mark.parametrize(
    ("arrays", "names", "words"),
    [
        ({"A": A, "B": B, "Y": Y}, {}, "It holds: A (40 x 12), B (40 x 9), Y (40)"),
        (COMMON | {"I_db": A}, {}, "I_db, which do not make one whole database part"),
        ({"A": A, "Y": Y}, None, "no readable array 'B'. It holds: A (40 x 12)"),
        ({"A": A, "B": B[:39], "Y": Y}, None, "unequal row counts"),
        ({"A": np.where(np.eye(40, 12, -6), np.inf, A), "B": B, "Y": Y}, None, "value in example 7"),
        ({"A": np.where(np.eye(40, 12, -2), np.nan, A), "B": B, "Y": Y}, None, "value in example 3"),
        ({"A": A.astype(str), "B": B, "Y": Y}, None, "real numbers"),
        ({"A": A, "B": B, "Y": A}, None, "not labels"),
        ({"A": A.astype(object), "B": B, "Y": Y}, None, "pickled Python objects"),
    ],
)
def test_a_faulty_file_is_named_with_its_variable(arrays, names, words):
    np.savez("d.npz", **arrays)
    names = {"views": ["A", "B"], "labels": "Y"} if names is None else names
    message = cli("run", config(datasets={"loader": "file", "path": "d.npz"} | names), status=2).stderr
    assert "d.npz" in message and words in message


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("d.mat", scipy.io.savemat),
        ("d.mat", save_v73),
        ("d.npz", lambda path, arrays: np.savez(path, **arrays)),
    ],
)
def test_a_truncated_or_absent_file_is_named_and_not_created(name, save):
    with pytest.raises(InputError, match=f"{name} does not exist"):
        load(name)
    assert not Path(name).exists()
    save(name, {"A": A, "B": B, "Y": Y})
    Path(name).write_bytes(Path(name).read_bytes()[:2500])
    with pytest.raises(InputError, match=f"cannot read .*{name}"):
        load(name)


def test_published_copies_of_wiki_equal_the_wiki_loader(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(real("wiki").parent))
    copies = [load(real(f"mat/wikiData_{name}.mat"), None, None) for name in ("rfdh", "mtfh")]
    copies.append(load(real("mat/Wikipedia_cell.mat"), ["X[0]", "X[1]"], "y", queries={"last": 693}))
    assert {copy.digest for copy in copies} == {Wiki().load().digest}


def test_other_published_files():
    with pytest.raises(InputError, match=r"BBC4view\.mat"):
        load(real("mat/BBC4view.mat"))
    handwritten = ArrayFile(Source(real("mat/Handwritten_fea.mat")))
    (fourier,) = [name for name, shape in handwritten.shapes.items() if shape == (76, 2000)]
    assert np.allclose(
        np.sort(handwritten[fourier].T, axis=0), np.sort(Mfeat().load().views[0], axis=0), atol=1e-4
    )
    assert len(load(real("mat/3-sources.mat"), ["X[0]", "X[1]"], "Y")) == 169
    for name, width in ("yall", 1386), ("lall", 24):
        file = ArrayFile(Source(real(f"mat/mirflickr25k-{name}.mat")))
        assert [set(file[variable].shape) for variable in file.shapes] == [{20_015, width}]


def test_views_that_are_really_missing():
    options = {
        "path": str(real("mat/BDGP_fea_Per0.mat")),
        "views": ["data[0]", "data[1]"],
        "labels": "truelabel[0]",
    }
    data = File(**options).load()
    assert data.observed.all(axis=1).sum() == 406 and len(data) == 2500 - 436
    cli(
        "run",
        config(datasets={"loader": "file"} | options, pdr=[0, 0.5], database=["unified", "cross"]),
        "--out",
        "o",
    )
    assert "436 examples with neither view" in Path("o/report.md").read_text()
