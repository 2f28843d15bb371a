from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, clusters, config

from hashbench.baselines import CVH
from hashbench.experiment import fit, load

(A, B), Y = clusters()
TABLE = pd.DataFrame(A, columns=[f"f{j}" for j in range(12)])


def trained_on(table, **how):
    table.to_csv("a.csv", index=False)
    np.savez("d.npz", B=B, Y=Y)
    data = {"loader": "file", "path": "d.npz", "views": [{"path": "a.csv"} | how, "B"], "labels": "Y"}
    cli("run", config(datasets=data, keep="models"), "--out", "o")
    (model,) = Path("o/models").glob("*.h5")
    return model


def encoded(model, table, status=0, **options):
    table.to_csv("new.csv", index=False, **options)
    Path("codes.npy").unlink(missing_ok=True)
    result = cli("encode", model, "new.csv", "--modality", 1, "--out", "codes.npy", status=status)
    return result.stderr if status else np.load("codes.npy")


def test_encode_matches_columns_by_their_headings():
    model = trained_on(TABLE.assign(extra=B[:, 0]), drop=["extra"])
    expected = load(model).encode(A, 0)
    for table in TABLE, TABLE.sort_index(axis=1), TABLE.rename(columns=str.upper).iloc[:, ::-1]:
        assert np.array_equal(encoded(model, table), expected)
    assert np.array_equal(encoded(model, TABLE.assign(extra=1.5).iloc[:, ::-1]), expected)
    assert np.array_equal(encoded(model, TABLE, header=False), expected)
    assert "columns that the input lacks: f3" in encoded(model, TABLE.rename(columns={"f3": "g"}), status=2)


def test_a_saved_model_has_the_headings_of_todays_file():
    trained_on(TABLE)
    renamed = TABLE.add_prefix("new ")
    assert load(trained_on(renamed)).headings[0] == list(renamed.columns)


def test_data_frames_are_matched_in_python_too():
    fit(CVH(), [TABLE, B], 8).save("model.h5")
    hasher = load("model.h5")
    for table in TABLE.sort_index(axis=1), TABLE.assign(name="x"), pd.DataFrame(A):
        assert np.array_equal(hasher.encode(table, 0), hasher.encode(A, 0))
    with pytest.raises(ValueError, match="input lacks: f0"):
        hasher.encode(TABLE.add_prefix("x"), 0)


@pytest.mark.parametrize("headings", [range(400, 520, 10), np.arange(1, 13) / 10, range(12)])
def test_headings_that_are_numbers_are_not_hashed_as_an_item(headings):
    table = TABLE.set_axis([str(heading) for heading in headings], axis=1)
    model = trained_on(table, header=True)
    expected = load(model).encode(A, 0)
    for given in table, table.sort_index(axis=1), table.iloc[:, ::-1]:
        assert np.array_equal(encoded(model, given), expected)
    assert np.array_equal(encoded(model, table, header=False), expected)
