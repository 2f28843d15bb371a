"""What `run` and --dry-run say about the work that is left."""

from pathlib import Path

from helpers import cli


def test_dry_run_gives_counts_and_memory_and_writes_nothing():
    text = cli("run", "pdr", "--dry-run").stdout
    assert (
        "300 runs, 0 stored" in text
        and " GB " in text
        and "Time: very roughly" in text
        and not list(Path().iterdir())
    )
