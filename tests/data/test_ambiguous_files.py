"""What a file's content cannot settle is refused, with the option that settles it."""

import re

import numpy as np
import pytest
import scipy.io
from helpers import cli, clusters, config, dataset, loaded, means, own_data, rows
from safetensors.numpy import save_file
from scipy.sparse import csr_array, save_npz

from hashbench.baselines import CVH
from hashbench.core.errors import InputError
from hashbench.data.missingness import Missingness
from hashbench.data.split import draw_split
from hashbench.experiment import fit, load
from hashbench.experiment.config import yamlfile

(A, B), Y = clusters(size=40)
EXPECTED = dataset([A, B], Y).digest


def read(first=A, labels=Y, view=None, how=None, **options):
    np.savez("d.npz", A=first, B=B, Y=labels)
    views = [{"variable": "A"} | (view or {}), "B"]
    return loaded(path="d.npz", views=views, labels={"variable": "Y"} | (how or {}), **options)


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
        ({"labels": Y - 1}, "`unlabelled: -1` or `unlabelled: false`", {"how": {"unlabelled": False}}),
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


def test_a_class_column_is_found_in_a_sparse_view():
    save_npz("t.npz", csr_array(np.c_[np.eye(40), np.eye(40), Y])), np.savez("d.npz", B=B, Y=Y)
    with pytest.raises(InputError, match=r"column 81 .* equals the labels"):
        loaded(path="d.npz", views=["t.npz", "B"], labels="Y")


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


def test_zero_rows_are_missing_among_measurements_and_present_among_counts():
    kept = (np.arange(40) % 5 > 0)[:, None]
    assert read(first=A * kept).digest == read(first=np.where(kept, A, np.nan)).digest
    assert read(first=A * kept, zero_is_missing=False).observed.all()
    counts = read(first=(A > -1) * kept)
    assert counts.observed.all() and counts.facts.caveats == [
        "8 all-zero examples of view 1 count as present"
    ]


def test_values_far_from_zero_lose_nothing_and_the_saved_model_takes_them():
    far = A.astype(float) + 1e9
    np.savetxt("far.csv", far, delimiter=",")
    near, entry = fit(CVH(), [A, B], 8), own_data([A, B], Y)
    assert np.array_equal(fit(CVH(), [far, B], 8).encode(far, 0), near.encode(A, 0))
    cli("run", config(datasets=entry, metrics="map", keep="models"), "--out", "near")
    cli("run", "c.yaml", "--out", "far", "--set", "datasets.0.views=[far.csv, B]")
    assert means("far") == pytest.approx(means("near"))
    models = [load(f"{out}/models/{rows(f'{out}/models/index.csv')[0]['file']}") for out in ("far", "near")]
    assert np.array_equal(models[0].encode(far, 0), models[1].encode(A, 0))
    with pytest.raises(InputError, match="single precision"):
        read(first=far, normalize="l2")


@pytest.mark.parametrize("stated", [{}, {"zero_is_missing": True}])
def test_zero_rows_among_values_far_from_zero_are_missing_and_blur_nothing(stated):
    far, gaps = A.astype(float) + 1e9, np.arange(len(A)) % 4 == 0
    far[gaps] = 0
    found = read(first=far, **stated)
    assert np.array_equal(found.observed[:, 0], ~gaps)
    assert found.views[0][~gaps] == pytest.approx(A[~gaps] - A[1], abs=1e-5)


def test_safetensors_are_read_and_pickles_are_not():
    save_file({"A": A, "B": B.astype(np.float64), "Y": Y}, "d.safetensors")
    assert loaded(path="d.safetensors", views=["A", "B"], labels="Y").digest == EXPECTED
    header = b'{"A":{"dtype":"BF16","shape":[40,1,12],"data_offsets":[0,960]}}'
    with open("half.safetensors", "wb") as file:
        file.write(len(header).to_bytes(8, "little") + header + (A.view("<u4") >> 16).astype("<u2").tobytes())
    halved = loaded(path="d.safetensors", views=["half.safetensors", "B"], labels="Y").views[0]
    assert halved == pytest.approx(A, rel=2**-7)
    for name, words in ("x.pt", "torch.load('x.pt'"), ("x.pkl", "pickle.load(open('x.pkl'"):
        open(name, "w").close()
        with pytest.raises(InputError, match=f"never opened.*np.save.*{re.escape(words)}"):
            loaded(path="d.safetensors", views=[name, "B"], labels="Y")


