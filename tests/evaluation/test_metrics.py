import itertools
from fractions import Fraction
from math import comb

import h5py
import numpy as np
import pytest
import scipy.io
from helpers import cli, real
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from hashbench.core.errors import InputError
from hashbench.evaluation import Bits, Codesets, evaluate, hamming
from hashbench.evaluation.codes import storage_bits
from hashbench.evaluation.ties import Labels


def ranked(distances, relevant, *metrics):
    """One query, and items at these Hamming distances from it."""
    codes = np.arange(max(distances) + 1) < np.array(distances)[:, None]
    return list(evaluate(np.zeros((1, codes.shape[1])), codes, [1], np.array(relevant), metrics).values())


def of_order(hits, k):
    def average_precision(hits):
        return np.mean([sum(hits[: i + 1]) / (i + 1) for i, hit in enumerate(hits) if hit] or [0])

    top = sum(hits[:k])
    return top / k, top / max(sum(hits), 1), average_precision(hits), average_precision(hits[:k])


def over_all_orders(distances, relevant, k):
    groups = [
        [r for d, r in zip(distances, relevant, strict=True) if d == level]
        for level in sorted(set(distances))
    ]
    orders = itertools.product(*(set(itertools.permutations(group)) for group in groups))
    return np.mean([of_order(sum(order, ()), k) for order in orders], axis=0)


def names(k):
    return f"precision@{k}", f"recall@{k}", "map", f"map@{k}"


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), min_size=1, max_size=7), st.data())
def test_metrics_are_the_mean_over_all_tie_orders(items, data):
    distances, relevant = zip(*items, strict=True)
    k = data.draw(st.integers(1, len(items)))
    assert ranked(distances, relevant, *names(k)) == pytest.approx(over_all_orders(distances, relevant, k))


def test_rankings_worked_out_on_paper():
    for order in set(itertools.permutations([1, 1, 0, 0])):
        assert ranked([0] * 4, order, "map", "map@2") == pytest.approx([49 / 72, 2 / 3])
    assert ranked([0, 1, 1, 1, 2, 2], [1, 1, 0, 0, 1, 0], "map", "precision@2") == pytest.approx(
        [409 / 540, 2 / 3]
    )
    assert ranked(range(6), [1, 0, 0, 1, 1, 1], "map@3") == pytest.approx([1])


def test_a_query_with_no_hit_stays_in_the_mean():
    assert evaluate([[0], [1]], [[0], [1]], [0, 7], [0, 1], "map") == pytest.approx({"map": 0.5})


def test_without_ties_map_is_scikit_learns():
    rng = np.random.default_rng(0)
    distances, relevant = rng.permutation(300), rng.integers(2, size=300)
    assert ranked(distances, relevant, "map") == pytest.approx(
        [average_precision_score(relevant, -distances)]
    )


@pytest.mark.parametrize("bits", [1, 7, 64, 128, 300, 1000])
@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.float64])
def test_any_number_of_bits_labels_and_items(bits, kind):
    rng = np.random.default_rng(bits)
    codes, labels = rng.random((4203, bits)) < rng.random((4203, 1)), rng.random((4203, 300)) < 0.03
    expected = []
    for q in range(3):
        distances, relevant = (codes[3:] != codes[q]).sum(axis=1), (labels[3:] & labels[q]).any(axis=1)
        cut = np.sort(distances)[99]
        inside = distances < cut
        expected.append(
            (relevant[inside].sum() + (100 - inside.sum()) * relevant[distances == cut].mean()) / 100
        )
    codes, labels = codes.astype(kind), labels.astype(kind)
    found = evaluate(codes[:3], codes[3:], labels[:3], labels[3:], "precision@100")
    assert found["precision@100"] == pytest.approx(np.mean(expected))


@given(st.integers(0, 10**6), st.integers(1, 10))
def test_percentage_is_the_chance_of_the_partner_in_the_first_places(seed, places):
    queries, items = np.random.default_rng(seed).integers(2, size=(2, 10, 3))
    expected = []
    for q in range(10):
        distances = (items != queries[q]).sum(axis=1)
        ranks = (distances < distances[q]).sum() + np.arange((distances == distances[q]).sum())
        expected.append(np.mean(ranks < places))
    (found,) = evaluate(queries, items, np.zeros(10), np.zeros(10), f"percentage@{places / 10}").values()
    assert found == pytest.approx(np.mean(expected))


