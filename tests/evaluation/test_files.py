import h5py
import numpy as np
import pytest
import scipy.io
from helpers import cli, real, write


def test_reference_codes_have_their_known_scores():
    lines = cli("evaluate", real("../reference/cmfh_wiki_codes.npz")).stdout.split()
    assert lines[0] == "metric,value"
    scores = {name: float(value) for name, value in (line.split(",") for line in lines[1:])}
    assert scores == pytest.approx({"map": 0.514541, "precision@100": 0.565447}, abs=1e-6)


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    sizes = {"query": 5, "database": 120}
    return {f"{side}_codes": rng.integers(2, size=(n, 16)) for side, n in sizes.items()} | {
        f"{side}_labels": rng.integers(3, size=n) for side, n in sizes.items()
    }


def test_evaluate_reads_each_format_and_sign_convention(arrays):
    np.savez("a.npz", **arrays)
    scipy.io.savemat("a.mat", arrays | {name: 2.0 * A - 1 for name, A in arrays.items() if "codes" in name})
    with h5py.File("a.h5", "w") as file:
        file.update(arrays)
    assert (
        len({cli("evaluate", name, "--metric", "MAP@10").stdout for name in ("a.npz", "a.mat", "a.h5")}) == 1
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"query_codes": np.zeros((5, 8))}, "8 bits"),
        ({"query_codes": np.full((5, 16), 0.3)}, "save their signs"),
        ({"query_labels": np.zeros(4)}, "unequal row counts"),
        ({"query_labels": np.array([{}] * 5)}, "pickled"),
        ({"query_codes": np.resize([-1, 0, 1], (5, 16))}, "27 zeros among"),
        ({"query_labels": np.array(list("abcab"))}, "some arrays hold class names"),
        (
            {"database_codes": np.zeros((50, 16)), "database_labels": np.zeros(50)},
            "Lower the number after the @",
        ),
    ],
)
def test_evaluate_refuses_what_it_cannot_score(arrays, change, words):
    np.savez("a.npz", **arrays | change)
    assert words in cli("evaluate", "a.npz", status=2).stderr


def test_evaluate_takes_any_names_files_and_orientation(arrays):
    np.savez("a.npz", **arrays)
    expected = cli("evaluate", "a.npz").stdout
    names = np.array(["cat", "horse", "sea lion"])
    scipy.io.savemat(
        "b.mat", {"qB": arrays["query_codes"].T, "qL": names[arrays["query_labels"]].astype(object)}
    )
    np.savetxt("db.csv", arrays["database_codes"], "%d", ",")
    np.savetxt("labels.txt", names[arrays["database_labels"]], "%s", header="class", comments="")
    database = ["--database-codes", "db.csv", "--database-labels", "labels.txt"]
    result = cli("evaluate", "b.mat", "--query-codes", "qB", "--query-labels", "qL", *database)
    assert result.stdout == expected and "was transposed" in result.stderr
    assert (
        cli("evaluate", "--query-codes", "b.mat:qB", "--query-labels", "b.mat:qL", *database).stdout
        == expected
    )
    assert "--query-codes" in cli("evaluate", *database, status=2).stderr


def test_evaluate_takes_flags_of_two_conventions():
    codes = {
        "query_codes": [[1, 1, 1], [0, 0, 0]],
        "database_codes": [[1, 1, 1], [1, 1, 0], [0, 0, 1], [0, 0, 0]],
    }
    np.savez("c.npz", **codes, query_labels=2 * np.eye(2) - 1, database_labels=np.eye(2)[[0, 1, 0, 1]])
    assert "map,0.8333" in cli("evaluate", "c.npz", "--metric", "map").stdout


def test_evaluate_takes_the_image_lists_of_deep_hashing_code():
    write("q.txt", "1 1 1\n0 0 0\n"), write("d.txt", "1 1 1\n1 1 0\n0 0 1\n0 0 0\n")
    write("test.txt", "img/q0.jpg 1 0 0 0\nimg/q1.jpg 0 1 0 1\n")
    write("all.txt", "img/a.jpg 1 0 1 0\nimg/b.jpg 0 1 0 0\nimg/c.jpg 1 0 0 0\nimg/d.jpg 0 0 0 1\n")
    files = "--query-codes q.txt --database-codes d.txt --query-labels test.txt --database-labels all.txt"
    assert "map,0.8333" in cli("evaluate", "--metric", "map", *files.split()).stdout


def test_codes_that_lie_otherwise_get_the_advice_that_works():
    queries, items = np.array([[1, 1, 1], [0, 0, 0]]), np.array([[1, 1, 1], [1, 1, 0], [0, 0, 1], [0, 0, 0]])
    flags = np.eye(5)[[0, 1, 0, 1]]
    np.savez(
        "c.npz",
        query_codes=queries.T,
        database_codes=items.T,
        query_labels=flags[:2].T,
        database_labels=flags.T,
    )
    assert "examples: columns" in cli("evaluate", "c.npz", status=2).stderr
    stated = [
        f"--{side}-codes={{variable: {side}_codes, examples: columns}}" for side in ("query", "database")
    ]
    assert "map,0.8333" in cli("evaluate", "c.npz", "--metric", "map", *stated).stdout
    np.savetxt("q.txt", queries, "%d", "")
    assert (
        "between the bits" in cli("evaluate", "c.npz", "--query-codes", "q.txt", stated[1], status=2).stderr
    )
