import numpy as np
import pandas as pd
import pytest
from helpers import loaded
from small_files import A, B, Y

from hashbench.core.errors import InputError


def test_square_views_with_nothing_to_go_by_need_examples():
    square = np.hstack([A, A, A, A[:, :4]])
    np.savez("d.npz", A=square.T, Y=Y)
    with pytest.raises(InputError, match=r"is square.*examples: rows"):
        loaded(path="d.npz", views=["A", "A"], labels="Y")
    found = loaded(path="d.npz", views=[{"variable": "A", "examples": "columns"}, "A"], labels="Y")
    assert np.array_equal(found.views[0], square) and np.array_equal(found.views[1], square)


def test_a_shared_width_is_not_taken_for_the_examples():
    np.savez("d.npz", A=A[:39, :4], B=B[:, :4], Y=np.eye(4)[Y])
    with pytest.raises(InputError, match="unequal row counts"):
        loaded(path="d.npz", views=["A", "B"], labels="Y")


def test_a_square_view_lies_as_the_other_matrices_do():
    square, flags = np.hstack([A, A, A, A[:, :4]]), np.eye(4)[Y]
    np.savez("d.npz", A=square.T, B=B.T, Y=flags.T)
    data = loaded(path="d.npz", views=["A", "B"], labels="Y")
    assert np.array_equal(data.views[0], square)


def test_the_parts_of_a_split_may_order_their_columns_differently():
    flags, parts = pd.DataFrame(np.eye(4, dtype=int)[Y], columns=list("pqrs")), {}
    for role, rows, order in ("database", slice(30), "pqrs"), ("query", slice(30, 40), "srqp"):
        np.savez(f"{role}.npz", A=A[rows], B=B[rows]), flags[rows][list(order)].to_csv(f"{role}.csv")
        parts[role] = {"views": [f"{role}.npz:A", f"{role}.npz:B"], "labels": f"{role}.csv"}
    assert np.array_equal(loaded(parts=parts).labels, flags)
