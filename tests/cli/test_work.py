"""What `run` and --dry-run say about the work that is left."""

from pathlib import Path

from helpers import cli, config


def test_dry_run_gives_counts_and_memory_and_writes_nothing():
    text = cli("run", "pdr", "--dry-run").stdout
    assert (
        "300 runs, 0 stored" in text
        and " GB " in text
        and "Time: very roughly" in text
        and not list(Path().iterdir())
    )


def test_run_and_status_count_runs_that_share_a_fit_once():
    twins = ["cvh", {"method": "cvh", "name": "Twin"}]
    assert "2 runs, 0 stored" in cli("run", config(methods=twins, seeds=2), "--out", "o").stderr
    assert "2 runs: 2 done" in cli("status", "o").stdout


def test_training_again_for_a_new_database_is_explained():
    cli("run", config(), "--out", "o")
    said = cli("run", config(database="cross"), "--out", "o", "--dry-run").stdout
    assert "neither the codes that are needed nor the model were kept: 1." in said
