"""The neural methods. The contract tests cover them too."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    cli,
    clusters,
    config,
    example,
    finish,
    in_ci,
    means,
    needs_torch,
    planned,
    python,
    real,
    slow,
    start,
    write,
)

from hashbench.baselines import DCMH, UCCH
from hashbench.baselines.neural import training, ucch
from hashbench.experiment import fit
from hashbench.experiment.running import resources


@pytest.mark.parametrize("name", ["ucch", "nch", "gcimh", "cich", "egich"])
def test_without_pytorch_the_message_says_what_to_install(monkeypatch, name):
    monkeypatch.setattr(training, "find_spec", lambda name: None)
    assert "hashbench[torch]" in cli("run", config(methods=name), status=2).stderr


@needs_torch
@pytest.mark.parametrize(("device", "workers"), [("cpu", 8), ("cuda", 3), ("cuda:1", 1), ("mps", 1)])
def test_the_default_is_one_worker_for_each_gpu(monkeypatch, device, workers):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    monkeypatch.setattr(resources, "_cores", lambda: 8)
    monkeypatch.setattr(resources, "_free_memory", lambda: 1e12)
    plan, jobs = planned(config(methods=["cvh", {"method": "egich", "device": device}]))
    assert resources.default_workers(plan, jobs) == workers


@needs_torch
def test_slurm_refuses_runs_that_would_have_no_gpu():
    methods = {"method": "egich", "device": "cuda"}
    assert "asks for no GPU" in cli("run", config(methods=methods), "--slurm", "--dry-run", status=2).stderr
    options = {"gres": "gpu:a100:1", "mem-per-gpu": "8G", "qos": "long"}
    cli("run", config(methods=methods, slurm={"options": options}), "--slurm", "--dry-run")


@needs_torch
def test_runs_on_two_devices_are_pointed_out():
    config(methods=["cvh", {"method": "egich", "width": 8, "epochs": 1}], seeds=2)
    assert "These runs mix" not in cli("run", "c.yaml", "--out", "o").stderr
    fits = [path for path in Path("o/fits").iterdir() if " on cpu" in path.read_text()]
    assert len(fits) == 2 and "numba" in fits[0].read_text()
    fits[0].write_text(fits[0].read_text().replace(" on cpu", " on NVIDIA A100"))
    assert "These runs mix 2" in cli("report", "o").stderr


def test_dcmh_refuses_more_rows_than_its_limit(monkeypatch):
    monkeypatch.setattr(DCMH, "most_rows", 100)
    with pytest.raises(ValueError, match="at most 100 examples, and there are 200"):
        fit(DCMH(), clusters()[0], 8, labels=clusters()[1])


@needs_torch
def test_a_missing_gpu_is_refused_before_any_run():
    assert (
        "no GPU 'cuda:99'"
        in cli("run", config(methods={"method": "djsrh", "device": "cuda:99"}), status=2).stderr
    )


@needs_torch
def test_a_saved_network_needs_no_pytorch():
    fit(UCCH(width=8, epochs=2, negatives=8), clusters()[0], 8).save("m.h5")
    script = "import sys; from hashbench.experiment import load; load('m.h5').encode([[1] * 9], 1)"
    assert python(f"{script}; print('torch' in sys.modules)").strip() == "False"


@needs_torch
def test_a_network_as_data_is_the_same_function():
    rng = np.random.default_rng(0)
    network = training.Network([5, 7, 7, 3], "cpu", rng)
    x = rng.normal(size=(4, 5)).astype(np.float32)
    expected = network(training.tensor(x, "cpu")).detach().numpy()
    for step in network.steps():
        x = step(x)
    assert x == pytest.approx(expected, abs=1e-6)


@needs_torch
def test_dcmhs_gradient_is_that_of_its_objective():
    import torch

    F, G, B = torch.from_numpy(np.random.default_rng(0).normal(size=(3, 9, 4)))
    S = (B @ B.T > 0).double()
    rows = torch.tensor([1, 5])
    theta = F.requires_grad_() @ G.T / 2
    likelihood = ((1 + 4 * S) * (torch.nn.functional.softplus(theta) - S * theta)).sum()
    (likelihood + 2 * ((F - B) ** 2).sum() + 3 * (F.sum(dim=0) ** 2).sum()).backward()
    assert torch.allclose(DCMH(gamma=2, eta=3).gradient(F.detach(), G, B, S[rows], rows, 5), F.grad[rows])


@needs_torch
def test_ucchs_two_ways_to_score_keys_agree(monkeypatch):
    rng = np.random.default_rng(0)
    arrays = rng.normal(size=(3, 2, 4)), rng.normal(size=(20, 4)), rng.integers(20, size=(3, 6))
    arguments = [training.tensor(array, "cpu") for array in arrays]
    all_keys = ucch.key_scores(*arguments)
    monkeypatch.setattr(ucch, "_SCORE_ALL_UP_TO", 0)
    assert all_keys.allclose(ucch.key_scores(*arguments))


@needs_torch
def test_the_pytorch_example_of_the_docs_runs_on_the_threads_that_it_is_given():
    example("method-interface.md", "fusion.py")
    write(
        "counted.py",
        "import os, torch\nfrom fusion import Fusion\nif 'HASHBENCH_WORKER' in os.environ:\n    assert "
        "torch.get_num_threads() == int(os.environ['WANTED'])",
    )
    threads = min(2, os.cpu_count() // 2 or 1)
    config(methods="counted.py:Fusion", bits=16, threads=threads, metrics="map")
    finish(start("run", "c.yaml", "--out", "o", env=os.environ | {"WANTED": str(threads)}))
    assert (means("o", method="Fusion") > 3 * means("o", method="Chance")).all()


@needs_torch
@slow
@in_ci
@pytest.mark.parametrize(
    ("name", "theirs"), [("UCCH", [0.620, 0.608]), ("DJSRH", [0.612, 0.599]), ("DCMH", [0.853, 0.739])]
)
def test_scores_reach_those_of_the_authors_code(name, theirs):
    data = {
        "path": str(real("small/mirflickr_deep.npz")),
        "views": ["image", "tags"],
        "labels": "labels",
        "queries": {"last": 400},
    }
    config(
        datasets={"loader": "file"} | data,
        methods={"method": name, "width": 1024},
        bits=32,
        database="cross",
        metrics="map",
    )
    cli("run", "c.yaml", "--out", "o")
    assert (means("o", method=name) >= np.array(theirs) - 0.02).all()
