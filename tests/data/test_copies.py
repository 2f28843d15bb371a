import numpy as np
import pytest
from helpers import dataset, real
from scipy.io import loadmat

from hashbench.core.errors import InputError
from hashbench.data.copies import copies_in_view
from hashbench.data.features import features
from hashbench.data.files.file_loader import File
from hashbench.data.groups import group_sizes
from hashbench.data.loaders.grouping import stated_groups, with_copies_grouped

ROWS = 1000
IMAGE = np.arange(ROWS) // 5
CLASSES = IMAGE % 10


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def groups_of(*views, classes=CLASSES):
    return with_copies_grouped(dataset(views, classes), "ABC"[: len(views)]).group_numbers


@pytest.mark.parametrize(
    "images",
    [
        noise(200, 64),
        noise(200, 2),
        np.maximum(noise(200, 64), 0),
        np.maximum(noise(200, 512) - 1.7, 0),
        (noise(200, 1000) > 2.2).astype(float),
        np.round(3 * noise(200, 32)),
    ],
    ids=["dense", "two columns", "relu", "sparse", "many tags", "whole numbers"],
)
def test_rows_that_stand_five_times_are_groups_in_any_order(images):
    order = np.random.default_rng(1).permutation(ROWS)
    groups = groups_of(images[IMAGE][order], noise(ROWS, 8), classes=CLASSES[order])
    assert np.array_equal(groups[:, None] == groups, IMAGE[order][:, None] == IMAGE[order])


@pytest.mark.parametrize(
    "view",
    [
        np.eye(60)[np.random.default_rng(0).integers(60, size=(2, ROWS))].max(axis=0),
        (noise(ROWS, 12) > 0).astype(float),
        np.random.default_rng(0).integers(1, 6, size=(ROWS, 4)).astype(float),
        noise(10, 32)[CLASSES],
        noise(30, 32)[np.arange(ROWS) % 30 * 7 % 30][np.random.default_rng(0).permutation(ROWS)],
        np.random.default_rng(0).integers(18, 90, size=(ROWS, 1)).astype(float),
        noise(ROWS, 16) * (np.arange(ROWS) % 100 > 0)[:, None],
        np.where(np.arange(ROWS)[:, None] % 23 == 0, 0.5, noise(ROWS, 16)),
        np.where(np.arange(ROWS)[:, None] % 3 == 0, 0.5, noise(ROWS, 16)),
    ],
    ids=["two tags", "flags", "ratings", "classes", "few values", "ages", "zeros", "placeholder", "common"],
)
def test_rows_that_are_equal_for_other_reasons_stand_alone(view):
    assert np.array_equal(groups_of(view, noise(ROWS, 8)), np.arange(ROWS))
    assert group_sizes(groups_of(view, noise(200, 8)[IMAGE])).tolist() == [5] * ROWS


def test_many_copies_count_if_they_are_a_part_of_one_class():
    videos = np.arange(ROWS) // 40
    view = noise(25, 16)[videos]
    assert group_sizes(groups_of(view, noise(ROWS, 8), classes=videos % 5)).tolist() == [40] * ROWS
    assert group_sizes(groups_of(view, noise(ROWS, 8), classes=videos)).max() == 1


def test_rows_that_are_equal_in_every_view_are_copies_even_among_tags():
    first, second = ((noise(ROWS, 300, seed=seed) > 2).astype(float) for seed in (1, 2))
    first[900:], second[900:] = first[:100], second[:100]
    assert np.array_equal(groups_of(first, second)[900:], np.arange(100))


def test_copies_in_two_views_join_into_one_group():
    captions = noise(ROWS, 8)
    captions[7] = captions[0]
    groups = groups_of(noise(200, 8)[IMAGE], captions)
    assert groups[:11].tolist() == [0] * 10 + [10]


def test_a_view_whose_copies_would_chain_everything_is_left_out_or_refused():
    images = noise(200, 8)[IMAGE]
    captions = noise(ROWS, 8)
    captions[5::5] = captions[4:-1:5]  # Each image shares a caption with the next.
    found = with_copies_grouped(dataset([images, captions], CLASSES), "IT")
    assert group_sizes(found.groups).max() == 5
    assert found.facts.caveats == [
        "examples that are identical only in modality T may fall on both sides of the split"
    ]
    with pytest.raises(InputError, match=r"link 1,000 of the 1,000 rows into one group.*`groups"):
        groups_of(images, noise(201, 8)[(np.arange(ROWS) + 2) // 5])


def test_stated_groups_may_be_names_or_numbers_with_gaps():
    for values in np.array(["b", "a ", "", "b", "NA", "a"]), np.array([7, 3, np.nan, 7, np.nan, 3]):
        assert group_sizes(stated_groups(values)).tolist() == [2, 2, 1, 2, 1, 2]


@pytest.mark.parametrize(
    ("file", "views"),
    [
        ("corel_deep", ["image", "tags"]),
        ("mirflickr_deep", ["image", "tags"]),
        ("nuswide855", ["sift", "tags"]),
        ("nus_resnet_bow", ["image", "text"]),
    ],
)
def test_real_tags_make_no_groups(file, views):
    assert File(path=str(real(f"small/{file}.npz")), views=views, labels="labels").load().groups is None


def test_mirflickrs_tags_make_no_groups():
    tags, _ = features(loadmat(real("mat/mirflickr25k-yall.mat"))["YAll"], "tags")
    labels = loadmat(real("mat/mirflickr25k-lall.mat"))["LAll"].astype(bool)
    assert np.array_equal(copies_in_view(tags, labels), np.arange(len(labels)))


def test_every_repeated_title_of_a_real_catalogue_is_in_one_small_group():
    data = File(path=str(real("large/fashion41k.npz")), views=["image", "text"], labels="labels").load()
    assert [len(np.unique(copies)) for copies in data.copies] == [40_245, 28_634]
    assert group_sizes(data.groups).max() == 82


def test_rows_of_a_few_common_tags_that_stand_five_times_are_groups():
    rng = np.random.default_rng(0)
    popularity = 1 / np.arange(1, 1001)
    tags = (rng.random((200, 1000)) < 2 * popularity / popularity.sum()).astype(float)
    tags[np.arange(200), rng.choice(1000, 200, p=popularity / popularity.sum())] = 1
    groups = groups_of(tags[IMAGE], noise(ROWS, 8)).reshape(200, 5)
    assert (groups == groups[:, :1]).all(axis=1).mean() > 0.95


def test_copies_among_binary_features_are_groups_though_most_rows_have_none():
    bits = (noise(ROWS, 256) > 1).astype(float)
    bits[100:200] = bits[:100]
    groups = groups_of(bits, noise(ROWS, 8))
    assert np.array_equal(groups[100:200], groups[:100])
    assert len(np.unique(groups)) == ROWS - 100
