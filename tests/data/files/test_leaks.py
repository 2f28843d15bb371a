import numpy as np
import pandas as pd
import pytest
from helpers import clusters, loaded
from scipy.sparse import csr_array, save_npz

from hashbench.core.errors import InputError

(A, B), Y = clusters()


def read_table(**how):
    table = pd.DataFrame(A, columns=[f"f{j}" for j in range(12)]).assign(kind=Y, row=np.arange(200))
    table.to_csv("a.csv", index=False)
    np.savez("d.npz", B=B, Y=Y)
    return loaded(path="d.npz", views=[{"path": "a.csv", "id": False} | how, "B"], labels="Y")


def test_dropping_or_allowing_one_column_does_not_waive_the_check_of_another():
    with pytest.raises(InputError, match=r"`drop: \[f4, row, kind\]`"):
        read_table(drop=["f4"])
    for how in {"drop": ["row"]}, {"allow": ["row"]}:
        with pytest.raises(InputError, match=r"column kind of .* equals the labels"):
            read_table(**how)
    assert read_table(drop=["row"], allow=["Kind"]).views[0].shape == (200, 13)
    assert read_table(drop=[]).views[0].shape == (200, 14)


@pytest.mark.parametrize("copies", [1, 2, 5])
@pytest.mark.parametrize("form", [np.asarray, lambda X: np.round(10 * X)])
def test_real_features_are_not_accused_when_each_item_is_its_own_class(copies, form):
    item = np.arange(200) // copies
    np.savez("d.npz", A=form(A[item]), B=B, Y=item)
    assert len(loaded(path="d.npz", views=["A", "B"], labels="Y")) == 200


def test_a_class_column_is_found_among_copies():
    item = np.arange(1000) // 5
    np.savez("d.npz", A=np.c_[A, Y][item], B=B[item], Y=Y[item])
    with pytest.raises(InputError, match=r"column 13 of A .* equals the labels"):
        loaded(path="d.npz", views=["A", "B"], labels="Y")


def test_a_view_that_only_describes_the_classes_is_called_so():
    np.savez("d.npz", A=A[Y], B=B, Y=Y)
    with pytest.raises(InputError, match="is the same for all the rows of a class"):
        loaded(path="d.npz", views=["A", "B"], labels="Y")


def test_a_class_column_is_found_in_a_sparse_view():
    save_npz("t.npz", csr_array(np.c_[np.eye(40), np.eye(40), Y[:40]]))
    np.savez("d.npz", B=B[:40], Y=Y[:40])
    with pytest.raises(InputError, match=r"column 81 .* equals the labels"):
        loaded(path="d.npz", views=["t.npz", "B"], labels="Y")
