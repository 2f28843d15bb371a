import numpy as np
import pytest

from hashbench.evaluation import Codesets, evaluate


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    sizes = {"query": 5, "database": 120}
    return {f"{side}_codes": rng.integers(2, size=(n, 16)) for side, n in sizes.items()} | {
        f"{side}_labels": rng.integers(3, size=n) for side, n in sizes.items()
    }


@pytest.mark.parametrize(
    "spoil", [lambda B: np.packbits(B, axis=1), lambda B: np.packbits(B, axis=1) * 1.0, lambda B: B - B[::-1]]
)
def test_python_refuses_packed_and_ternary_codes(arrays, spoil):
    arrays |= {name: spoil(codes) for name, codes in arrays.items() if "codes" in name}
    with pytest.raises(ValueError, match=r"packed bytes|zeros among"):
        evaluate(**arrays)


def test_codesets_have_no_radius():
    codes = Codesets(np.eye(4), 1)
    with pytest.warns(UserWarning, match="only binary codes have a Hamming radius"):
        found = evaluate(codes, codes, range(4), range(4), ["precision@r2", "ndcg@1"])
    assert np.isnan(found["precision@r2"]) and found["ndcg@1"] == 1