def test_evaluate_takes_flags_of_two_conventions():
    codes = {
        "query_codes": [[1, 1, 1], [0, 0, 0]],
        "database_codes": [[1, 1, 1], [1, 1, 0], [0, 0, 1], [0, 0, 0]],
    }
    np.savez("c.npz", **codes, query_labels=2 * np.eye(2) - 1, database_labels=np.eye(2)[[0, 1, 0, 1]])
    assert "map,0.8333" in cli("evaluate", "c.npz", "--metric", "map").stdout


ORDER = np.random.default_rng(0).permutation(40)


def split_of(data):
    split = draw_split(data, 0.2, 0, Missingness())
    return [sorted(data.views[0][part, 0]) for part in (split.queries, split.database, split.train)]


@pytest.mark.parametrize(
    ("queries", "parts"),
    [
        ({"rows": "param.indexQuery", "from": 1}, (ORDER[:8], ORDER[8:], ORDER[8:])),
        ({"rows": "flags"}, (ORDER[:8], ORDER[8:], ORDER[8:])),
        (
            {"rows": "param.indexQuery", "database": "param.indexRetrieval", "train": "param.indexTrain"},
            (ORDER[:8], ORDER[8:], ORDER[20:]),
        ),
    ],
)
def test_a_split_as_row_numbers(queries, parts):
    numbers = {"indexQuery": ORDER[:8] + 1, "indexRetrieval": ORDER[8:] + 1, "indexTrain": ORDER[20:] + 1}
    scipy.io.savemat(
        "d.mat", {"XAll": A, "YAll": B, "LAll": Y, "param": numbers, "flags": np.isin(range(40), ORDER[:8])}
    )
    with pytest.raises(InputError, match=r"queries: .*param.indexQuery.*`queries: 0.2`"):
        loaded(path="d.mat")
    assert loaded(path="d.mat", queries=0.2).digest == EXPECTED
    assert split_of(loaded(path="d.mat", queries=queries)) == [sorted(A[part, 0]) for part in parts]
    assert split_of(proposed("d.mat"))[0] == sorted(A[ORDER[:8], 0])


def test_row_numbers_that_may_count_from_0_or_1_are_refused():
    np.savetxt("q.txt", [3, 5, 9], "%d")
    with pytest.raises(InputError, match="`from: 1`"):
        read(queries={"rows": "q.txt"})
    assert np.flatnonzero(read(queries={"rows": "q.txt", "from": 0}).fixed_queries).tolist() == [3, 5, 9]


def proposed(path):
    said = cli("data", "info", path).stdout
    if "An entry to paste" not in said:
        return None
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    return loaded(**entry)


@pytest.mark.parametrize(
    "names", ["XTest YTest testL XDatabase YDatabase databaseL", "q_img q_txt q_l r_img r_txt r_l"]
)
def test_info_proposes_parts_whose_views_have_one_width(names):
    arrays = [X[part] for part in (slice(10), slice(10, 40)) for X in (A[:, :9], B, np.eye(4)[Y])]
    scipy.io.savemat("d.mat", dict(zip(names.split(), arrays, strict=True)))
    assert split_of(proposed("d.mat"))[:2] == [sorted(A[:10, 0]), sorted(A[10:, 0])]


def test_info_takes_the_labels_by_their_name_or_proposes_nothing():
    flags = np.eye(4)[Y]
    np.savez("d.npz", image=A, text=B, labels=flags, image_id=np.arange(40), files=np.arange(40).astype(str))
    np.savez("unnamed.npz", first=A, second=B, third=flags, image_id=np.arange(40))
    assert proposed("d.npz").digest == EXPECTED and proposed("unnamed.npz") is None
