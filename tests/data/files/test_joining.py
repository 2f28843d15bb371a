from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, clusters, config, dataset, loaded

from hashbench.core.errors import InputError

(A, B), Y = clusters(size=40, widths=(5, 3))


def save(name, values, ids):
    pd.DataFrame(values, index=pd.Index(ids, name="image_id")).reset_index().to_csv(name)


@pytest.mark.parametrize(
    ("ids", "words"),
    [
        ([*range(100, 139), 7], r"the ids differ: a.csv lacks 1 of the 41 ids \(7\).*y.npy has no ids"),
        ([*range(100, 139), 100], "repeats the ids 100"),
        (range(139, 99, -1), "y.npy has no ids"),
    ],
)
def test_ids_that_cannot_be_joined_are_refused_until_they_are_dropped(ids, words):
    save("a.csv", A, range(100, 140)), save("b.csv", B, ids), np.save("y.npy", Y)
    with pytest.raises(InputError, match=words):
        loaded(views=["a.csv", "b.csv"], labels="y.npy")
    second = {"path": "b.csv", "drop": "image_id"}
    assert loaded(views=["a.csv", second], labels="y.npy").digest == dataset([A, B], Y).digest


IDS = np.array([f"S-{i}" for i in range(40)])
FILES = {"views": ["a.csv", "b.csv"], "labels": "y.csv"}


def table(name, values, rows, ids=IDS, heading="sample", turned=False):
    """Save some rows with their ids. In a table that is `turned`, the ids are the headings."""
    frame = pd.DataFrame(values[rows], index=pd.Index(np.asarray(ids)[rows], name=heading))
    frame.columns = ["subtype"] if values.ndim == 1 else [f"gene{j}" for j in frame]
    (frame.T.rename_axis("gene") if turned else frame).to_csv(name)


def with_gaps(values, rows):
    return np.where(np.isin(np.arange(40), rows)[:, None], values, np.nan)


@pytest.mark.parametrize("turned", [(False, False), (True, True), (True, False)])
@pytest.mark.parametrize("heading", ["sample", "id", None])
@pytest.mark.parametrize(
    ("first", "second"), [(range(5, 40), range(32)), (range(20), range(20, 40)), (range(40), range(9))]
)
def test_an_id_that_a_table_lacks_is_refused_until_it_is_called_missing(first, second, heading, turned):
    rng = np.random.default_rng(0)
    table("a.csv", A, rng.permutation(first), heading=heading, turned=turned[0])
    table("b.csv", B, rng.permutation(second), heading=heading, turned=turned[1])
    table("y.csv", Y, np.arange(40), heading=heading)
    with pytest.raises(
        InputError, match=rf"b.csv lacks {40 - len(second)} of the 40 ids \(S-.*`absent: missing` beside"
    ):
        loaded(**FILES)
    expected = dataset([with_gaps(A, first), with_gaps(B, second)], Y)
    assert loaded(**FILES, absent="missing").digest == expected.digest


def test_an_id_that_the_labels_lack_has_no_label_and_comes_last():
    table("a.csv", A, np.arange(40)), table("b.csv", B, np.arange(40)), table("y.csv", Y, np.arange(2, 40))
    data = loaded(**FILES, absent="missing")
    assert np.array_equal(data.views[0], np.roll(A, -2, axis=0))
    assert np.flatnonzero(~data.labelled).tolist() == [38, 39]
    assert "y.csv lacks 2 of the 40 ids (S-0, S-1)" in " ".join(data.facts.notes)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("rows", [range(40), range(30)])
@pytest.mark.parametrize(
    ("ids", "words"),
    [
        (np.char.replace(IDS, "-", "."), r"S\.0.*S-0"),
        (np.char.lower(IDS), "s-0.*S-0"),
        ([*IDS[:7], "S-07", *IDS[8:]], "S-07.*S-7"),
        ([f"patient{i}" for i in range(40)], "patient0.*S-0"),
        ([*IDS[:3], *(f"other{i}" for i in range(37))], "other0.*S-3|S-0.*S-0"),
    ],
)
def test_tables_with_other_ids_are_always_refused_with_both_spellings(ids, words, rows, turned):
    (
        table("a.csv", A, np.arange(40)),
        table("b.csv", B, rows, ids, turned=turned),
        table("y.csv", Y, np.arange(40)),
    )
    with pytest.raises(InputError, match=words):
        loaded(**FILES, absent="missing")


