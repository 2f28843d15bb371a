import fcntl
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from helpers import clusters, dataset
from scipy.sparse import csc_array, issparse
from small_files import load

from hashbench.core.errors import InputError
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source

(A, B), Y = clusters(size=40)
B = B * (B > 4)
ONE_HOT = np.eye(4, dtype=np.uint8)[Y]
EXPECTED = dataset([A, B], Y).digest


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
