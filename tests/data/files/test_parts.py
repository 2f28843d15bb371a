import numpy as np
import pytest
import scipy.io
from helpers import clusters
from small_files import load

from hashbench.core.errors import InputError
from hashbench.data.missingness import Missingness
from hashbench.data.split import draw_split

(A, B), Y = clusters(size=40)
B = B * (B > 4)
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