@pytest.mark.parametrize("heading", [None, "index", "id"])
def test_a_row_counter_never_joins_tables_of_unequal_length(heading):
    table("a.csv", A[5:], np.arange(35), np.arange(35), heading)
    (
        table("b.csv", B, np.arange(40), np.arange(40), heading),
        table("y.csv", Y, np.arange(40), np.arange(40), heading),
    )
    with pytest.raises(InputError, match="may be mere row numbers"):
        loaded(**FILES, absent="missing")


def test_ids_from_one_are_not_paired_by_position_with_as_many_other_numbers():
    numbers = np.arange(1, 41)
    table("a.csv", A, range(35), numbers, "id"), table("b.csv", B, range(5, 40), numbers, "id")
    table("y.csv", Y, range(5, 40), numbers, "id")
    with pytest.raises(InputError, match=r"a\.csv lacks 5 of the 40 ids"):
        loaded(**FILES)


def test_whole_numbers_with_gaps_are_ids():
    numbers = np.arange(1, 41)
    table("a.csv", A, range(5, 40), numbers, "id"), table("b.csv", B, range(32), numbers, "id")
    table("y.csv", Y, range(40), numbers, "id")
    expected = dataset([with_gaps(A, range(5, 40)), with_gaps(B, range(32))], Y)
    assert loaded(**FILES, absent="missing").digest == expected.digest


@pytest.mark.parametrize(("turned", "option"), [(False, {"id": "sample"}), (True, {"header": True})])
def test_ids_that_look_like_numbers_are_not_paired_by_position(turned, option):
    numbers = 1000 + 7 * np.arange(40)
    table("a.csv", A, np.arange(40), numbers, "id"), table("y.csv", Y, np.arange(40), numbers, "id")
    table("b.csv", B, np.arange(40)[::-1], numbers, turned=turned)
    with pytest.raises(InputError, match=f"seem to hold the ids.*{next(iter(option))}"):
        loaded(**FILES)
    views = ["a.csv", {"path": "b.csv"} | option]
    assert loaded(views=views, labels="y.csv").digest == dataset([A, B], Y).digest


def test_labels_whose_ids_are_not_recognised_are_not_paired_by_position():
    table("a.csv", A, np.arange(40)), table("b.csv", B, np.arange(40))
    pd.DataFrame({"subtype": Y, "barcode": IDS})[::-1].to_csv("y.csv", index=False)
    labels = {"path": "y.csv", "column": "subtype"}
    with pytest.raises(InputError, match="id: barcode"):
        loaded(views=FILES["views"], labels=labels)
    assert loaded(views=FILES["views"], labels=labels | {"id": "barcode"}).digest == dataset([A, B], Y).digest


def test_an_empty_first_id_does_not_hide_the_others():
    table("a.csv", A, range(40)), table("b.csv", B, range(40), ["", *IDS[1:]]), table("y.csv", Y, range(40))
    with pytest.raises(InputError, match="line 2: the id is empty"):
        loaded(**FILES, absent="missing")


def test_the_id_na_and_an_id_in_another_encoding():
    ids = ["NA", "café", *IDS[2:]]
    (
        table("a.csv", A, np.arange(40), ids),
        table("b.csv", B, np.arange(40)[::-1], ids),
        table("y.csv", Y, np.arange(40), ids),
    )
    assert loaded(**FILES).digest == dataset([A, B], Y).digest
    Path("b.csv").write_bytes(Path("b.csv").read_text("utf-8").encode("cp1252"))
    with pytest.raises(InputError, match=r"b.csv, line 40: .* \{path: b.csv, encoding: cp1252\}"):
        loaded(**FILES, absent="missing")
    views = ["a.csv", {"path": "b.csv", "encoding": "cp1252"}]
    assert loaded(views=views, labels="y.csv").digest == dataset([A, B], Y).digest


