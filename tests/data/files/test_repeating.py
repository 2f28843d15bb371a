"""The option `rows`. Every form of one data set must load alike."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from helpers import cli, loaded

from hashbench.core.errors import InputError
from hashbench.data.missingness import Missingness
from hashbench.data.split import draw_split
from hashbench.experiment.config import yamlfile

RNG = np.random.default_rng(0)
IMAGE = RNG.normal(size=(30, 7)).astype(np.float32)
OF = RNG.permutation(np.repeat(np.arange(30), 1 + np.arange(30) % 4))
CAPTION = RNG.normal(size=(len(OF), 5)).astype(np.float32)
CLASSES = np.arange(30) % 3
VIEWS = [{"variable": "image", "rows": "of"}, "caption"]


def saved(**changes):
    np.savez("d.npz", **{"image": IMAGE, "caption": CAPTION, "of": OF} | changes)
    return {"path": "d.npz", "views": VIEWS}


def check(data):
    assert np.allclose(data.views[0], IMAGE[OF]) and np.allclose(data.views[1], CAPTION)
    assert np.array_equal(data.item_numbers, OF) and data.repeated_views == (0,)


def test_numpy_and_matlab_files_give_the_same_rows():
    check(loaded(**saved()))
    check(loaded(**saved(image=scipy.sparse.csr_array(IMAGE).toarray().T)))
    scipy.io.savemat("d.mat", {"image": scipy.sparse.csc_array(IMAGE), "caption": CAPTION, "of": OF + 1.0})
    check(loaded(path="d.mat", views=VIEWS))
    for name, values in {"image": IMAGE, "caption": CAPTION, "of": OF}.items():
        np.save(name, values)
    check(loaded(views=[{"path": "image.npy", "rows": "of.npy"}, "caption.npy"]))


@pytest.mark.parametrize("ids", [[f"p{n}.jpg" for n in range(30)], list(RNG.permutation(30)), range(1, 31)])
def test_rows_may_be_a_tables_ids(ids):
    pd.DataFrame(IMAGE).add_prefix("f").assign(id=ids).set_index("id").to_csv("images.csv")
    pd.DataFrame(CAPTION).add_prefix("w").assign(photo=np.array(ids)[OF]).to_csv("captions.csv", index=False)
    pd.DataFrame({"id": ids, "label": CLASSES})[::-1].to_csv("labels.csv", index=False)
    views = [{"path": "images.csv", "rows": "captions.csv:photo"}, "captions.csv"]
    check(loaded(views=views))
    assert np.array_equal(loaded(views=views, labels="labels.csv").labels.argmax(axis=1), CLASSES[OF])


@pytest.mark.parametrize("labels", [CLASSES, CLASSES[OF], np.eye(3)[CLASSES]])
def test_labels_may_be_given_for_each_image_or_for_each_caption(labels):
    data = loaded(**saved(y=labels), labels="y")
    assert np.array_equal(data.labels.argmax(axis=1), CLASSES[OF])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (OF.clip(1, 28), "from 0 or from 1"),
        (OF * 2, "do not all lie among the 30 rows"),
        (OF - 1, "whole numbers, counted from 0"),
        (OF / 2, "whole numbers, counted from 0"),
        (OF[:-1], "unequal row counts"),
        (np.column_stack([OF, OF]), "one value for each example"),
        (np.array([f"p{n}" for n in OF]), "have no ids"),
    ],
)
def test_rows_that_cannot_be_right_are_refused(rows, words):
    with pytest.raises(InputError, match=words):
        loaded(**saved(of=rows))


def test_from_settles_where_the_numbers_start():
    entry = saved(of=OF.clip(1, 28)) | {"views": [VIEWS[0] | {"from": 1}, "caption"]}
    data = loaded(**entry)
    assert (
        np.array_equal(data.views[0], IMAGE[OF.clip(1, 28) - 1])
        and "2 of the rows of d.npz were left out" in data.facts.notes[0]
    )


def test_nan_is_a_missing_view():
    data = loaded(**saved(of=np.where(np.arange(len(OF)) < 2, np.nan, OF)))
    assert np.flatnonzero(~data.observed[:, 0]).tolist() == [0, 1]
    assert len({*data.item_numbers[:2]} - {*OF}) == 2


def test_two_views_must_repeat_alike():
    views = [VIEWS[0], {"variable": "sound", "rows": "other"}, "caption"]
    assert loaded(**saved(sound=IMAGE[::-1], other=29 - OF) | {"views": views}).repeated_views == (0, 1)
    with pytest.raises(InputError, match="repeated in different ways"):
        loaded(**saved(sound=IMAGE, other=OF[::-1]) | {"views": views})


@pytest.mark.parametrize("groups", [True, False])
def test_sizes_count_images_and_no_image_is_divided(groups):
    data = loaded(**saved(), groups=groups)
    split = draw_split(data, 6, 0, Missingness(0.5), train=20)
    assert (len(set(OF[split.queries])), len(set(OF[split.train]))) == (6, 20)
    assert not set(OF[split.queries]) & set(OF[split.database])
    assert np.array_equal(split.train, np.flatnonzero(np.isin(OF, OF[split.train])))
    assert len(np.unique(np.column_stack([OF[split.train], split.observed]), axis=0)) == 20


@pytest.mark.parametrize("test", [np.arange(24, 30), np.arange(30) >= 24, OF >= 24])
def test_fixed_queries_are_whole_images(test):
    assert np.array_equal(loaded(**saved(), queries={"last": 6}).fixed_queries, OF >= 24)
    data = loaded(**saved(idx_test=test), queries={"rows": "idx_test", "from": 0})
    assert np.array_equal(data.fixed_queries, OF >= 24)
    with pytest.raises(InputError, match="hold its own split"):
        loaded(**saved(idx_test=test), relevance="pairs")


def test_a_split_that_divides_an_image_is_refused():
    with pytest.raises(InputError, match="also in the database"):
        loaded(**saved(q=np.arange(len(OF)) < 20), queries={"rows": "q"})


def test_each_part_has_its_own_rows():
    saved(image2=IMAGE[:4] + 1, caption2=CAPTION[:8] + 1, of2=np.arange(8) // 2)
    query = {"views": [{"variable": "image2", "rows": "of2"}, "caption2"]}
    data = loaded(path="d.npz", parts={"train": {"views": VIEWS}, "query": query})
    assert data.item_numbers[data.fixed_queries].tolist() == [30, 30, 31, 31, 32, 32, 33, 33]


def test_data_info_proposes_rows():
    saved()
    said = cli("data", "info", "d.npz").stdout
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    check(loaded(**entry))


def test_data_info_proposes_rows_for_a_file_with_a_column_for_each_item():
    scipy.io.savemat("d.mat", {"image": IMAGE.T[:5], "caption": CAPTION.T, "of": OF + 1})
    said = cli("data", "info", "d.mat").stdout
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    assert np.array_equal(loaded(**entry).views[0], IMAGE[OF, :5])


def test_the_last_images_are_the_queries_whatever_lacks_a_partner():
    without_image = np.where(OF < 5, np.nan, OF)
    without_caption = np.where(OF == 27, 0, OF)
    for rows in without_image, without_caption:
        views = [VIEWS[0] | {"from": 0}, "caption"]
        data = loaded(**saved(of=rows) | {"views": views}, queries={"last": 6})
        assert np.array_equal(data.fixed_queries, rows >= 24)


@pytest.mark.parametrize("options", [{}, {"drop": ["photo"]}, {"id": "photo"}])
def test_two_columns_with_one_heading_are_joined(options):
    ids = RNG.permutation(30) + 1
    pd.DataFrame(IMAGE).add_prefix("f").assign(photo=ids).to_csv("images.csv", index=False)
    pd.DataFrame(CAPTION).add_prefix("w").assign(photo=ids[OF]).to_csv("captions.csv", index=False)
    check(loaded(views=[{"path": "images.csv", "rows": "captions.csv:photo"} | options, "captions.csv"]))


def test_forgetting_rows_names_that_option():
    with pytest.raises(InputError, match="give the images the option `rows`"):
        loaded(**saved() | {"views": ["image", "caption"]})
