"""Codes that a program in another language makes from an export."""

import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from helpers import cli, config, example, means, write

from hashbench.experiment import fit
from hashbench.hashing import PM2H


def read(path):
    if path.endswith(".mat"):
        return scipy.io.loadmat(path)
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file}


@pytest.mark.parametrize("suffix", ["mat", "h5"])
def test_codes_made_from_an_export_score_as_the_method_does_inside(suffix):
    outside = {"method": "external", "name": "Outside", "codes": "{dataset}_{pdr}_{seed}_{bits}.mat"}
    config(methods=["pm2h", outside], pdr=0.4, seeds=2, database=["unified", "cross", "heldout"])
    cli("export", "c.yaml", "--out", "x", "--format", suffix)
    assert "mfeat_0.4_0_8.mat does not exist" in cli("run", "c.yaml", status=2).stderr
    data = read(f"x/mfeat.{suffix}")
    views = data["X1"], data["X2"]
    for seed in 0, 1:
        split = read(f"x/mfeat_pdr0.4_seed{seed}.{suffix}")
        query = split["is_query"].ravel() > 0
        hasher = fit(PM2H(), [X[~query] for X in views], 8, observed=split["observed"][~query], seed=seed)
        codes = {"database_codes": hasher.codes}
        for t, X in enumerate(views):
            codes[f"query_codes_{t + 1}"] = hasher.encode(X[query], t)
            codes[f"database_codes_{t + 1}"] = hasher.encode(X[~query], t)
        arrays = {name: np.asarray(value) for name, value in codes.items()} | {"split_id": split["split_id"]}
        scipy.io.savemat(f"mfeat_0.4_{seed}_8.mat", arrays)
    cli("run", "c.yaml", "--out", "o")
    assert np.array_equal(means("o", method="Outside"), means("o", method="PM2H"))

    Path("mfeat_0.4_0_8.mat").write_bytes(Path("mfeat_0.4_1_8.mat").read_bytes())
    assert "split_id of another" in cli("run", "c.yaml", "--out", "o", status=1).stderr


MY_METHOD = """
    function [codes, hash1, hash2] = my_method(X1, X2, observed, bits)
      both = all(observed, 2);
      m1 = mean(X1(both, :)); m2 = mean(X2(both, :));
      [U, ~, V] = svd((X1(both, :) - m1)' * (X2(both, :) - m2));
      mix = randn(10, bits);
      hash1 = @(X) (X - m1) * U(:, 1:10) * mix > 0;
      hash2 = @(X) (X - m2) * V(:, 1:10) * mix > 0;
      codes = (hash1(X1) & observed(:, 1)) | (hash2(X2) & ~observed(:, 1));
    end
"""


@pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave")
def test_the_matlab_script_of_the_docs_gives_a_row_in_the_table():
    (
        write("my_method.m", MY_METHOD),
        example("method-interface.md", "make_codes.m"),
        example("method-interface.md", "outside.yaml"),
    )
    cli("export", "outside.yaml", "--out", "splits")
    subprocess.run(["octave", "--no-gui", "--quiet", "make_codes.m"], check=True)
    cli("run", "outside.yaml", "--out", "o", "--set", "figures=[]")
    assert (means("o", method="Mine") > 2 * means("o", method="Chance")).all()