def test_three_omics_tables_reach_a_table():
    views, classes = clusters(size=200, widths=(30, 20, 10))
    ids = [f"TCGA-{i:02X}" for i in range(200)]
    for name, view, rows in zip("abc", views, (range(180), range(15, 200), range(10, 190)), strict=True):
        table(f"{name}.csv.gz", view, rows, ids, turned=True)
    pd.DataFrame({"patient": ids, "age": ["unknown", *range(199)], "subtype": classes}).to_excel(
        "y.xlsx", index=False
    )
    entry = {"views": ["a.csv.gz", "b.csv.gz", "c.csv.gz"], "labels": {"path": "y.xlsx", "column": "subtype"}}
    assert loaded(**entry, absent="missing").observed.sum(axis=0).tolist() == [180, 185, 180]
    assert (
        "PM2H"
        in cli("run", config(datasets={"loader": "file", "absent": "missing"} | entry, methods="pm2h")).stdout
    )


def save_with_ids(ids, arrange, index):
    """Save the three tables, each in an order of its own. `arrange` puts the column `sample` in its place."""
    frames = pd.DataFrame(A).add_prefix("a"), pd.DataFrame(B).add_prefix("b"), pd.DataFrame({"subtype": Y})
    for seed, (name, frame) in enumerate(zip("aby", frames, strict=True)):
        frame = frame.assign(sample=ids)[arrange(list(frame))]
        (frame.sample(frac=1, random_state=seed) if seed else frame).reset_index(drop=True).to_csv(
            f"{name}.csv", index=index
        )


def test_ids_after_an_index_join_the_tables():
    save_with_ids(IDS, lambda others: ["sample", *others], index=True)
    assert loaded(**FILES).digest == dataset([A, B], Y).digest


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    ("ids", "is_last"), [(IDS, True), (1000 + 7 * np.arange(40), True), (1000 + 7 * np.arange(40), False)]
)
def test_a_column_that_the_tables_have_in_common_is_not_passed_over(ids, is_last, index):
    save_with_ids(ids, lambda others: [*others, "sample"] if is_last else ["sample", *others], index)
    with pytest.raises(InputError, match=r"\{path: a.csv, id: sample\} and \{path: b.csv, id: sample\}"):
        loaded(views=FILES["views"], labels={"path": "y.csv", "column": "subtype"})
    first, second, labels = ({"path": f"{name}.csv", "id": "sample"} for name in "aby")
    assert loaded(views=[first, second], labels=labels).digest == dataset([A, B], Y).digest


def test_ids_from_zero_are_not_paired_by_position_with_ids_from_one():
    table("a.csv", A, range(40), range(40), "id"), table("b.csv", B, range(40), range(40), "id")
    table("y.csv", Y, range(40), range(1, 41), "id")
    with pytest.raises(InputError, match="the ids differ"):
        loaded(**FILES)


def test_a_mask_of_queries_must_be_in_the_order_of_the_examples():
    table("a.csv", A, range(40)), table("b.csv", B, range(40)), table("y.csv", Y, range(40))
    table("q.csv", np.arange(40) < 8, range(40))
    assert np.flatnonzero(loaded(**FILES, queries={"rows": "q.csv"}).fixed_queries).tolist() == list(range(8))
    table("q.csv", np.arange(40) < 8, np.arange(40)[::-1])
    with pytest.raises(InputError, match="Sort all the tables in the same order"):
        loaded(**FILES, queries={"rows": "q.csv"})


def test_the_sheets_of_one_workbook_are_joined_as_files_are():
    save_with_ids(IDS, lambda others: [*others, "sample"], index=False)
    with pd.ExcelWriter("book.xlsx") as book:
        for name in "aby":
            pd.read_csv(f"{name}.csv").to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match=r"\{path: book.xlsx, variable: b, id: sample\}"):
        loaded(path="book.xlsx", views=["a", "b"], labels={"sheet": "y", "column": "subtype"})
    first, second, labels = ({"variable": name, "id": "sample"} for name in "aby")
    assert loaded(path="book.xlsx", views=[first, second], labels=labels).digest == dataset([A, B], Y).digest
