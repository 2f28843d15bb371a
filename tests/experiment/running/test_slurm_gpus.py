"""The ways in which sbatch can be asked for a GPU."""

import pytest

from hashbench.experiment.config.schema import Slurm
from hashbench.experiment.running.slurm_gpus import asks_for_gpu


@pytest.mark.parametrize(
    "options",
    [
        {"gpus": "1"},
        {"gpus": "a100:2"},
        {"gpus-per-node": "1"},
        {"gpus_per_task": "1"},
        {"gpus-per-socket": "1"},
        {"gres": "gpu"},
        {"gres": "tmpfs:10G,gpu:a100:1"},
        {"gres": "shard:1"},
        {"tres-per-task": "gres/gpu:1"},
        {"tres_per_task": "cpu=4,gres/gpu:a100=1"},
        {"ntasks-per-gpu": "1", "ntasks": "1"},
    ],
)
def test_requests_for_a_gpu(options):
    assert asks_for_gpu(Slurm(options=options))


@pytest.mark.parametrize(
    "options",
    [
        {"gres-flags": "enforce-binding"},
        {"gpu-bind": "closest"},
        {"gpu-freq": "high"},
        {"mem-per-gpu": "8G"},
        {"cpus-per-gpu": "2"},
        {"tres-bind": "gres/gpu:closest"},
        {"tres-per-task": "cpu=4"},
        {"gres": "gpu_memory:10G"},
        {"gres": "gpu:0"},
        {"gpus": "0"},
        {"gpus": False},
        {"constraint": "gpu"},
    ],
)
def test_options_that_ask_for_no_gpu(options):
    assert not asks_for_gpu(Slurm(options=options))


def test_a_gpu_can_be_asked_for_in_setup_or_in_the_environment(monkeypatch):
    assert asks_for_gpu(Slurm(setup=["#SBATCH --exclusive -G 1", "module load cuda"]))
    assert not asks_for_gpu(Slurm(setup=["module load cuda", "#SBATCH --gpus=1"]))
    monkeypatch.setenv("SBATCH_GRES", "gpu:1")
    assert asks_for_gpu(Slurm())
