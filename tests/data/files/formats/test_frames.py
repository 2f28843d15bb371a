"""Parquet, JSON Lines, Excel and compressed text, and what every format must have in common."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, clusters, config, dataset, loaded, write
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import AWKWARD_TEXTS, SUFFIXES, save_table

from hashbench.core.errors import InputError
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Reader

(A, B), Y = clusters(size=40, widths=(5, 3))
A, B = A.astype(float).round(4), B.astype(float).round(4)
EXPECTED = dataset([A, B], Y).digest
NAMES = np.array(["ant", "blue whale", "café", "dog"])


def embeddings():
    ids = [f"item{i}" for i in range(40)]
    return pd.DataFrame({"id": ids, "price": Y + A[:, 0], "a": A.tolist(), "b": B.tolist(), "kind": NAMES[Y]})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_column_of_lists_is_a_view_in_every_format(suffix):
    path = save_table(embeddings(), f"t{suffix}")
    assert loaded(path=path, views=["a", "b"], labels="kind").digest == EXPECTED
    assert (
        loaded(views=[f"{path}:a", {"path": path, "column": "b"}], labels=f"{path}:kind").digest == EXPECTED
    )
    with pytest.raises(InputError, match=rf"Say which columns .* \{{path: {path}, column: a\}}"):
        loaded(views=[path, f"{path}:b"], labels=f"{path}:kind")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("gap", [None, [], [np.nan] * 3])
def test_an_empty_cell_or_list_is_a_missing_view(suffix, gap):
    frame = embeddings()
    frame["b"] = [gap if row in (0, 7, 39) else list(B[row]) for row in range(40)]
    data = loaded(path=save_table(frame, f"t{suffix}"), views=["a", "b"], labels="kind")
    assert np.flatnonzero(~data.observed[:, 1]).tolist() == [0, 7, 39]
    assert data.views[1][8] == pytest.approx(B[8])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("form", ["names", "numbers", "flags"])
def test_a_list_in_a_column_of_labels_holds_several(suffix, form):
    flags = np.eye(4, dtype=int)[Y] | np.eye(4, dtype=int)[np.arange(40) // 10]
    flags[5] = 0
    cells = {
        "names": [NAMES[row == 1].tolist() for row in flags],
        "numbers": [np.flatnonzero(row).tolist() for row in flags],
        "flags": flags.tolist(),
    }
    path = save_table(embeddings().assign(kind=cells[form]), f"t{suffix}")
    assert np.array_equal(loaded(path=path, views=["a", "b"], labels="kind").labels, flags)


@pytest.mark.parametrize("with_ids", [False, True])
def test_numpy_arrays_that_pandas_printed_into_cells(with_ids):
    wide = np.tile(A, 6)  # NumPy prints these over several lines.
    pd.DataFrame({"vector": list(wide)}).to_csv("a.csv", index=with_ids)
    assert Reader().read(Source(Path("a.csv")), Variable()).values == pytest.approx(wide)
    pd.DataFrame({"vector": list(np.tile(A, 300))}).to_csv("a.csv", index=with_ids)
    with pytest.raises(InputError, match=r"line 2: .* NumPy shortened the array"):
        Reader().read(Source(Path("a.csv")), Variable())


@pytest.mark.parametrize(
    ("suffix", "place"), [(".csv", "line 5"), (".jsonl", "line 4"), (".xlsx", "row 5"), (".parquet", "row 4")]
)
@pytest.mark.parametrize(
    ("cell", "words"), [([1.5, 2], "has 2 numbers"), ([1.5, np.nan, 2], "number 2 of the list is empty")]
)
def test_a_bad_list_is_named_where_the_user_sees_it(suffix, place, cell, words):
    frame = embeddings()
    frame.at[3, "b"] = cell
    with pytest.raises(InputError, match=f"t{suffix}, {place}: .*{words}"):
        loaded(path=save_table(frame, f"t{suffix}"), views=["a", "b"], labels="kind")


@settings(max_examples=80)
@given(
    st.lists(AWKWARD_TEXTS, min_size=8, max_size=8, unique=True),
    st.lists(AWKWARD_TEXTS, min_size=2, max_size=2, unique=True),
    st.lists(st.sampled_from(SUFFIXES), min_size=2, max_size=2),
    st.booleans(),
    st.permutations(range(8)),
)
def test_what_pandas_wrote_is_read_back_the_same(ids, classes, suffixes, as_lists, order):
    features = pd.DataFrame({"vector": A[:8].tolist()} if as_lists else {"x": A[:8, 0], "y": A[:8, 1]})
    features.insert(0, "id", ids)
    labels = pd.DataFrame({"id": ids, "label": classes * 4}).iloc[list(order)]
    first, second = save_table(features, f"a{suffixes[0]}"), save_table(labels, f"y{suffixes[1]}")

    array = Reader().read(Source(Path(first)), Variable())
    assert array.ids.texts == ids and array.values == pytest.approx(A[:8] if as_lists else A[:8, :2])
    array = Reader().read(Source(Path(second)), Variable(unlabelled=False), as_labels=True)
    assert array.ids.texts == labels["id"].tolist()
    expected = labels["label"].tolist()
    if array.values.dtype.kind == "f":  # Among numbers, NA is no label.
        expected = [np.nan if cell == "NA" else float(cell.replace(",", ".")) for cell in expected]
    np.testing.assert_array_equal(array.values[:, 0], expected)


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl"])
def test_a_text_na_is_not_taken_for_a_null_where_the_format_has_nulls(suffix):
    path = save_table(embeddings().assign(kind=np.array(["AS", "EU", "NA", "SA"])[Y]), f"t{suffix}")
    with pytest.raises(InputError, match="unlabelled: false"):
        loaded(path=path, views=["a", "b"], labels="kind")
    assert (
        loaded(path=path, views=["a", "b"], labels={"column": "kind", "unlabelled": False}).digest == EXPECTED
    )


def test_the_index_of_a_parquet_file_holds_its_ids():
    ids = pd.Index([f"s{i}" for i in range(40)])
    pd.DataFrame(A, index=ids).add_prefix("f").to_parquet("a.parquet")
    pd.DataFrame(B, index=ids.rename("sample")).add_prefix("f")[::-1].to_parquet("b.parquet")
    pd.DataFrame({"id": ids, "label": pd.Categorical(NAMES[Y])}).set_index("id", drop=False).to_parquet(
        "y.parquet"
    )
    assert loaded(views=["a.parquet", "b.parquet"], labels="y.parquet").digest == EXPECTED


def test_a_workbook_with_several_sheets_needs_their_names():
    with pd.ExcelWriter("book.xlsx") as book:
        for name, values in ("rna", A), ("protein", B), ("clinical", NAMES[Y]):
            pd.DataFrame(values).add_prefix("f").to_excel(
                book, sheet_name=name, index=False, startrow=2, startcol=1
            )
            book.sheets[name]["A1"] = "Table of 2024"
    with pytest.raises(InputError, match=r"rna, protein, clinical.*\{path: book.xlsx, sheet: rna\}"):
        loaded(views=["book.xlsx", "book.xlsx"], labels="book.xlsx")
    for name in "book.xlsx:protein", "{path: book.xlsx, sheet: protein}":
        assert "40 rows, with 3 columns" in cli("data", "info", name).stdout
    assert loaded(path="book.xlsx", views=["rna", {"sheet": "Protein"}], labels="clinical").digest == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.parquet", b"PAR1", "damaged, cut short"),
        ("t.xlsx", b"a,b\n1,2\n", "of another type than its name says"),
        ("t.csv.gz", gzip.compress(b"1,2\n" * 99, mtime=0)[:-9], "cannot read"),
        ("t.jsonl", b'{"a": 1}\n\n{"a": \n', "line 3: the line is not JSON"),
        ("t.jsonl", b"[1, 2]\n", "line 1: the line is not a JSON object"),
        ("t.jsonl", b"\n", "is empty"),
        ("t.jsonl", b'{"a": "1.5", "b": 2}\n', "line 1: the column a holds its numbers as text"),
        ("t.h5ad", b"", "t.h5ad is not of a type that hashbench reads.*parquet"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, words):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        loaded(views=[name, name], labels=name)


def test_a_merged_cell_counts_for_each_of_its_rows():
    frame = embeddings()
    frame.sort_values("kind").set_index(["kind", "id"]).to_excel("y.xlsx")
    path = save_table(frame, "t.csv")
    assert loaded(path=path, views=["a", "b"], labels="y.xlsx:kind").digest == EXPECTED


def test_the_refusal_names_the_extra(monkeypatch):
    save_table(embeddings(), "t.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"hashbench\[tables\]"):
        loaded(path="t.xlsx", views=["a", "b"], labels="kind")


def test_info_proposes_the_entry_for_a_table_of_embeddings():
    save_table(embeddings().rename(columns={"kind": "category"}), "t.parquet")
    said = cli("data", "info", "t.parquet").stdout
    write("c.yaml", said[said.index("datasets:") :] + "methods: cvh\nbits: 8\nseeds: 1\nmetrics: map")
    assert '["a", "b"]' in said and "CVH" in cli("run", "c.yaml").stdout


def test_long_whole_numbers_stay_distinct_groups():
    frame = embeddings().assign(patient=10**17 + np.arange(40) // 2)
    for suffix in ".csv", ".parquet", ".jsonl":
        data = loaded(path=save_table(frame, f"t{suffix}"), views=["a", "b"], labels="kind", groups="patient")
        assert len(set(data.groups)) == 20


def test_encode_takes_a_column_and_options():
    path = save_table(embeddings(), "t.parquet")
    config(datasets={"loader": "file", "path": path, "views": ["a", "b"], "labels": "kind"}, keep="models")
    cli("run", "c.yaml", "--out", "o", "--set", "metrics=map")
    (model,) = Path("o/models").glob("*.h5")

    def codes(features, status=0):
        Path("codes.npy").unlink(missing_ok=True)
        result = cli("encode", model, features, "--modality", "a", "--out", "codes.npy", status=status)
        return result.stderr if status else np.load("codes.npy")

    np.save("a.npy", A), np.savetxt("turned.csv.gz", A.T, delimiter=",")
    expected = codes("a.npy")
    assert np.array_equal(codes("t.parquet:a"), expected)
    assert np.array_equal(codes("{path: turned.csv.gz, examples: columns}"), expected)
    write("counts.csv", "0,1,2,3,4\n5,0,2,2,9\n1,1,0,7,3\n")
    assert "header: false" in codes("counts.csv", status=2)
    assert len(codes("{path: counts.csv, header: false}")) == 3
