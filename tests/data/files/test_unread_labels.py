import numpy as np
import pandas as pd
import pytest
from helpers import clusters, loaded

from hashbench.core.errors import InputError

(A, B), CLASSES = clusters(60)
ENTRY = {"path": "d.npz", "views": ["A", "B"]}


@pytest.mark.parametrize(
    "values", [CLASSES, CLASSES + 1.0, np.eye(4)[CLASSES], np.array(list("wxyz"))[CLASSES]]
)
def test_an_unread_array_that_could_be_labels_is_refused(values):
    np.savez("d.npz", A=A, B=B, other=values)
    with pytest.raises(InputError, match=r"other in d.npz may hold some.*`relevance: pairs`"):
        loaded(**ENTRY)
    assert not loaded(**ENTRY, relevance="pairs").has_labels
    assert loaded(**ENTRY, labels="other").labels.shape == (60, 4)


def test_features_names_and_small_arrays_are_not_labels():
    np.savez(
        "d.npz",
        A=A,
        B=B,
        C=A * 2,
        files=[f"{n}.jpg" for n in range(60)],
        ids=np.arange(60),
        size=[2, 2, 3, 3],
    )
    data = loaded(**ENTRY)
    assert not data.has_labels and data.can_be_query.all()


def test_the_usual_names_are_found_with_and_without_labels():
    parts = {"I_tr": A[:40], "T_tr": B[:40], "I_te": A[40:], "T_te": B[40:]}
    np.savez("d.npz", **parts)
    assert loaded(path="d.npz").fixed_queries.sum() == 20
    np.savez("d.npz", **parts, L_tr=CLASSES[:40], L_te=CLASSES[40:])
    assert loaded(path="d.npz").has_labels and loaded(path="d.npz", views=["I_tr", "T_tr"]).has_labels
    np.savez("d.npz", **parts, Y_tr=CLASSES[:40], Y_te=CLASSES[40:])
    with pytest.raises(InputError, match="Y_tr in"):
        loaded(path="d.npz")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_an_unread_column_that_could_be_labels_is_refused(suffix):
    def save(frame):
        getattr(frame, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(f"d.{suffix}", index=False)

    frame = pd.DataFrame({"a": A.tolist(), "b": B.tolist(), "words": [f"no. {n}" for n in range(60)]})
    save(frame)
    assert not loaded(path=f"d.{suffix}", views=["a", "b"]).has_labels
    save(frame.assign(species=CLASSES))
    with pytest.raises(InputError, match="the column species of"):
        loaded(path=f"d.{suffix}", views=["a", "b"])


def test_a_column_called_label_is_never_a_feature():
    pd.DataFrame(A).add_prefix("a").assign(Label=CLASSES).to_csv("a.csv", index=False)
    np.save("b.npy", B)
    with pytest.raises(InputError, match=r"seems to hold labels.*drop: \[Label\]"):
        loaded(views=["a.csv", "b.npy"], relevance="pairs")


@pytest.mark.parametrize("option", [{"relevance": "labels"}, {"unseen": 2}, {"drop_unlabelled": True}])
def test_options_that_need_labels_are_refused(option):
    np.savez("d.npz", A=A, B=B)
    with pytest.raises(InputError, match="needs labels, and this data set has none"):
        loaded(**ENTRY, **option)
