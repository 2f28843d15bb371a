"""A user's own PyTorch network, saved and built again."""

import re
import runpy
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import (
    ROOT,
    cli,
    clusters,
    config,
    example,
    finish,
    means,
    naming,
    needs_torch,
    rows,
    said,
    start,
    write,
)

from hashbench.data.loaders.mfeat import Mfeat
from hashbench.experiment import fit, load

pytestmark = needs_torch
VIEWS, CLASSES = clusters()
LAYERS = """
    import torch
    from torch import nn
    from hashbench.hashing import TorchMethod

    class Net(nn.Module):
        def __init__(self, widths, bits):
            super().__init__()
            self.lazy = nn.LazyLinear(8)
            self.gru = nn.GRU(1, 8, batch_first=True)
            self.last = nn.utils.parametrizations.spectral_norm(nn.Linear(8, bits))
            self.register_buffer("bank", torch.zeros(0, 8))
            {more}

        def forward(self, x, y):
            hidden = self.lazy(x) + self.gru(y[:, :, None])[1][0] + self.bank.sum(0)
            return self.last(hidden * getattr(self, "scales", 1))

    class Mine(TorchMethod):
        def build_network(self, widths, classes, bits):
            return Net(widths, bits).to({dtype})

        def outputs(self, network, views, observed):
            return network(*views)

        def fit(self, train, bits, seed):
            torch.manual_seed(seed)
            network = self.build_network([X.shape[1] for X in train.views], 0, bits)
            network.bank = (torch.randn(train.size, 8) / 100).to(network.bank)
            return self.model_of(network, train)
"""


def mine(more="", dtype="torch.float32"):
    return runpy.run_path(write("mine.py", LAYERS.format(more=more, dtype=dtype)))["Mine"]


def test_the_example_of_the_docs_is_saved_and_gives_the_same_codes_in_a_new_process():
    example("method-interface.md", "fusion.py")
    quick = ["--set", "seeds=1", "--set", "figures=[]"]
    cli("run", example("method-interface.md", "fusion.yaml"), *quick)
    assert (means("results/fusion", method="Fusion", metric="map") > 0.6).all()
    assert not naming("results", str(Path.cwd()))
    file = rows("results/fusion/codes/index.csv", method="Fusion")[0]["file"]
    with h5py.File(f"results/fusion/codes/{file}") as codes:
        np.save("new.npy", Mfeat().load().views[1][codes["is_query"][()] > 0])
        expected = np.unpackbits(codes["query_codes_2"][()], axis=1)
    (command,) = re.findall(
        r"^hashbench (encode results/fusion .*)", (ROOT / "docs/method-interface.md").read_text(), re.M
    )
    finish(start(*shlex.split(command)))
    assert np.array_equal(np.load("codes.npy"), expected)

    with_cross = [*quick, "--set", "database=[heldout, cross]"]
    assert "with no training: 2" in cli("run", "fusion.yaml", *with_cross).stderr
    cli("run", "fusion.yaml", *with_cross, "--out", "anew")
    assert Path("anew/runs.csv").read_bytes() == Path("results/fusion/runs.csv").read_bytes()

    write("fusion.py", "open('was-run', 'w')")
    refusal = cli(
        "encode",
        "results/fusion",
        "--method",
        "fusion",
        "new.npy",
        "--modality",
        2,
        "--out",
        "x.npy",
        status=2,
    )
    assert (
        "'fusion.py:Fusion'" in refusal.stderr and "--code" in refusal.stderr and not Path("was-run").exists()
    )


@pytest.mark.parametrize("dtype", ["torch.float32", "torch.float64", "torch.bfloat16"])
def test_any_layers_are_saved_as_arrays(dtype):
    kind = mine(dtype=dtype)
    hasher = fit(kind(), VIEWS, 16)
    hasher.save("m.h5")
    for code in kind, "mine.py:Mine":
        assert np.array_equal(load("m.h5", code=code).encode(VIEWS, [0, 1]), hasher.codes)
    assert len(np.unique(hasher.codes, axis=0)) > 4
    with h5py.File("m.h5") as file:
        assert {array.dtype.kind for array in file.values()} <= set("biuf")


def test_a_network_that_keeps_something_outside_its_state_is_not_saved():
    hasher = fit(mine("self.scales = torch.randn(8)")(), VIEWS, 16)
    assert np.array_equal(hasher.encode(VIEWS, [0, 1]), hasher.codes)
    with pytest.raises(ValueError, match="must be a parameter or a buffer"):
        hasher.save("m.h5")


@pytest.mark.parametrize(
    ("edit", "words"),
    [("self.scales = -1", "gives other outputs"), ("self.more = nn.Linear(1, 1)", "Missing key")],
)
def test_a_class_that_has_changed_is_refused(edit, words):
    fit(mine()(), VIEWS, 16).save("m.h5")
    with pytest.raises(ValueError, match=words):
        load("m.h5", code=mine(edit))
    np.save("x.npy", VIEWS[0])
    assert "does not derive from TorchMethod" in said(
        cli("encode", "m.h5", "x.npy", "--modality", 1, "--out", "c.npy", "--code", "cvh", status=2)
    )


def test_a_stored_network_still_gives_its_codes():
    folder = ROOT / "tests/stored/networks-2"
    expected = np.load(folder / "expected.npz")
    hasher = load(folder / "model.h5", code=f"{folder / 'stored_method.py'}:Stored")
    assert np.array_equal(hasher.encode(expected["items"], 0), expected["codes"])


def test_a_network_that_lets_items_see_each_other_is_refused():
    kind = mine(more="self.last.register_forward_hook(lambda _, __, out: out - out.mean(0))")
    with pytest.raises(ValueError, match="depend on the other items"):
        fit(kind(), VIEWS, 8)


def test_a_swept_model_that_reads_a_file_loads_from_another_folder(monkeypatch):
    source = LAYERS.format(more="", dtype="torch.float32").replace(
        "        def build_network(self, widths, classes, bits):",
        """        table: str
        extra: int = 0

        def build_network(self, widths, classes, bits):
            open(self.table).close()""",
    )
    write("code/mine.py", source)
    entry = {
        "method": "code/mine.py:Mine",
        "table": str(Path(write("code/w/t.txt", "")).absolute()),
        "extra": [1, 2],
    }
    cli("run", config(methods=[entry], keep=["models"]), "--out", "o")
    assert not naming("o", str(Path.cwd()))
    monkeypatch.chdir("o")
    assert load(".", "mine (extra=2)", code="../code/mine.py:Mine").about["parameters"].count("extra=2")
    with pytest.raises(ValueError, match=r"Mine \(extra=1\), Mine \(extra=2\). Name one"):
        load(".", "mine", code="../code/mine.py:Mine")
