"""Experiments in which each query must find its own partner, and the reference `unhashed`."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.linalg
from helpers import (
    cli,
    clusters,
    config,
    in_ci,
    means,
    own_data,
    pdflatex,
    real,
    reported,
    rows,
    said,
    slow,
    write,
)
from rankings import matching_protocol
from sklearn.metrics.pairwise import cosine_similarity

from hashbench.evaluation import evaluate
from hashbench.experiment import fit, load

DEFAULTS = "hit@1", "hit@10", "median_rank"


def captioned(images=150, noise=1.0, shuffled=False, **options):
    """Save images with five noisy captions each, in a random order. Return the arrays and their entry."""
    rng = np.random.default_rng(0)
    image = rng.normal(size=(images, 10)).astype(np.float32) + 0.3
    of = rng.permutation(np.arange(5 * images) // 5)
    caption = (image[of] + noise * rng.normal(size=(5 * images, 10))).astype(np.float32)
    np.savez("d.npz", image=image, caption=rng.permutation(caption) if shuffled else caption, of=of)
    entry = {"loader": "file", "path": "d.npz", "views": [{"variable": "image", "rows": "of"}, "caption"]}
    return image, caption, of, entry | {"queries": {"last": 40}} | options


def default_scores(folder, method, **wanted):
    return [
        means(folder, method=method, query=query, metric=name, **wanted)[0]
        for query in (1, 2)
        for name in DEFAULTS
    ]


def test_a_shared_space_scores_as_the_matching_papers_do():
    image, caption, of, entry = captioned(space="shared")
    cli("run", config(datasets=entry, methods="unhashed", pdr=1), "--out", "o")
    expected = matching_protocol(cosine_similarity(image[110:], caption[of >= 110]), of[of >= 110] - 110)
    assert default_scores("o", "Unhashed") == pytest.approx(expected)
    assert default_scores("o", "Chance")[::3] == pytest.approx([5 / 200, 1 / 40])


def test_the_reference_is_a_textbook_cca():
    image, caption, of, entry = captioned()
    cli("run", config(datasets=entry, methods={"method": "unhashed", "ridge": 0.5}), "--out", "o")
    X, Y = (view - view[of < 110].mean(axis=0) for view in (image[of].astype(float), caption.astype(float)))
    grams = [view[of < 110].T @ view[of < 110] for view in (X, Y)]
    A, B = (
        scipy.linalg.fractional_matrix_power(G + 0.5 * np.trace(G) / 10 * np.eye(10), -0.5) for G in grams
    )
    U, correlations, Vt = np.linalg.svd(A @ X[of < 110].T @ Y[of < 110] @ B)
    images = X[np.unique(of, return_index=True)[1][110:]] @ A @ U * correlations
    similarities = cosine_similarity(images, Y[of >= 110] @ B @ Vt.T * correlations)
    assert default_scores("o", "Unhashed") == pytest.approx(
        matching_protocol(similarities, of[of >= 110] - 110)
    )


def test_external_codes_score_as_random_orders_of_their_ties_do():
    *_, entry = captioned()
    config(datasets=entry, methods={"method": "external", "name": "Signs", "codes": "codes.mat"}, bits=10)
    cli("export", "c.yaml", "--out", "x")
    data, split = scipy.io.loadmat("x/d.mat"), scipy.io.loadmat("x/d_pdr0_seed0.mat")
    is_query = split["is_query"].ravel() > 0
    images, captions = data["X1"][is_query] > 0, data["X2"][is_query] > 0
    scipy.io.savemat(
        "codes.mat", {"query_codes_1": images, "query_codes_2": captions, "split_id": split["split_id"]}
    )
    cli("run", "c.yaml", "--out", "o")

    _, firsts, of = np.unique(data["item"].ravel()[is_query], return_index=True, return_inverse=True)
    distances = (images[firsts, None] != captions).sum(axis=2)
    jitter = np.random.default_rng(0).random((300, *distances.shape))
    expected = np.mean([matching_protocol(-distances - one, of) for one in jitter], axis=0)
    is_a_share = [0, 1, 3, 4]
    assert np.take(default_scores("o", "Signs"), is_a_share) == pytest.approx(expected[is_a_share], abs=0.01)
    assert "labels" not in data


def test_tables_stars_and_figures():
    *_, entry = captioned(noise=0.5, queries=60, train=80)
    methods = [
        "unhashed",
        {"method": "cca-itq", "tune": {"ridge": [0.1, 10]}},
        {"method": "cvh", "ridge": 1e4},
    ]
    config(
        datasets=entry,
        methods=methods,
        bits=[2, 32],
        pdr=0.3,
        seeds=3,
        curves="pr",
        section=True,
        figures=None,
    )
    result = cli("run", "c.yaml", "--out", "o")
    assert "15 runs" in result.stderr and "60 test queries and 80 training examples" in reported("o")
    assert "using its pairs" in reported("o") and "Each query must find its own paired item" in said(result)
    assert default_scores("o", "Unhashed", bits=2) == default_scores("o", "Unhashed", bits=32)
    assert {row["relevance"] for row in rows("o/summary.csv")} == {"pairs"}

    lines = Path("o/report.md").read_text("utf-8").splitlines()
    assert not any("*" in line for line in lines if line.startswith("| Unhashed "))
    first = next(number for number, line in enumerate(lines) if line.startswith("| *Median rank*")) + 1
    own_cells, other_cells = (line.strip("| ").split(" | ")[1:] for line in lines[first : first + 2])
    for own, other in zip(own_cells, other_cells, strict=True):
        ranks = [float(cell.partition("<sup>")[0].strip("*")) for cell in (own, other)]
        assert own.startswith("**") == (ranks[0] <= ranks[1]) and r"\*" not in own + other
    tests = rows("o/tests.csv")
    assert {row["metric"] for row in tests} == {"hit@1", "hit@10"}
    assert "Unhashed" not in {row[key] for row in tests for key in ("method", "other")}
    assert "only if the two are a pair" in " ".join(Path("o/section/section.tex").read_text().split())
    assert list(Path("o").glob("figure-pr*.pdf")) and "R@10" in pdflatex("o")


def test_shuffled_captions_score_chance():
    *_, entry = captioned(400, shuffled=True, queries={"last": 200})
    methods = ["cca-itq", "pm2h", "kpm2h", {"method": "unhashed", "tune": True}]
    cli("run", config(datasets=entry, methods=methods, bits=32, metrics="hit@10"), "--out", "o")
    assert means("o", metric="hit@10") == pytest.approx([0.05] * 10, abs=0.04)


def test_labels_and_pairs_share_their_fits_and_have_their_own_metrics():
    entry = own_data(*clusters(600))
    config(
        datasets=[entry, entry | {"name": "own", "relevance": "pairs"}],
        methods=["batch", "unhashed"],
        keep="models",
    )
    assert "2 runs" in cli("run", "c.yaml", "--out", "o").stderr
    measured = {(row["relevance"], row["metric"]) for row in rows("o/runs.csv")}
    assert measured == {
        ("labels", "map"),
        ("labels", "precision@100"),
        *(("pairs", name) for name in DEFAULTS),
    }
    assert load("o", "batch").bits == 8


def test_tuning_on_pairs_reads_no_label():
    views, classes = clusters(300)
    choices = []
    for labels in classes, np.where(np.arange(300) % 3, np.nan, classes[::-1]):
        config(datasets=own_data(views, labels), relevance="pairs", methods="cca-itq", tune=True, pdr=0.8)
        cli("run", "c.yaml", "--out", "o")
        choices.append((rows("o/tuning.csv"), rows("o/runs.csv")))
    assert choices[0] == choices[1]


def test_a_query_whose_partner_is_missing_is_left_out():
    (A, B), _ = clusters(100, widths=(9, 9))
    B = A.copy()
    B[-5:] = np.nan
    np.savez("d.npz", A=A, B=B)
    entry = {
        "loader": "file",
        "path": "d.npz",
        "views": ["A", "B"],
        "space": "shared",
        "queries": {"last": 20},
    }
    cli("run", config(datasets=entry, methods="unhashed"), "--out", "o")
    assert default_scores("o", "Unhashed") == [1] * 6 and default_scores("o", "Chance")[2::3] == [8, 10.5]


def test_with_labels_a_repeated_image_counts_once():
    image, caption, of, entry = captioned(space="shared", labels="y")
    classes = image[:, :3].argmax(axis=1)
    np.savez("d.npz", image=image, caption=caption, of=of, y=classes)
    config(datasets=entry, methods="unhashed", database=["cross", "unified"], metrics="precision@10")
    cli("run", "c.yaml", "--out", "o")
    top = np.argsort(-cosine_similarity(caption[of >= 110], image[:110]))[:, :10]
    expected = np.mean(classes[top] == classes[of[of >= 110], None])
    assert means("o", method="Unhashed", query=2, database="cross") == pytest.approx([expected])


def test_copies_that_are_not_stated_get_a_warning():
    image, caption, of, _ = captioned()
    np.savez("d.npz", image=image[of], caption=caption)
    entry = {"loader": "file", "path": "d.npz", "views": ["image", "caption"]}
    assert "give that view the option `rows`" in cli("run", config(datasets=entry), "--dry-run").stderr


def test_quoted_scores_may_be_written_as_the_papers_print_them():
    write("q.csv", "dataset,bits,query,metric,value\nd,8,1,R@10,0.5\nd,8,1,Median rank,12")
    config(
        datasets=captioned()[-1], methods=["cvh", {"method": "quoted", "name": "Paper", "scores": "q.csv"}]
    )
    (line,) = [line for line in cli("run", "c.yaml").stdout.splitlines() if line.startswith("Paper")]
    assert "0.500" in line and "12.0" in line


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"methods": "batch"}, "this method is supervised, and d has no labels"),
        ({"database": ["heldout", "cross"]}, "Write `database: heldout`"),
        ({"query": "1+2"}, "leaves no modality to search"),
        ({"metrics": "percentage@0.2"}, "Use the metric hit@K"),
        ({"relevance": "labels"}, "needs labels"),
    ],
)
def test_what_pairs_cannot_do_is_refused_before_any_run(keys, words):
    assert words in said(cli("run", config(datasets=captioned()[-1], **keys), "--out", "o", status=2))
    assert not Path("o/fits").exists()


def test_python_fits_by_name():
    views, classes = clusters()
    for name in "PM2H", "unhashed":
        hasher = fit(name, views, 16)
        assert evaluate(hasher.encode(views[0], 0), hasher.encode(views[1], 1), classes, classes)["map"] > 0.6
    with pytest.raises(ValueError, match="Did you mean 'pm2h'"):
        fit("pmh2", views, 16)
    with pytest.raises(ValueError, match="trained on features"):
        hasher.encode_texts(["a car"])


@slow
@in_ci
def test_flickr8k_reaches_a_plain_numpy_cca():
    views = [{"variable": "image", "rows": "image_of_caption"}, "caption"]
    entry = {
        "loader": "file",
        "path": str(real("large/flickr8k.npz")),
        "views": views,
        "queries": {"last": 1000},
    }
    cli("run", config(datasets=entry, methods=["cca-itq", "unhashed"], bits=128, tune=True), "--out", "o")
    assert (means("o", method="CCA-ITQ", metric="hit@10") > np.array([0.472, 0.460]) - 0.03).all()
    assert (means("o", method="Unhashed", metric="hit@10") > np.array([0.605, 0.584]) - 0.03).all()
