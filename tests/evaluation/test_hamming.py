import numpy as np
import pytest

from hashbench.evaluation import Bits, evaluate, hamming
from hashbench.evaluation.relevance import Relevance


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


@pytest.mark.parametrize(("bits", "size"), [(3, 255), (1, 1), (2, 40_000), (16, 9001), (300, 5000)])
@pytest.mark.parametrize("grades", [2, 4])
@pytest.mark.parametrize("small", [0, 10**6])
def test_counting_by_bit_masks_gives_the_plain_histogram(bits, size, grades, small, monkeypatch):
    monkeypatch.setattr(hamming, "_MIN_LARGE_DATABASE", small)
    rng = np.random.default_rng(0)
    codes, labels = rng.random((size, bits)) < 0.5, rng.random((size, 3)) < 0.5
    codes[:1], codes[1:2] = False, True
    ((_, ties),) = hamming.rank(Bits(codes[:3]), Bits(codes), Relevance(labels[:3], labels, grades))
    for q in range(min(3, size)):
        expected, shared = np.zeros((bits + 1, grades)), (labels & labels[q]).sum(axis=1)
        np.add.at(expected, ((codes != codes[q]).sum(axis=1), np.minimum(shared, grades - 1)), 1)
        assert np.array_equal(ties.counts[q], expected)
