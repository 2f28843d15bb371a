"""The cache of compiled functions."""

from pathlib import Path

from helpers import (
    python,
)
from llvmlite.binding import get_host_cpu_name


def test_compiled_code_is_kept_in_the_cache_for_each_cpu_type(monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setenv("HASHBENCH_CACHE", "cache")
    python(
        "from hashbench.data import sparse as s; import numpy; s.transposed_product(s.compact([[1]]), "
        "numpy.eye(1))"
    )
    assert list(Path("cache/compiled").glob(f"{get_host_cpu_name()}-*/**/*.nbi"))
