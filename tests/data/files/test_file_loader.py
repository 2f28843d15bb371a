from pathlib import Path

import numpy as np
import pytest
from helpers import cli, clusters, config, loaded, real, write
from small_files import load

from hashbench.core.errors import InputError
from hashbench.data.files.file_loader import File
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.mfeat import Mfeat
from hashbench.data.loaders.wiki import Wiki

(A, B), Y = clusters(size=40)
B = B * (B > 4)
COMMON = {
    f"{name}_{part}": M[cut]
    for name, M in zip("ITL", (A, B, Y), strict=True)
    for part, cut in (("tr", slice(30)), ("te", slice(30, 40)))
}


@pytest.mark.parametrize(
    ("arrays", "names", "words"),
    [
        ({"A": A, "B": B, "Y": Y}, {}, "It holds: A (40 x 12), B (40 x 9), Y (40)"),
        (COMMON | {"I_db": A}, {}, "I_db, which do not give exactly one array"),
        ({"A": A, "Y": Y}, None, "no readable array 'B'. It holds: A (40 x 12)"),
        ({"A": A, "B": B[:39], "Y": Y}, None, "unequal row counts"),
        ({"A": np.where(np.eye(40, 12, -6), np.inf, A), "B": B, "Y": Y}, None, "value in example 7"),
        ({"A": np.where(np.eye(40, 12, -2), np.nan, A), "B": B, "Y": Y}, None, "value in example 3"),
        ({"A": A.astype(str), "B": B, "Y": Y}, None, "real numbers"),
        ({"A": A, "B": B, "Y": A}, None, "cannot be labels"),
        ({"A": A.astype(object), "B": B, "Y": Y}, None, "pickled Python objects"),
    ],
)
def test_a_faulty_file_is_named_with_its_variable(arrays, names, words):
    np.savez("d.npz", **arrays)
    names = {"views": ["A", "B"], "labels": "Y"} if names is None else names
    message = cli("run", config(datasets={"loader": "file", "path": "d.npz"} | names), status=2).stderr
    assert "d.npz" in message and words in message


def test_published_copies_of_wiki_equal_the_wiki_loader(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(real("wiki").parent))
    copies = [load(real(f"mat/wikiData_{name}.mat"), None, None) for name in ("rfdh", "mtfh")]
    copies.append(load(real("mat/Wikipedia_cell.mat"), ["X[0]", "X[1]"], "y", queries={"last": 693}))
    assert {copy.digest for copy in copies} == {Wiki().load().digest}


def test_other_published_files():
    with pytest.raises(InputError, match=r"BBC4view\.mat"):
        load(real("mat/BBC4view.mat"))
    handwritten = ArrayFile(Source(real("mat/Handwritten_fea.mat")))
    (fourier,) = [name for name, shape in handwritten.shapes.items() if shape == (76, 2000)]
    assert np.allclose(
        np.sort(handwritten[fourier].T, axis=0), np.sort(Mfeat().load().views[0], axis=0), atol=1e-4
    )
    assert len(load(real("mat/3-sources.mat"), ["X[0]", "X[1]"], "Y")) == 169
    for name, width in ("yall", 1386), ("lall", 24):
        file = ArrayFile(Source(real(f"mat/mirflickr25k-{name}.mat")))
        assert [set(file[variable].shape) for variable in file.shapes] == [{20_015, width}]


def test_views_that_are_really_missing():
    options = {
        "path": str(real("mat/BDGP_fea_Per0.mat")),
        "views": ["data[0]", "data[1]"],
        "labels": "truelabel[0]",
    }
    data = File(**options).load()
    assert data.observed.all(axis=1).sum() == 406 and len(data) == 2500 - 436
    cli(
        "run",
        config(datasets={"loader": "file"} | options, pdr=[0, 0.5], database=["unified", "cross"]),
        "--out",
        "o",
    )
    assert "436 examples with neither modality" in Path("o/report.md").read_text()


def test_the_three_ways_to_mark_a_missing_view_agree():
    mask = np.arange(40)[:, None] % 7 != [0, 1]
    views = [A, B + 1]
    np.savez("nan.npz", Y=Y, **{n: np.where(mask[:, [t]], views[t], np.nan) for t, n in enumerate("AB")})
    np.savez("zero.npz", Y=Y, A=A * mask[:, [0]], B=views[1] * mask[:, [1]])
    np.savez("mask.npz", Y=Y, A=A, B=views[1], M=mask.T)
    names = {"views": ["A", "B"], "labels": "Y"}
    marked = [
        {"path": "nan.npz"},
        {"path": "zero.npz", "zero_is_missing": True},
        {"path": "mask.npz", "observed": "M"},
    ]
    assert len({loaded(**names, **way).digest for way in marked}) == 1


def test_changing_the_queries_puts_no_other_copy_in_the_cache(home):
    np.savez("d.npz", A=A, B=B, Y=Y), np.save("q.npy", [0, 5, 9])
    for queries in None, 0.3, 7, {"last": 5}, {"rows": "q.npy"}:
        loaded(path="d.npz", views=["A", "B"], labels="Y", queries=queries)
    assert len(list(Path("cache").glob("data-*"))) == 1


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"views": ["a.npy"]}, "needs two or more views"),
        ({"header": True}, r"as in labels: \{path: y.csv, header"),
        ({"encoding": "rot13"}, "not a known text encoding"),
        ({"views": ["a.h5ad:X", "a.npy"]}, "a.h5ad is not of a type"),
        ({"labels": "y.csv"}, r"is a header, write \{path: y.csv, header: true\}"),
    ],
)
def test_a_refusal_shows_where_the_option_goes(entry, words):
    np.save("a.npy", A), np.save("y.npy", Y), np.savetxt("y.csv", [0, *Y], "%d"), Path("a.h5ad").touch()
    with pytest.raises(InputError, match=words):
        loaded(**{"views": ["a.npy", "a.npy"], "labels": "y.npy"} | entry)


@pytest.mark.parametrize(("header", "words"), [("id,p,q,big,s,t,u", "column big of"), ("", "column 4 of")])
def test_a_dominant_column_is_named_as_the_file_has_it(header, words):
    values = np.random.default_rng(0).normal(size=(40, 6)) * [1, 1, 100, 1, 1, 1]
    write("a.csv", "\n".join([header, *(f"s{i}," + ",".join(map(str, row)) for i, row in enumerate(values))]))
    np.save("b.npy", B), np.save("y.npy", Y)
    config(datasets={"loader": "file", "views": ["a.csv", "b.npy"], "labels": "y.npy"})
    assert words in cli("run", "c.yaml", "--dry-run", status=2).stderr
