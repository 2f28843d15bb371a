import numpy as np
import pandas as pd
import pytest
from helpers import clusters, dataset, loaded

from hashbench.core.errors import InputError

(A, B), Y = clusters(size=40, widths=(5, 3))


def save(name, values, ids):
    pd.DataFrame(values, index=pd.Index(ids, name="image_id")).reset_index().to_csv(name)


@pytest.mark.parametrize(
    ("ids", "words"),
    [
        ([*range(100, 139), 7], "the ids differ: .*b.csv has 7"),
        ([*range(100, 139), 100], "repeats the ids 100"),
        (range(139, 99, -1), "y.npy has none"),
    ],
)
def test_ids_that_cannot_be_joined_are_refused_until_they_are_dropped(ids, words):
    save("a.csv", A, range(100, 140)), save("b.csv", B, ids), np.save("y.npy", Y)
    with pytest.raises(InputError, match=words):
        loaded(views=["a.csv", "b.csv"], labels="y.npy")
    second = {"path": "b.csv", "drop": "image_id"}
    assert loaded(views=["a.csv", second], labels="y.npy").digest == dataset([A, B], Y).digest
