import numpy as np
import pytest
import scipy.io
from helpers import loaded
from small_files import EXPECTED, A, B, Y, proposed, read, split_of

from hashbench.core.errors import InputError

ORDER = np.random.default_rng(0).permutation(40)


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
