import numpy as np
import pytest
from helpers import cli, config, means, own_data, rows
from small_files import A, B, Y, read

from hashbench.baselines import CVH
from hashbench.core.errors import InputError
from hashbench.experiment import fit, load


def test_zero_rows_are_missing_among_measurements_and_present_among_counts():
    kept = (np.arange(40) % 5 > 0)[:, None]
    assert read(first=A * kept).digest == read(first=np.where(kept, A, np.nan)).digest
    assert read(first=A * kept, zero_is_missing=False).observed.all()
    counts = read(first=(A > -1) * kept)
    assert counts.observed.all() and counts.facts.caveats == [
        "all-zero features in modality 1 are treated as observed in 8 of the examples"
    ]


@pytest.mark.parametrize("stated", [{}, {"zero_is_missing": True}])
def test_zero_rows_among_values_far_from_zero_are_missing_and_blur_nothing(stated):
    far, gaps = A.astype(float) + 1e9, np.arange(len(A)) % 4 == 0
    far[gaps] = 0
    found = read(first=far, **stated)
    assert np.array_equal(found.observed[:, 0], ~gaps)
    assert found.views[0][~gaps] == pytest.approx(A[~gaps] - A[1], abs=1e-5)


def test_values_far_from_zero_lose_nothing_and_the_saved_model_takes_them():
    far = A.astype(float) + 1e9
    np.savetxt("far.csv", far, delimiter=",")
    near, entry = fit(CVH(), [A, B], 8), own_data([A, B], Y)
    assert np.array_equal(fit(CVH(), [far, B], 8).encode(far, 0), near.encode(A, 0))
    cli("run", config(datasets=entry, metrics="map", keep="models"), "--out", "near")
    cli("run", "c.yaml", "--out", "far", "--set", "datasets.0.views=[far.csv, B]")
    assert means("far") == pytest.approx(means("near"))
    models = [load(f"{out}/models/{rows(f'{out}/models/index.csv')[0]['file']}") for out in ("far", "near")]
    assert np.array_equal(models[0].encode(far, 0), models[1].encode(A, 0))
    with pytest.raises(InputError, match="single precision"):
        read(first=far, normalize="l2")
