import numpy as np
import pytest
from helpers import loaded
from small_files import EXPECTED, A, B, Y, read

from hashbench.core.errors import InputError
from hashbench.evaluation import evaluate


@pytest.mark.parametrize(
    "change",
    [
        {"labels": np.column_stack([Y, Y]) + 1},
        {
            "labels": np.array(["Ant", "café", "dog", "hen", "ant ", "CAFE\u0301", "dog.", " Hen"])[
                Y + 4 * (np.arange(40) > 9)
            ]
        },
        {"first": A[:, None, :]},
        {"first": A[:, :, None, None], "labels": Y[:, None, None]},
    ],
)
def test_forms_with_one_meaning_are_read(change):
    found = read(**change)
    assert np.array_equal(found.views[0], A) and np.array_equal(
        found.labels @ found.labels.T, Y[:, None] == Y
    )


@pytest.mark.parametrize(
    ("change", "words", "settled"),
    [
        (
            {"labels": Y - 1},
            "`unlabelled: -1` for no label, or `unlabelled: false`",
            {"how": {"unlabelled": False}},
        ),
        (
            {"labels": np.array(["a", "a b", "b", "c"])[Y]},
            "'a b' may be one class",
            {"how": {"split": False}},
        ),
        ({"first": np.c_[np.arange(40), A]}, "counts the rows.*`drop: \\[1\\]`", {"view": {"drop": [1]}}),
        ({"first": np.c_[A, np.arange(40) * 7 % 40]}, "counts the rows", {"view": {"drop": 13}}),
        ({"first": np.c_[A, 5 - Y]}, "column 13 of A .* equals the labels", {"view": {"drop": [13]}}),
        (
            {"first": np.c_[A, np.eye(4)[Y]]},
            "drop: \\[13, 14, 15, 16\\]",
            {"view": {"drop": [13, 14, 15, 16]}},
        ),
    ],
)
def test_an_ambiguous_file_is_refused_until_the_config_settles_it(change, words, settled):
    with pytest.raises(InputError, match=words):
        read(**change)
    assert read(**change, **settled).digest == EXPECTED


def test_the_other_meanings_can_be_stated_too():
    assert np.array_equal(read(labels=Y - 1, how={"unlabelled": -1}).labels, np.eye(4)[Y][:, 1:])
    lists = read(labels=np.array(["a", "a b", "b", "c"])[Y], how={"split": " "})
    assert np.array_equal(lists.labels, np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1]])[Y])
    assert read(first=np.c_[A, Y], view={"drop": []}).views[0].shape == (40, 13)
    assert read(labels=np.array(["red wine", "white wine", "hot dog", "dog"])[Y]).labels.shape == (40, 4)


@pytest.mark.parametrize("column", [np.where(Y == 3, np.nan, Y), np.array(["a", "b", "c", ""])[Y]])
def test_an_example_with_no_class_has_no_label(column):
    np.savez("d.npz", A=A, B=B, Y=column)
    assert np.array_equal(loaded(path="d.npz", views=["A", "B"], labels="Y").labels, np.eye(4, 3)[Y])


def test_labels_with_no_flag_set_are_refused_and_not_taken_for_one_class():
    with pytest.raises(ValueError, match=r"no example in .* has a label"):
        evaluate(np.eye(3), np.eye(3), np.zeros((3, 2)), np.zeros((3, 2)), "map")
