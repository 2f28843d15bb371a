"""What `run` and --dry-run say about the work that is left."""

from pathlib import Path

from helpers import cli, config, write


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


def test_turning_tuning_on_is_a_change_of_settings():
    cli("run", config(), "--out", "o")
    said = cli("run", config(tune=True), "--out", "o", "--dry-run").stdout
    assert "because the settings changed: 1." in said


def test_damaged_scores_are_reported_once():
    cli("run", config(metrics="map"), "--out", "o")
    next(Path("o/scores").iterdir()).write_text("{")
    assert "is damaged" in cli("run", config(metrics="precision@7"), "--out", "o").stderr
    assert "is damaged" not in cli("run", config(metrics="precision@8"), "--out", "o").stderr


def test_an_estimate_of_the_wrong_type_is_refused():
    write(
        "mine.py", "from hashbench.baselines import CVH\nclass Mine(CVH):\n    def cost(self, *_): return 2"
    )
    assert "Cost(seconds, bytes)" in cli("run", config(methods="mine.py:Mine"), status=2).stderr
