"""When a shard writes the report."""

import shutil
from pathlib import Path

from helpers import (
    cli,
    config,
    rows,
    stored,
)

from hashbench.experiment.running import shards


def test_the_last_shard_waits_for_files_that_a_network_has_not_shown_yet(monkeypatch):
    cli("run", config(seeds=2), "--out", "o", "--shard", "0/2")
    (late,) = Path("o/scores").iterdir()
    late.rename("in-transit")
    monkeypatch.setattr(shards.time, "sleep", lambda seconds: Path("in-transit").rename(late))
    assert "UNFINISHED" not in cli("run", "c.yaml", "--out", "o", "--shard", "1/2").stderr
    assert {row["n"] for row in rows("o/summary.csv")} == {"2"}


def test_a_shard_that_is_run_again_does_not_wait_for_the_others(monkeypatch):
    config(seeds=2)
    for shard in "01":
        cli("run", "c.yaml", "--out", "o", "--shard", f"{shard}/2")
    shutil.rmtree("o/scores")
    monkeypatch.setattr("time.sleep", None)
    cli("run", "c.yaml", "--out", "o", "--shard", "0/2")
    assert len(stored("o", "scores")) == 1