def test_zero_is_a_bit_and_nan_is_an_error():
    assert np.asarray(Bits([[0.0, -0.0, 1e-30, -1.0]])).tolist() == [[False, False, True, False]]
    for make in Bits, lambda values: Codesets(values, 1):
        with pytest.raises(InputError, match="NaN"):
            make([[np.nan, 1.0]])


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 7))
def test_codesets_rank_as_python_sets_do(seed, size, k):
    rng = np.random.default_rng(seed)
    A, labels = rng.normal(size=(10, 6)) * (rng.random((10, 6)) < 0.6), rng.integers(2, size=10)

    def similarity(a, b):
        total = Fraction(0)
        for sign in 1, -1:
            x, y = ({j for j in np.argsort(-abs(row))[:size] if sign * row[j] > 0} for row in (a, b))
            total += Fraction(len(x & y), max(len(x | y), 1))
        return total / 2

    expected = [
        over_all_orders([-similarity(A[q], item) for item in A[3:]], list(labels[3:] == labels[q]), k)
        for q in range(3)
    ]
    found = evaluate(Codesets(A[:3], size), Codesets(A[3:], size), labels[:3], labels[3:], names(k))
    assert list(found.values()) == pytest.approx(np.mean(expected, axis=0))


def test_storage_numbers_every_codeset():
    for atoms, size in (4, 2), (5, 5), (7, 1):
        sets = sum(np.count_nonzero(signs) <= size for signs in itertools.product((-1, 0, 1), repeat=atoms))
        assert 2 ** (storage_bits(atoms, size) - 1) < sets <= 2 ** storage_bits(atoms, size)
        assert sets >= comb(atoms, size) * 2**size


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
        ({"query_codes": np.full((5, 16), 0.3)}, "Take the sign"),
        ({"query_labels": np.zeros(4)}, "unequal row counts"),
        ({"query_labels": np.array([{}] * 5)}, "pickled"),
        ({"query_codes": np.resize([-1, 0, 1], (5, 16))}, "27 zeros among"),
        ({"query_labels": np.array(list("abcab"))}, "some hold names"),
        ({"database_codes": np.zeros((50, 16)), "database_labels": np.zeros(50)}, "Lower K"),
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


@pytest.mark.parametrize(
    "spoil", [lambda B: np.packbits(B, axis=1), lambda B: np.packbits(B, axis=1) * 1.0, lambda B: B - B[::-1]]
)
def test_python_refuses_packed_and_ternary_codes(arrays, spoil):
    arrays |= {name: spoil(codes) for name, codes in arrays.items() if "codes" in name}
    with pytest.raises(ValueError, match=r"packed bytes|zeros among"):
        evaluate(**arrays)


def test_a_tiny_percentage_keeps_its_name():
    assert list(evaluate([[0], [1]], [[0], [1]], [0, 1], [0, 1], "percentage@0.00005")) == [
        "percentage@0.00005"
    ]


@pytest.mark.parametrize(("bits", "size"), [(3, 255), (1, 1), (2, 40_000), (16, 9001), (300, 5000)])
@pytest.mark.parametrize("grades", [2, 4])
@pytest.mark.parametrize("small", [0, 10**6])
def test_counting_by_bit_masks_gives_the_plain_histogram(bits, size, grades, small, monkeypatch):
    monkeypatch.setattr(hamming, "_MIN_LARGE_DATABASE", small)
    rng = np.random.default_rng(0)
    codes, labels = rng.random((size, bits)) < 0.5, rng.random((size, 3)) < 0.5
    codes[:1], codes[1:2] = False, True
    ((_, ties),) = hamming.rank(Bits(codes[:3]), Bits(codes), Labels(labels[:3], labels, grades))
    for q in range(min(3, size)):
        expected, shared = np.zeros((bits + 1, grades)), (labels & labels[q]).sum(axis=1)
        np.add.at(expected, ((codes != codes[q]).sum(axis=1), np.minimum(shared, grades - 1)), 1)
        assert np.array_equal(ties.counts[q], expected)


def test_labels_with_no_flag_set_are_refused_and_not_taken_for_one_class():
    with pytest.raises(ValueError, match="no label at all"):
        evaluate(np.eye(3), np.eye(3), np.zeros((3, 2)), np.zeros((3, 2)), "map")
