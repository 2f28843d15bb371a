"""On real data, no shallow method at its defaults is near chance."""

import numpy as np
import pytest
import scipy.linalg
from helpers import cli, config, means, real, scored, slow, trial

from hashbench.baselines import CVH, STMH
from hashbench.data.files.file_loader import File
from hashbench.data.loaders.mfeat import Mfeat
from hashbench.evaluation import evaluate
from hashbench.experiment.methods.registry import METHODS
from hashbench.hashing import PM2H

PAIRS = {
    "small/nuswide855.npz": ("sift", "tags", "labels"),
    "small/mirflickr3k.npz": ("sift", "gist", "labels"),
    "small/mirflickr_deep.npz": ("image", "tags", "labels"),
    "small/corel_deep.npz": ("image", "tags", "labels"),
    "small/coco_siglip.npz": ("image", "text", "labels"),
    "small/coco_resnet_minilm.npz": ("image", "text", "labels"),
    "small/nus_resnet_bow.npz": ("image", "text", "labels"),
    "small/iaprtc12_test.npz": ("image", "text", "labels"),
    "mat/100leaves.mat": ("data[0]", "data[1]", "truelabel[0]"),
    "mat/BDGP_fea_Per0.mat": ("data[0]", "data[1]", "truelabel[0]"),
    "mat/pascal.mat": ("train_x1", "train_x2", "train_y"),
    "mat/Reuters.mat": ("fea[0]", "fea[1]", "gt"),
    "mat/3-sources.mat": ("X[0]", "X[1]", "Y"),
    "mat/Handwritten_fea.mat": ("X[0]", "X[1]", "Y"),
    "mat/Wikipedia_cell.mat": ("X[0]", "X[1]", "y"),
    "mat/uci_all.mat": ("I_tr", "T_tr", "L_tr"),
}
SHALLOW = [
    name for name, kind in METHODS.items() if name != "shared-itq" and "device" not in kind.model_fields
]


def entry(file):
    return {"path": str(real(file)), "views": PAIRS[file][:2], "labels": PAIRS[file][2]}


def shares_of_pm2hs_lift(file, methods):
    """Return each method's lift, which is its mAP less the chance level, as a share of PM2H's lift."""
    config(datasets={"loader": "file"} | entry(file), methods=methods, bits=32, seeds=2, metrics="map")
    cli("run", "c.yaml", "--out", "o")
    chance = means("o", method="Chance")
    lifts = {name: (means("o", method=name.upper()) - chance).mean() for name in methods}
    assert lifts["pm2h"] > 0
    return {name: lift / lifts["pm2h"] for name, lift in lifts.items()}


@slow
@pytest.mark.parametrize("file", PAIRS)
def test_every_method_but_cvh_has_a_quarter_of_pm2hs_lift(file):
    shares = shares_of_pm2hs_lift(file, [name for name in SHALLOW if name != "cvh"])
    assert {name: share for name, share in shares.items() if share < 1 / 4} == {}


@slow
@pytest.mark.parametrize("file", PAIRS)
def test_cvh_has_a_quarter_of_pm2hs_lift(file):
    share = shares_of_pm2hs_lift(file, ["pm2h", "cvh"])["cvh"]
    assert share >= 1 / 5  # Anything less is a fault, and not the known shortfall.
    if share < 1 / 4:
        pytest.xfail(f"CVH has {share:.3f} of the lift: its bits past the few useful directions are noise")


def test_cvh_is_low_on_the_digits_because_the_signs_of_plain_cca_are():
    split = trial(0, Mfeat().load())
    train = split.split.train
    queries = split.split.queries
    X, Y = (view - view[train].mean(axis=0, dtype=float) for view in split.dataset.views)
    (Qx, Rx), (Qy, Ry) = (scipy.linalg.qr(view[train], mode="economic") for view in (X, Y))
    U, _, Vt = np.linalg.svd(Qx.T @ Qy)
    codes = X[queries] @ np.linalg.solve(Rx, U[:, :32]), Y[queries] @ np.linalg.solve(Ry, Vt[:32].T)
    labels = split.dataset.labels[queries]
    ours, _ = scored(split, split.fit(CVH(), 32, 0), "heldout")["heldout", "1"]
    assert ours == pytest.approx(evaluate(codes[0] > 0, codes[1] > 0, labels, labels, "map")["map"], abs=0.02)


def test_stmhs_image_function_predicts_its_final_codes():
    split = trial(0, File(**entry("mat/100leaves.mat")).load())

    def lift(method):
        scores = scored(split, split.fit(method, 32, 0), "heldout")
        return np.mean([value - chance for value, chance in scores.values()])

    assert lift(STMH()) > lift(PM2H()) / 3
